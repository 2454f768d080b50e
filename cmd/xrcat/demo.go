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

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/simulator/registries"
	"github.com/xrcat/xrcat/persistence"
)

type demoCmd struct {
	// The settings' database is never used: it may be a real one.
	DB    string        `local:"" placeholder:"FILE" help:"Database to keep the demo in, and to go on from at the next start. Default: a temporary one."`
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
	if err := c.showUsage(); err != nil {
		return err
	}
	var err error
	if s.lister, err = c.config(a); err != nil {
		return err
	}
	s.lister.Feeds.Mail = mail.Options{Tray: &mail.Tray{}} // whatever the settings say, the demo sends no mail
	if a.level.Level() == slog.LevelInfo {
		a.level.Set(slog.LevelError) // its failures are part of the show
	}
	ecosystem := simulator.Demo()
	server, registers := httptest.NewServer(ecosystem), httptest.NewServer(demoRegistries(ecosystem.Records()))
	defer server.Close()
	defer registers.Close()
	openData := httptest.NewServer(ecosystem.OpenData())
	defer openData.Close()
	var flags collectorFlags
	if err := kong.ApplyDefaults(&flags); err != nil {
		return err
	}
	flags.Server, flags.Client, flags.RegistryRate = server.URL, string(ecosystem.Client), 0
	flags.Usage = "opendata=" + openData.URL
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
	ecosystem.StartTraffic(s.store.Now)
	past := demoPast{store: s.store, ecosystem: ecosystem, daysAgo: &daysAgo}
	if err := past.prepare(a.ctx, s.collector.Config); err != nil {
		return err
	}
	if err := demoWatch(a.ctx, s.store, catalog.ID(ecosystem.Client.Member().Instance)); err != nil {
		return err
	}
	ecosystem.SetLatency(30 * time.Millisecond)
	ctx, stop := context.WithCancel(a.ctx)
	defer stop()
	s.ready = func(url string) {
		fmt.Fprintf(a.stdout, "xrcat is serving an invented ecosystem that keeps changing. Ctrl-C ends it.\n\n"+
			"  %[1]s/\n  %[1]s/mail\n  %[1]s/v1/services\n  %[1]s/v1/changes?since=now&wait=30s\n\n%[2]s", url, token)
		go c.keepChanging(ctx, s, ecosystem)
	}
	return s.serve()
}

// showUsage lets visitors see who calls what, which is invented, unless --anonymous-scopes has been changed.
func (c *demoCmd) showUsage() error {
	var defaults accessFlags
	err := kong.ApplyDefaults(&defaults)
	if slices.Equal(c.AnonymousScopes, defaults.AnonymousScopes) {
		c.AnonymousScopes = append(c.AnonymousScopes, string(access.Usage))
	}
	return err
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
