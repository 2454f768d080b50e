// Command xrcat harvests an X-Road ecosystem into a change-tracked catalogue, and serves it.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/model/access"
)

type cli struct {
	Config    string           `local:"" placeholder:"FILE" help:"TOML file of settings (or XRCAT_CONFIG)."`
	LogLevel  string           `enum:"debug,info,warn,error" default:"info" help:"Least level to log: debug, info, warn or error."`
	LogFormat string           `enum:"text,json" default:"text" help:"Format of the log: text or json."`
	Version   kong.VersionFlag `local:"" help:"Print the version."`

	Demo    demoCmd    `cmd:"" group:"Collect and serve" help:"Try xrcat on a simulated ecosystem, with nothing to set up."`
	Doctor  doctorCmd  `cmd:"" group:"Collect and serve" help:"Check the set-up with a few calls, and say how to mend it. Exit 1 if a check fails."`
	Collect collectCmd `cmd:"" group:"Collect and serve" help:"Collect once."`
	Serve   serveCmd   `cmd:"" group:"Collect and serve" help:"Collect on a schedule, and serve the catalogue. Without --server, only serve."`

	Changes changesCmd `cmd:"" group:"Read" help:"Print what has changed."`
	Search  searchCmd  `cmd:"" group:"Read" help:"Find members, subsystems, services, servers and organisations, also by what is inside contracts."`
	Compare compareCmd `cmd:"" group:"Read" help:"Print the net difference between two dates, or between two instances."`
	Diff    diffCmd    `cmd:"" group:"Read" help:"Say whether a new WSDL or OpenAPI file breaks clients of the old one."`

	Status       statusCmd       `cmd:"" group:"Operate" help:"Say how fresh the catalogue is and what is failing. Exit 1 if it is stale."`
	Unresolved   unresolvedCmd   `cmd:"" group:"Operate" help:"List the locations that descriptions import and that cannot be read."`
	Holds        holdsCmd        `cmd:"" group:"Operate" help:"List the removals that are held back, and confirm or reject one."`
	Instances    instancesCmd    `cmd:"" group:"Operate" help:"Say how fresh each X-Road instance is, or set one aside."`
	Clock        clockCmd        `cmd:"" group:"Operate" help:"Say whether a fast clock has left entries in the future, or repair that. Exit 1 if it has."`
	Pools        poolsCmd        `cmd:"" group:"Operate" help:"Show the pools with advice on their sizes, or resize them, also in mid-run."`
	Clients      clientsCmd      `cmd:"" group:"Operate" help:"Register clients, and say what each may see."`
	Backup       backupCmd       `cmd:"" group:"Operate" help:"Copy a SQLite database, also while it is in use."`
	Move         moveCmd         `cmd:"" group:"Operate" help:"Copy everything into an empty database, between SQLite and PostgreSQL, and verify it."`
	Translations translationsCmd `cmd:"" group:"Operate" help:"Print the portal's messages in a language, as a file to correct or fill in."`
	Completion   completionCmd   `cmd:"" group:"Operate" help:"Print the completion script for bash, zsh or fish."`

	Replicate replicateCmd `cmd:"" group:"Other catalogues" help:"Keep a mirror or a CKAN site in step with a catalogue, both ways."`
	Import    importCmd    `cmd:"" group:"Other catalogues" help:"Import X-Road Catalog's database or the folder of Estonia's collector, or translate their settings."`
	Cutover   cutoverCmd   `cmd:"" group:"Other catalogues" help:"Move X-Road Catalog's clients to xrcat one at a time, and see who is ready."`
}

const about = `A catalogue of an X-Road ecosystem's services, and of how they change.

Start with "xrcat demo". Then collect your own ecosystem, and serve it:

  xrcat collect --server http://ss.example:8080 --client FI/GOV/1234567-1/catalog
  xrcat serve

Each flag is also XRCAT_<FLAG> in the environment and a key of the --config file, in that order of priority. Exit status: 0 done, 1 failed, 2 wrong call.`

// An app is what a command runs in. Results go to stdout, and logs and progress to stderr.
type app struct {
	ctx            context.Context
	stdout, stderr io.Writer
	getenv         func(string) string
	log            *slog.Logger
	level          slog.LevelVar
}

// An exitError sets the exit status. Its error is nil if the command has already printed what went wrong.
type exitError struct {
	code int
	error
}

// wrongCall marks an error in the flags or settings.
func wrongCall(err error) error {
	if err == nil {
		return nil
	}
	return exitError{2, err}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends it at once
	os.Exit(run(ctx, os.Args[1:], os.Getenv, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, getenv func(string) string, stdout, stderr io.Writer) int {
	ctx = access.AsAdministrator(ctx) // whoever can run a command has the whole database anyway
	a := &app{ctx: ctx, stdout: stdout, stderr: stderr, getenv: getenv}
	err := a.dispatch(args)
	exit := exitError{1, err}
	if err == nil {
		return 0
	}
	_ = errors.As(err, &exit) // any other error exits with 1
	if exit.error != nil {
		fmt.Fprintln(stderr, "xrcat:", err)
	}
	return exit.code
}

func (a *app) dispatch(args []string) error {
	var (
		c        cli
		answered bool // by --help or --version
	)
	parser := kong.Must(&c, kong.Name("xrcat"), kong.Description(about), kong.Vars{"version": "xrcat " + version()},
		kong.Writers(a.stdout, a.stderr), kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 120}),
		kong.Resolvers(&settings.Resolver{Getenv: a.getenv}))
	command, err := parser.Parse(args)
	var file *settings.FileError
	switch {
	case answered:
		return nil
	case len(args) == 0:
		parser.Stdout = a.stderr
		_, _ = parser.Parse([]string{"--help"})
		return exitError{code: 2}
	case errors.As(err, &file):
		return wrongCall(file)
	case err != nil:
		return wrongCall(fmt.Errorf("%w; see xrcat --help", err))
	}
	_ = a.level.UnmarshalText([]byte(c.LogLevel)) // kong has checked it
	options := &slog.HandlerOptions{Level: &a.level}
	a.log = slog.New(slog.NewTextHandler(a.stderr, options))
	if c.LogFormat == "json" {
		a.log = slog.New(slog.NewJSONHandler(a.stderr, options))
	}
	a.warnOfRepeats(command)
	return command.Run(a)
}

// release is the one place that states xrcat's version. deploy/package reads it too.
//
//go:embed VERSION
var release string

func version() string { return strings.TrimSpace(release) }

// jsonFlag is the flag of every command that reports.
type jsonFlag struct {
	JSON bool `help:"Print JSON."`
}

// printJSON prints a value on one line.
func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printItems prints a list in the form that the API gives it, as an object with the key "items".
func printItems[T any](a *app, items []T) error { return a.printJSON(map[string][]T{"items": items}) }

// interactive reports whether a person is watching the progress.
func (a *app) interactive() bool {
	file, ok := a.stderr.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
