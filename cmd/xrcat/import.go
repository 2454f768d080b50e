package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/collect/importer/estonia"
	"github.com/xrcat/xrcat/persistence"
)

type importCmd struct {
	From string `secret:"" placeholder:"URL|DIR" help:"X-Road Catalog's database as postgres://USER@HOST/DATABASE, or the folder of Estonia's collector. It is only read. The password can be in PGPASSWORD."`
	databaseFlag
	Timezone       string      `placeholder:"ZONE" help:"Time zone of the host that ran the old catalogue, such as Europe/Helsinki."`
	DryRun         bool        `local:"" help:"Read and report, without touching --db."`
	Settings       string      `local:"" placeholder:"DIR|FILE" help:"Import nothing, but print the old settings as a file for --config. Give the folder of X-Road Catalog's .properties files, or the configuration file of Estonia's collector."`
	RegistryCareOf bool        `help:"Keep care-of names, which can be private persons'."`
	Reading        readerFlags `embed:""`
	jsonFlag
}

func (c *importCmd) Run(a *app) error {
	zone, err := time.LoadLocation(c.Timezone)
	switch {
	case err != nil:
		return wrongCall(fmt.Errorf("--timezone: %w: want a name such as Europe/Helsinki", err))
	case c.Settings != "":
		return c.translate(a)
	case !importer.IsPostgres(c.From) && !isFolder(c.From):
		return wrongCall(errors.New("give --from the old database as postgres://USER@HOST/DATABASE or an existing folder of Estonia's collector, " +
			"or --settings the old settings, which tell where that is"))
	case c.Timezone == "":
		return wrongCall(errors.New("--timezone is missing: give the zone of the host that ran the old catalogue, " +
			"such as Europe/Helsinki or Europe/Tallinn; timedatectl there shows it"))
	}
	options := importer.Options{Zone: zone, CareOf: c.RegistryCareOf}
	if options.Reader, err = c.Reading.reader(); err != nil {
		return err
	}
	report, err := c.copyWithProgress(a, options)
	switch {
	case err != nil && a.ctx.Err() != nil:
		return errors.New("interrupted: nothing was imported")
	case err != nil:
		return fmt.Errorf("nothing was imported: %w", err)
	case c.JSON:
		return a.printJSON(report)
	}
	_, err = fmt.Fprint(a.stdout, report)
	return err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (c *importCmd) copyWithProgress(a *app, options importer.Options) (report fmt.Stringer, err error) {
	if a.interactive() {
		bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(a.stderr), progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(30), progressbar.OptionThrottle(100*time.Millisecond))
		defer func() { _ = bar.Clear() }()
		stage := ""
		options.Progress = func(now string, done, total int) {
			if now != stage {
				stage = now
				bar.Reset()
				bar.ChangeMax(total)
				bar.Describe(stage)
			}
			_ = bar.Set(done)
		}
	}
	if importer.IsPostgres(c.From) {
		return c.copyDatabase(a, options)
	}
	return c.copyFolder(a, options)
}

func (c *importCmd) copyDatabase(a *app, options importer.Options) (importer.Report, error) {
	source, err := importer.Open(a.ctx, c.From)
	if err != nil {
		return importer.Report{}, fmt.Errorf("--from: %w", err)
	}
	defer source.Close()
	if c.DryRun {
		return importer.DryRun(a.ctx, source, options)
	}
	store, err := c.openTarget(a)
	if err != nil {
		return importer.Report{}, err
	}
	defer store.Close()
	return importer.Import(a.ctx, source, store, options)
}

func (c *importCmd) copyFolder(a *app, options importer.Options) (estonia.Report, error) {
	source, err := estonia.Open(c.From)
	if err != nil {
		return estonia.Report{}, fmt.Errorf("--from: %w", err)
	}
	defer source.Close()
	if c.DryRun {
		return estonia.DryRun(a.ctx, source, options)
	}
	store, err := c.openTarget(a)
	if err != nil {
		return estonia.Report{}, err
	}
	defer store.Close()
	return estonia.Import(a.ctx, source, store, options)
}

// openTarget refuses a database of X-Road Catalog. Opening it would add our tables, and it is the operator's way back.
func (c *importCmd) openTarget(a *app) (*persistence.Store, error) {
	if old, err := importer.Open(a.ctx, c.DB); err == nil {
		old.Close()
		return nil, wrongCall(errors.New("--db is a database of X-Road Catalog: give a new SQLite file or an empty PostgreSQL database"))
	}
	return c.open(a)
}

// readSettings takes a file for that of Estonia's collector, unless it is one of X-Road Catalog's.
func (c *importCmd) readSettings() (importer.Translation, error) {
	if isFolder(c.Settings) || strings.HasSuffix(c.Settings, ".properties") {
		return importer.Translate(c.Settings, c.Timezone)
	}
	snapshots := ""
	if isFolder(c.From) {
		snapshots = c.From
	}
	return estonia.Translate(c.Settings, c.Timezone, snapshots)
}

func (c *importCmd) translate(a *app) error {
	translation, err := c.readSettings()
	if err != nil {
		return err
	}
	if c.JSON {
		return a.printJSON(translation)
	}
	text, err := translation.TOML()
	if err == nil {
		_, err = fmt.Fprint(a.stdout, text)
	}
	if err == nil {
		fmt.Fprintf(a.stderr, "See the comments: %d things to do, and %d keys that were not carried over.\n", len(translation.ToDo), len(translation.NotCarried))
	}
	return err
}
