package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/persistence"
)

type databaseFlag struct {
	DB string `secret:"" default:"xrcat.db" help:"A SQLite file, or postgres://USER@HOST/DATABASE."`
}

// open opens the database, making it if need be.
func (f databaseFlag) open(a *app) (*persistence.Store, error) { return persistence.Open(a.ctx, f.DB) }

// openExisting is for commands that only look, where a new file would hide a mistyped name.
func (f databaseFlag) openExisting(a *app) (*persistence.Store, error) {
	if f.missing() {
		return nil, fmt.Errorf("there is no database %s: run xrcat collect first, or name one with --db", f.DB)
	}
	return f.open(a)
}

// missing reports whether opening would make a SQLite file.
func (f databaseFlag) missing() bool {
	_, err := os.Stat(f.DB)
	return errors.Is(err, os.ErrNotExist) && !strings.Contains(f.DB, "://") && !strings.Contains(f.DB, "=")
}

// readerFlags say how descriptions are read.
type readerFlags struct {
	MaxDepth int      `default:"200" help:"Deepest nesting of XML, JSON or YAML."`
	Noise    []string `sep:"none" placeholder:"REGEXP" help:"Text in descriptions that is no change, such as a generation time. Repeatable."`
}

func (f readerFlags) reader() (*description.Reader, error) {
	if f.MaxDepth < 10 || f.MaxDepth > 5000 {
		return nil, wrongCall(fmt.Errorf("--max-depth cannot be %d: use 10 to 5000", f.MaxDepth))
	}
	reader, err := description.NewReader(f.MaxDepth, f.Noise)
	return reader, wrongCall(err)
}
