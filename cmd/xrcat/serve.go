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
	s.runs.Schedule, err = scheduler.Parse(c.Schedule)
	if err != nil {
		return nil, wrongCall(fmt.Errorf("--schedule: %w", err))
	}
	s.lister, err = c.config(a)
	if err != nil {
		return nil, err
	}
	s.tls, err = c.tlsConfig(a.log)
	if err != nil {
		return nil, err
	}
	s.cluster, err = c.clusterConfig(a)
	if err != nil {
		return nil, err
	}
	s.lister.Mirror = c.Mirror
	if c.Mirror && c.Server != "" {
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
		s.collector, err = c.wire(a)
		if err != nil {
			return err
		}
		defer s.collector.close()
	}
	s.store, err = c.open(a)
	if err != nil {
		return err
	}
	defer s.store.Close()
	return s.serve()
}
