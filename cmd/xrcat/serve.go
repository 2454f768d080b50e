package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/xrcat/xrcat/scheduler"
)

type serveCmd struct {
	databaseFlag
	Schedule   string        `default:"0 3 * * *" help:"When to collect: cron fields in UTC, or after CRON_TZ=Zone; \"@every 30m\"; or off, for runs on request only."`
	Mirror     bool          `help:"Take records from xrcat replicate, and do not collect."`
	Recheck    time.Duration `placeholder:"PAUSE" help:"Ask the subsystems that watches name again between runs, after this pause, such as 5m. Default: off."`
	RecheckMax int           `default:"100" help:"Most subsystems in one recheck. If more are watched, they take turns."`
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
	s.runs.RecheckEvery, s.runs.RecheckMax = c.Recheck, c.RecheckMax
	if err := c.checkRechecks(); err != nil {
		return nil, wrongCall(err)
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

func (c *serveCmd) checkRechecks() error {
	if c.Recheck == 0 {
		return nil
	}
	return cmp.Or(atLeast("--recheck", c.Recheck, time.Second), atLeast("--recheck-max", c.RecheckMax, 1))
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
