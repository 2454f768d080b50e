package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/xrcat/xrcat/internal/collect/importer"
)

type importCmd struct {
	From string `secret:"" placeholder:"URL" help:"X-Road Catalog's database: postgres://USER@HOST/DATABASE. It is only read. The password can be in PGPASSWORD."`
	databaseFlag
	Timezone       string      `placeholder:"ZONE" help:"Time zone of the host that ran X-Road Catalog, such as Europe/Helsinki."`
	DryRun         bool        `local:"" help:"Read and report, without touching --db."`
	Settings       string      `local:"" placeholder:"DIR" help:"Import nothing, but print the .properties files in this folder as a file for --config."`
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
	case !importer.IsPostgres(c.From):
		return wrongCall(errors.New("give --from the old database as postgres://USER@HOST/DATABASE, or --settings the folder of the old settings, which tells that URL"))
	case c.Timezone == "":
		return wrongCall(errors.New("--timezone is missing: give the zone of the host that ran X-Road Catalog, such as Europe/Helsinki; timedatectl there shows it"))
	}
	options := importer.Options{Zone: zone, CareOf: c.RegistryCareOf}
	if options.Reader, err = c.Reading.reader(); err != nil {
		return err
	}
	report, err := c.copyDatabase(a, options)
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

func (c *importCmd) copyDatabase(a *app, options importer.Options) (importer.Report, error) {
	source, err := importer.Open(a.ctx, c.From)
	if err != nil {
		return importer.Report{}, fmt.Errorf("--from: %w", err)
	}
	defer source.Close()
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
	if c.DryRun {
		return importer.DryRun(a.ctx, source, options)
	}
	// Opening a database adds our tables to it, and the old one is the operator's way back.
	if old, err := importer.Open(a.ctx, c.DB); err == nil {
		old.Close()
		return importer.Report{}, wrongCall(errors.New("--db is a database of X-Road Catalog: give a new SQLite file or an empty PostgreSQL database"))
	}
	store, err := c.open(a)
	if err != nil {
		return importer.Report{}, err
	}
	defer store.Close()
	return importer.Import(a.ctx, source, store, options)
}

func (c *importCmd) translate(a *app) error {
	translation, err := importer.Translate(c.Settings, c.Timezone)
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
