package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/gateway"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/collect/runner"
	"github.com/xrcat/xrcat/internal/source/xroad"
)

// A wiring is all that a collector needs but its store.
type wiring struct {
	actors.Config
	// environments begins with that of --server.
	environments []environment
}

// wire checks the settings. It contacts nothing. The caller must close the result.
func (f *collectorFlags) wire(a *app) (*wiring, error) {
	environments, err1 := f.environments()
	tuning, err2 := f.tuning()
	rules, err3 := f.rules()
	if err := errors.Join(err1, err2, err3, f.checkRanges()); err != nil {
		return nil, wrongCall(err)
	}
	var err error
	rules.Usage, err = f.wireUsage(&environments[0], f.limits())
	if err != nil {
		return nil, wrongCall(err)
	}
	first := environments[0]
	rules.Own, rules.Instances = first.Own, first.Instances
	w := &wiring{environments: environments, Config: actors.Config{
		Server: first.servers[0].url, Harvest: rules, Tuning: tuning, RunTimeout: f.RunTimeout, Retention: f.Retention, Log: a.log,
	}}
	var gateways []*gateway.Gateway
	for _, e := range environments {
		gateways = append(gateways, gateway.New(gateway.Config{
			Environment: e.Environment, Servers: w.servers(e), Timeout: f.Timeout, BusyWait: f.BusyWait, Log: a.log,
		}))
	}
	w.Call = gateway.Route(gateways...)
	return w, nil
}

// limits are those of every client of a Security Server.
func (f *collectorFlags) limits() xroad.Config {
	return xroad.Config{
		Timeout: f.Timeout, MaxDescription: int64(f.MaxDescription), MaxList: int64(f.MaxList),
		MaxDepth: f.Reading.MaxDepth, UserAgent: userAgent(),
	}
}

// environments gives that of --server, and then those of the --environment files.
func (f *collectorFlags) environments() ([]environment, error) {
	limits := f.limits()
	first, err := f.environment(limits)
	if err != nil {
		return nil, err
	}
	all := []environment{first}
	for _, file := range f.Environment {
		flags, err := readEnvironment(file)
		if err != nil {
			return nil, fmt.Errorf("--environment: %w", err)
		}
		next, err := flags.environment(limits)
		if err != nil {
			return nil, fmt.Errorf("--environment %s: %w", file, err)
		}
		for _, earlier := range all {
			taken := func(instance catalog.ID) bool { return slices.Contains(earlier.Instances, instance) }
			if next.Own == earlier.Own || slices.ContainsFunc(next.Instances, taken) {
				return nil, fmt.Errorf("--environment %s shares an instance with the environment of %s: "+
					"each needs instances of its own, and another server of the same one is a --fallback-server", file, earlier.Own)
			}
		}
		all = append(all, next)
	}
	return all, nil
}

// servers gives the ways to call each of an environment's Security Servers.
func (w *wiring) servers(e environment) (servers []gateway.Server) {
	for _, s := range e.servers {
		caller := &harvest.Caller{XRoad: s.client, Own: e.Own, Registries: w.Harvest.Registries, Usage: s.usage, Log: w.Log}
		servers = append(servers, gateway.Server{URL: s.url, Call: caller.Call})
	}
	return servers
}

// runner gives base with what it takes to start runs of the environments.
func (w *wiring) runner(base runner.Runner, store runner.Store, collector runner.Collector) *runner.Runner {
	base.Store, base.Collector, base.Log = store, collector, w.Log
	for _, e := range w.environments {
		base.Environments = append(base.Environments, e.Environment)
	}
	return &base
}

// instances lists those of all environments, sorted.
func (w *wiring) instances() (instances []catalog.ID) {
	for _, e := range w.environments {
		instances = append(instances, e.Instances...)
	}
	slices.Sort(instances)
	return instances
}

// close drops the idle connections.
func (w *wiring) close() {
	for _, e := range w.environments {
		for _, s := range e.servers {
			s.client.Close()
		}
	}
}
