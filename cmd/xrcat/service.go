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
	"github.com/xrcat/xrcat/internal/collect/cluster"
	"github.com/xrcat/xrcat/internal/collect/runner"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/internal/service/metrics"
	"github.com/xrcat/xrcat/lister"
	"github.com/xrcat/xrcat/persistence"
)

// A service is the lister, with or without a collector beside it.
type service struct {
	*app
	store  *persistence.Store
	listen string
	lister lister.Config
	// runs holds the settings that decide when to collect.
	runs runner.Runner
	// maxConnections bounds the open connections.
	maxConnections int
	// tls is nil for plain HTTP.
	tls *tls.Config
	// collector is nil for the lister alone.
	collector *wiring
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
	s.lister.TLS = s.tls != nil
	s.linkToListener(listener.Addr())
	s.lister.Store, s.lister.Desk = s.store, &manage.Desk{Store: s.store}
	var (
		collector *actors.Collector
		node      *cluster.Node
	)
	if s.collector != nil {
		activity := metrics.NewActivity()
		s.lister.Admin.Activity = activity
		s.collector.Store = s.store
		s.runs.Watched = s.store.WatchedSubsystems
		s.collector.Call = activity.Calls(s.collector.Call)
		s.collector.Progress = activity.Runs(s.collector.Progress)
		collector = actors.New(s.collector.Config)
		defer collector.Close()
		s.lister.Desk.Collector = collector
		live, rules := &s.lister.Overview, s.collector.Harvest
		live.Do, live.Breaker, live.Exclude = collector.Do, rules.Breaker, rules.Exclude
	}
	if s.cluster != nil {
		s.cluster.Instances = s.collector.instances()
		s.runs.Leader = true
		node, err = cluster.Start(*s.cluster, s.store, collector)
		if err != nil {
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
		ConnState: newConnections(s.maxConnections).track,
	}
	url := "http://" + listener.Addr().String()
	if s.tls != nil {
		url = "https://" + listener.Addr().String()
		listener = tls.NewListener(listener, s.tls)
	}
	s.log.Info("listening", "url", url, "collecting", collector != nil)
	if s.ready != nil {
		s.ready(url)
	}
	var work sync.WaitGroup
	if node != nil {
		work.Go(func() { node.Run(ctx, s.collector.runner(s.runs, s.store, collector).Serve) })
	} else if collector != nil {
		work.Go(func() { s.collector.runner(s.runs, s.store, collector).Serve(ctx) })
	}
	work.Go(func() {
		<-ctx.Done()
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		if server.Shutdown(closing) != nil {
			_ = server.Close()
		}
	})
	err = server.Serve(listener)
	if errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	stop()
	work.Wait()
	return err
}
