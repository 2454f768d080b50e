package main

import (
	"errors"
	"fmt"

	"github.com/xrcat/xrcat/scheduler"
)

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
	s = &service{app: a, listen: c.Listen, maxConnections: c.MaxConnections}
	if s.runs.Schedule, err = scheduler.Parse(c.Schedule); err != nil {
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
	if c.Server == "" && len(c.FallbackServer)+len(c.Environment) > 0 {
		return nil, wrongCall(errors.New("--fallback-server and --environment add to --server: give that too, or drop them for a lister alone"))
	}
	if err := c.trustClients(s.tls); err != nil {
		return nil, wrongCall(err)
	}
	s.lister.UsageDays, err = c.days()
	if err != nil {
		return nil, wrongCall(err)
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
		if s.collector, err = c.wire(a); err != nil {
			return err
		}
		defer s.collector.close()
	}
	if s.store, err = c.open(a); err != nil {
		return err
	}
	defer s.store.Close()
	return s.serve()
}
