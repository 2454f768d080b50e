package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/alecthomas/kong"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/simulator/registries"
	"github.com/xrcat/xrcat/persistence"
)

// demoDays says how many days ago each run of the demo's history was.
var demoDays = []int64{21, 18, 14, 11, 8, 5, 2, 0}

type demoCmd struct {
	// The settings' database is never used: it may be a real one.
	DB    string        `local:"" placeholder:"FILE" help:"Database to keep the demo in. Default: a temporary one."`
	Every time.Duration `local:"" default:"3s" help:"How often the ecosystem changes and is collected."`
	listerFlags
}

func (c *demoCmd) Run(a *app) error {
	if err := atLeast("--every", c.Every, 100*time.Millisecond); err != nil {
		return wrongCall(err)
	}
	s, token := &service{app: a, listen: c.Listen, maxConnections: c.MaxConnections}, ""
	if c.AdminToken == "" {
		c.AdminToken = rand.Text()
		token = "Administrator's token for this demo: " + c.AdminToken + "\n"
	}
	var err error
	if s.lister, err = c.config(a); err != nil {
		return err
	}
	if a.level.Level() == slog.LevelInfo {
		a.level.Set(slog.LevelError) // its failures are part of the show
	}
	ecosystem := simulator.Demo()
	server, registers := httptest.NewServer(ecosystem), httptest.NewServer(demoRegistries(ecosystem.Records()))
	defer server.Close()
	defer registers.Close()
	var flags collectorFlags
	if err := kong.ApplyDefaults(&flags); err != nil {
		return err
	}
	flags.Server, flags.Client, flags.RegistryRate = server.URL, string(ecosystem.Client), 0
	for _, name := range []string{"ytj", "ptv", "ariregister"} {
		flags.Registry = append(flags.Registry, name+"="+registers.URL+"/"+name)
	}
	if s.collector, err = flags.wire(a); err != nil {
		return err
	}
	defer s.collector.close()
	s.lister.Reader = s.collector.Harvest.Reader

	folder, err := os.MkdirTemp("", "xrcat-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	var daysAgo atomic.Int64
	s.store, err = persistence.Open(a.ctx, cmp.Or(c.DB, filepath.Join(folder, "demo.db")),
		persistence.WithClock(func() time.Time { return time.Now().AddDate(0, 0, -int(daysAgo.Load())) }))
	if err != nil {
		return err
	}
	defer s.store.Close()
	if err := demoHistory(a.ctx, s.collector.Config, s.store, ecosystem, &daysAgo); err != nil {
		return err
	}
	ecosystem.SetLatency(30 * time.Millisecond)
	ctx, stop := context.WithCancel(a.ctx)
	defer stop()
	s.ready = func(url string) {
		fmt.Fprintf(a.stdout, "xrcat is serving an invented ecosystem that keeps changing. Ctrl-C ends it.\n\n"+
			"  %[1]s/\n  %[1]s/v1/services\n  %[1]s/v1/changes?since=now&wait=30s\n\n%[2]s", url, token)
		go c.keepChanging(ctx, s, ecosystem)
	}
	return s.serve()
}

// demoHistory collects changes on days up to today, so that there is a past to look at.
func demoHistory(ctx context.Context, config actors.Config, store *persistence.Store, ecosystem *simulator.DemoServer, daysAgo *atomic.Int64) error {
	config.Store = store
	collector := actors.New(config)
	defer collector.Close()
	late := latecomers(ecosystem)
	for i, day := range demoDays {
		daysAgo.Store(day)
		for range 3 * min(i, 1) {
			ecosystem.Step()
		}
		if day == 2 { // the status page needs something to show, until the script's next outage replaces it
			ecosystem.Fail(simulator.Rule{Fault: simulator.Down, Server: "maritime-1"})
		}
		restore := withhold(ecosystem, late[len(late)*i/(len(demoDays)-1):])
		if _, err := collector.Run(ctx, ""); err != nil {
			return err
		}
		restore()
	}
	return nil
}

// latecomers are members that join during the history, so that the ecosystem is seen to grow.
func latecomers(ecosystem *simulator.DemoServer) (ids []string) {
	records := ecosystem.Records()
	for _, r := range records {
		itsServer := func(s catalog.Record) bool { return s.Kind == catalog.KindServer && s.ID.Under(r.ID) }
		if r.Kind == catalog.KindMember && r.ID.Member().Class != "GOV" && !slices.ContainsFunc(records, itsServer) {
			ids = append(ids, string(r.ID))
		}
	}
	return ids
}

// withhold hides members from one run. The script needs them back before its next step.
func withhold(ecosystem *simulator.DemoServer, ids []string) (restore func()) {
	var hidden []string
	ecosystem.Edit(func(e *simulator.Ecosystem) {
		for _, id := range ids {
			if e.Member(id) != nil {
				e.Remove(id)
				hidden = append(hidden, id)
			}
		}
	})
	return func() {
		ecosystem.Edit(func(e *simulator.Ecosystem) {
			for _, id := range hidden {
				e.Restore(id)
			}
		})
	}
}

func (c *demoCmd) keepChanging(ctx context.Context, s *service, ecosystem *simulator.DemoServer) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(c.Every):
		}
		if control, err := s.store.Control(ctx); err == nil && !control.Paused {
			fmt.Fprintf(s.stderr, "%s  %s\n", time.Now().Format(time.TimeOnly), ecosystem.Step())
			_ = s.lister.Desk.Start(ctx, "") // the next change asks again
		}
	}
}

// demoRegistries knows every member, and gives a few of them something to report.
func demoRegistries(records []catalog.Record) *registries.Registries {
	var entries []registries.Entry
	for _, r := range records {
		if id := r.ID.Member(); r.Kind == catalog.KindMember {
			entry := registries.Entry{Code: id.Code, Name: r.Name, Public: id.Class == "GOV" || id.Class == "MUN"}
			if !entry.Public && len(entries)%7 == 3 {
				entry.Status = catalog.StatusInLiquidation
			}
			entries = append(entries, entry)
		}
	}
	return registries.New(entries...)
}
