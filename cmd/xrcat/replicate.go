package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/xrcat/xrcat/internal/publish/replicator"
)

type replicateCmd struct {
	databaseFlag
	jsonFlag
	pairFlags
	Once          bool          `local:"" help:"Poll once and stop. Exit 1 if an end failed, or every write did."`
	DryRun        bool          `local:"" help:"Poll once, write nothing, and list what would be written."`
	Interval      time.Duration `default:"1m" help:"Pause between a pair's polls."`
	MetricsListen string        `placeholder:"HOST:PORT" help:"Serve Prometheus metrics at /metrics on this address."`
}

func (c *replicateCmd) Run(a *app) error {
	pairs, err := c.pairs()
	if err != nil {
		return wrongCall(err)
	}
	if c.Interval < 100*time.Millisecond {
		return wrongCall(fmt.Errorf("--interval cannot be %v: use 100ms or more", c.Interval))
	}
	// A dry run must not make the database. An empty one in a temporary folder gives the same result.
	if c.DryRun && c.missing() {
		scratch, err := os.MkdirTemp("", "xrcat-dry-run-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		c.DB = filepath.Join(scratch, "xrcat.db")
	}
	store, err := c.open(a)
	if err != nil {
		return err
	}
	defer store.Close()
	metrics, once := replicator.NewMetrics(), c.Once || c.DryRun
	if c.MetricsListen != "" && !once {
		listener, err := net.Listen("tcp", c.MetricsListen)
		if err != nil {
			return fmt.Errorf("--metrics-listen: %w", err)
		}
		routes := http.NewServeMux()
		routes.Handle("GET /metrics", metrics.Handler())
		server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
		defer server.Close()
		go func() { _ = server.Serve(listener) }()
		a.log.Info("serving metrics", "address", listener.Addr().String())
	}
	out := &replicationOutput{app: a, json: c.JSON, dryRun: c.DryRun, progress: map[string][2]int{}}
	var running sync.WaitGroup
	// Each pair polls in its own goroutine, so that a catalogue that is down holds up no other pair.
	for _, pair := range pairs {
		pair.Store, pair.Log, pair.DryRun = store, a.log, c.DryRun
		if a.interactive() {
			pair.Progress = func(done, total int) { out.advance(pair.Name, done, total) }
		}
		measure := metrics.Watch(pair.Name)
		running.Go(func() {
			if once {
				report, _ := pair.Poll(a.ctx) // the report holds the error
				out.print(report)
				return
			}
			a.log.Info("replicating", "pair", pair.Name, "interval", c.Interval)
			pair.Run(a.ctx, c.Interval, func(report replicator.Report) {
				measure(report)
				out.follow(report)
			})
		})
	}
	running.Wait()
	return errors.Join(out.errors...)
}

// replicationOutput prints the pairs' progress and reports, one at a time.
type replicationOutput struct {
	*app
	json, dryRun bool

	mu       sync.Mutex
	bar      *progressbar.ProgressBar
	progress map[string][2]int
	errors   []error
}

// advance shows one bar for all the pairs that are at work.
func (o *replicationOutput) advance(pair string, done, total int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.progress[pair] = [2]int{done, total}
	done, total = 0, 0
	for _, p := range o.progress {
		done += p[0]
		total += p[1]
	}
	if o.bar == nil {
		o.bar = progressbar.NewOptions(total+1, progressbar.OptionSetWriter(o.stderr), progressbar.OptionSetWidth(30))
	}
	o.bar.ChangeMax(total + 1) // the last step is left for the report
	o.bar.Describe(fmt.Sprintf("%d of %d records", done, total))
	_ = o.bar.Set(done)
}

func (o *replicationOutput) finish(pair string) {
	delete(o.progress, pair)
	if o.bar != nil {
		_ = o.bar.Clear()
		o.bar = nil
	}
}

// follow reports a poll of a replicator that keeps running, unless it was idle.
func (o *replicationOutput) follow(r replicator.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finish(r.Pair)
	level := slog.LevelDebug
	if r.Error != "" {
		level = slog.LevelError
	} else if r.Compared > 0 {
		level = slog.LevelInfo
		for _, f := range r.Failures {
			o.log.Warn("a record waits", "pair", r.Pair, "id", f.Key, "error", f.Error)
		}
	}
	o.log.Log(o.ctx, level, cmp.Or(r.Error, "polled"), "pair", r.Pair, "compared", r.Compared,
		"written_left", r.Left.Written, "written_right", r.Right.Written, "waiting", r.Waiting)
	if o.json && level != slog.LevelDebug {
		_ = o.printJSON(r)
	}
}

// print reports a single poll.
func (o *replicationOutput) print(r replicator.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finish(r.Pair)
	if r.Error != "" {
		o.errors = append(o.errors, fmt.Errorf("%s: %s", r.Pair, r.Error))
	} else if r.Waiting > 0 && r.Left.Written+r.Right.Written == 0 {
		o.errors = append(o.errors, fmt.Errorf("%s: nothing could be written: %s", r.Pair, r.Failures[0].Error))
	}
	if o.json {
		o.errors = append(o.errors, o.printJSON(r))
		return
	}
	if r.Error != "" && r.Compared == 0 {
		return
	}
	for _, step := range r.Planned {
		fmt.Fprintln(o.stdout, strings.TrimSpace(fmt.Sprintf("%-5s %-7s %s %s", step.To, step.Op, step.Key, strings.Join(step.Fields, ","))))
	}
	written := "Written"
	if o.dryRun {
		written = "Would write"
	}
	fmt.Fprintf(o.stdout, "%s: %d compared. %s: %d left, %d right. Refused: %d, conflicts: %d, waiting: %d.\n", r.Pair, r.Compared,
		written, r.Left.Written, r.Right.Written, r.Left.Refused+r.Right.Refused, r.Left.Conflicts+r.Right.Conflicts, r.Waiting)
	for _, f := range r.Failures {
		fmt.Fprintf(o.stdout, "  waiting: %s: %s\n", f.Key, f.Error)
	}
}
