package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/persistence"
)

type databaseFlag struct {
	DB string `secret:"" default:"xrcat.db" help:"A SQLite file, or postgres://USER@HOST/DATABASE."`
}

// open opens the database, making it or finishing its upgrade if need be.
func (f databaseFlag) open(a *app) (*persistence.Store, error) {
	store, err := persistence.Open(a.ctx, f.DB, persistence.WithLog(a.log))
	if err != nil {
		return nil, err
	}
	if err := gradeOldEntries(a, store); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

// gradeOldEntries gives their levels to the entries that an earlier release or an import has left without.
func gradeOldEntries(a *app, store *persistence.Store) error {
	reader, err := description.NewReader(deepestNesting, nil) // whatever is stored has passed the limit of its day
	if err != nil {
		return err
	}
	now := rate.Sometimes{Interval: 5 * time.Second}
	err = insight.New(store, reader).GradeOldEntries(a.ctx, func(left int64) {
		now.Do(func() { a.log.Info("comparing the descriptions of earlier entries, to give them levels", "left", left) })
	})
	if err != nil {
		return fmt.Errorf("give earlier entries their levels: %w; the next command goes on from there", err)
	}
	return nil
}

// openExisting refuses to make a new SQLite file, which would hide a mistyped name.
func (f databaseFlag) openExisting(a *app) (*persistence.Store, error) {
	if f.missing() {
		return nil, f.errMissing()
	}
	return f.open(a)
}

// openToCopy leaves a database of an earlier release as it is, so that a copy can be made before an upgrade.
func (f databaseFlag) openToCopy(a *app) (*persistence.Store, error) {
	if f.missing() {
		return nil, f.errMissing()
	}
	return persistence.Open(a.ctx, f.DB, persistence.WithLog(a.log), persistence.WithoutUpgrade())
}

func (f databaseFlag) errMissing() error {
	return fmt.Errorf("there is no database %s: run xrcat collect first, or name one with --db", f.DB)
}

// missing reports whether opening would make a SQLite file.
func (f databaseFlag) missing() bool {
	_, err := os.Stat(f.DB)
	return errors.Is(err, os.ErrNotExist) && !strings.Contains(f.DB, "://") && !strings.Contains(f.DB, "=")
}

// deepestNesting is the highest --max-depth.
const deepestNesting = 5000

// readerFlags say how descriptions are read.
type readerFlags struct {
	MaxDepth int      `default:"200" help:"Deepest nesting of XML, JSON or YAML."`
	Noise    []string `sep:"none" placeholder:"REGEXP" help:"Text in descriptions that is no change, such as a generation time. Repeatable."`
}

func (f readerFlags) reader() (*description.Reader, error) {
	if f.MaxDepth < 10 || f.MaxDepth > deepestNesting {
		return nil, wrongCall(fmt.Errorf("--max-depth cannot be %d: use 10 to %d", f.MaxDepth, deepestNesting))
	}
	reader, err := description.NewReader(f.MaxDepth, f.Noise)
	return reader, wrongCall(err)
}
