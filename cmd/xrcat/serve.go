package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/internal/cluster"
	"github.com/xrcat/xrcat/internal/control"
	"github.com/xrcat/xrcat/internal/metrics"
	"github.com/xrcat/xrcat/internal/settings"
	"github.com/xrcat/xrcat/lister"
	"github.com/xrcat/xrcat/persistence"
	"github.com/xrcat/xrcat/scheduler"
)

// minToken is the length of the shortest administrator's token.
const minToken = 16

type listerFlags struct {
	Listen     string        `group:"Serving" default:"127.0.0.1:8070" help:"Address to listen on."`
	AdminToken string        `group:"Serving" secret:"" placeholder:"TOKEN" help:"Token for /admin, of at least 16 characters. Without one, /admin is off."`
	Timezone   string        `group:"Serving" default:"UTC" help:"Zone of days in reports and of the X-Road Catalog routes. Never of the schedule."`
	MaxRequest settings.Size `group:"Serving" default:"1MiB" help:"Largest request."`
	MaxWaiting int           `group:"Serving" default:"2000" help:"Most long polls waiting at a time."`
	staleFlag  `group:"Serving"`
	legacyFlags
	cutoverFlags
	feedsFlags
	accessFlags
	overviewFlags
}

func (f *listerFlags) config(a *app) (config lister.Config, err error) {
	config.Log, config.Version, config.AdminToken = a.log, version(), f.AdminToken
	config.StaleAfter, config.MaxRequest, config.MaxWaiting = f.StaleAfter, int64(f.MaxRequest), f.MaxWaiting
	if config.Timezone, err = time.LoadLocation(f.Timezone); err != nil {
		return config, wrongCall(fmt.Errorf("--timezone: %w: want a name such as Europe/Helsinki", err))
	}
	if _, _, err := net.SplitHostPort(f.Listen); err != nil {
		return config, wrongCall(fmt.Errorf("--listen: %w: want HOST:PORT, such as 127.0.0.1:8070", err))
	}
	if f.AdminToken != "" && len(f.AdminToken) < minToken {
		return config, wrongCall(fmt.Errorf("--admin-token is too short: use at least %d characters, such as those of openssl rand -hex 16", minToken))
	}
	return config, wrongCall(errors.Join(
		atLeast("--max-waiting", f.MaxWaiting, 0), atLeast("--stale-after", f.StaleAfter, time.Second),
		f.legacyFlags.apply(&config), f.cutoverFlags.apply(&config), f.feedsFlags.apply(&config),
		f.accessFlags.apply(&config), f.overviewFlags.apply(&config)))
}

type serveCmd struct {
	databaseFlag
	Schedule string `default:"0 3 * * *" help:"When to collect: cron fields in UTC, or after CRON_TZ=Zone; \"@every 30m\"; or off, for runs on request only."`
	Mirror   bool   `help:"Take records from xrcat replicate, and do not collect."`
	listerFlags
	tlsFlags
	collectorFlags
	clusterFlags
}

// service checks the settings of serving. It opens nothing.
func (c *serveCmd) service(a *app) (s *service, err error) {
	s = &service{app: a, listen: c.Listen}
	if s.schedule, err = scheduler.Parse(c.Schedule); err != nil {
		return nil, wrongCall(fmt.Errorf("--schedule: %w", err))
	}
	if s.lister, err = c.config(a); err != nil {
		return nil, err
	}
	if s.tls, err = c.tlsConfig(a.log); err != nil {
		return nil, err
	}
	if s.cluster, err = c.clusterConfig(a); err != nil {
		return nil, err
	}
	if s.lister.Mirror = c.Mirror; c.Mirror && c.Server != "" {
		return nil, wrongCall(errors.New("a mirror does not collect: drop --server, or --mirror"))
	}
	if s.tls != nil {
		if err := c.trustClients(s.tls); err != nil {
			return nil, wrongCall(err)
		}
	}
	s.lister.Reader, err = c.Reading.reader()
	return s, err
}

func (c *serveCmd) Run(a *app) error {
	s, err := c.service(a)
	if err != nil {
		return err
	}
	if c.Server != "" {
		config, caller, err := c.wire(a)
		if err != nil {
			return err
		}
		defer caller.XRoad.Close()
		s.collector = &config
	}
	if s.store, err = c.open(a); err != nil {
		return err
	}
	defer s.store.Close()
	return s.serve()
}

// A service is the lister, with or without a collector beside it.
type service struct {
	*app
	store    *persistence.Store
	listen   string
	lister   lister.Config
	schedule scheduler.Schedule
	// tls is nil for plain HTTP.
	tls *tls.Config
	// collector is nil for the lister alone.
	collector *actors.Config
	// cluster is nil for a process on its own.
	cluster *cluster.Config
	// ready, if set, is told the address once it is listened on.
	ready func(url string)
}

// serve returns once the app's context has ended and what was finished is committed.
func (s *service) serve() error {
	listener, err := net.Listen("tcp", s.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w; choose another address or port", err)
	}
	defer listener.Close()
	ctx, stop := context.WithCancel(s.ctx)
	defer stop()
	s.lister.Store, s.lister.Desk = s.store, &control.Desk{Store: s.store}
	var (
		collector *actors.Collector
		node      *cluster.Node
	)
	if s.collector != nil {
		activity := metrics.NewActivity()
		s.collector.Store, s.lister.Admin.Activity = s.store, activity
		s.collector.Call, s.collector.Progress = activity.Calls(s.collector.Call), activity.Runs(s.collector.Progress)
		collector = actors.New(*s.collector)
		defer collector.Close()
		s.lister.Desk.Collector = collector
		live, rules := &s.lister.Overview, s.collector.Harvest
		live.Do, live.Breaker, live.Exclude = collector.Do, rules.Breaker, rules.Exclude
	}
	if s.cluster != nil {
		if node, err = cluster.Start(*s.cluster, s.store, collector); err != nil {
			return err
		}
		s.lister.Overview.Do = node.Do
	}
	handler, wait, err := lister.New(ctx, s.lister)
	defer func() { stop(); wait() }()
	if err != nil {
		return wrongCall(err)
	}
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 10 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	url := "http://" + listener.Addr().String()
	if s.tls != nil {
		url, listener = "https://"+listener.Addr().String(), tls.NewListener(listener, s.tls)
	}
	s.log.Info("listening", "url", url, "collecting", collector != nil)
	if s.ready != nil {
		s.ready(url)
	}
	var work sync.WaitGroup
	if node != nil {
		work.Go(func() { node.Run(ctx, func(lease context.Context) { s.lead(lease, collector) }) })
	} else if collector != nil {
		work.Go(func() { s.collect(ctx, collector) })
	}
	work.Go(func() {
		<-ctx.Done()
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		if server.Shutdown(closing) != nil {
			_ = server.Close()
		}
	})
	if err = server.Serve(listener); errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	stop()
	work.Wait()
	return err
}
