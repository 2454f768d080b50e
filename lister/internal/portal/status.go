package portal

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/insight"
)

const runsShown = 10

type statusView struct {
	runstate.Freshness
	runs                 []runstate.Run
	newerRuns, olderRuns string
	// providers is a page of the failures, by provider and then by cause.
	providers [][][]runstate.Failure
	names     map[catalog.ID]string
	// hosts holds the Security Servers of each subsystem, as far as the visitor may see them.
	hosts map[catalog.ID][]catalog.ID
	next  string
	noise []insight.Noise
}

// providerOf is the member that a failure concerns, or else the registry or the list that was asked for.
func providerOf(f runstate.Failure) catalog.ID {
	if f.Subject.Parent() != "" {
		return f.Subject.Member().ID()
	}
	return catalog.ID(f.Call)
}

func (p *portal) status(ctx context.Context, v *visit) (screen, error) {
	var s statusView
	before, err := v.number("runs")
	if err != nil {
		return screen{}, err
	}
	if s.Freshness, err = p.Store.Freshness(ctx, p.StaleAfter); err != nil {
		return screen{}, err
	}
	if s.runs, err = p.Store.Runs(ctx, before, runsShown+1); err != nil {
		return screen{}, err
	}
	if len(s.runs) > runsShown {
		s.runs = s.runs[:runsShown]
		s.olderRuns = v.with("runs", strconv.FormatInt(s.runs[runsShown-1].ID, 10)) + "#runs"
	}
	if before > 0 {
		s.newerRuns = v.with("runs", "") + "#runs"
	}
	failures, err := p.Store.Failures(ctx, queries.FailureQuery{})
	if err != nil {
		return screen{}, err
	}
	failures = slices.DeleteFunc(failures, func(f runstate.Failure) bool { return string(providerOf(f)) <= v.query.Get("after") })
	slices.SortFunc(failures, func(a, b runstate.Failure) int {
		return cmp.Or(cmp.Compare(providerOf(a), providerOf(b)), cmp.Compare(a.Cause, b.Cause), a.FirstSeen.Compare(b.FirstSeen))
	})
	groups, next := cut(v, runs(failures, providerOf), func(group []runstate.Failure) string { return string(providerOf(group[0])) })
	s.next = next
	s.providers = each(groups, func(group []runstate.Failure) [][]runstate.Failure {
		return runs(group, func(f runstate.Failure) string { return f.Cause })
	})
	if len(groups) > 0 {
		if s.hosts, err = p.hosts(ctx); err != nil {
			return screen{}, err
		}
	}
	s.noise, err = p.insight.Noise(ctx, v.now)
	if err != nil {
		return screen{}, err
	}
	s.names, err = v.memberNames(ctx, each(groups, func(group []runstate.Failure) catalog.ID { return providerOf(group[0]) }))
	return screen{title: v.T("status.title"), section: "/status", body: statusPage(s)}, err
}

func (p *portal) hosts(ctx context.Context) (map[catalog.ID][]catalog.ID, error) {
	servers, err := p.Store.Records(ctx, queries.Query{Kind: catalog.KindServer})
	hosts := map[catalog.ID][]catalog.ID{}
	for _, server := range servers {
		for _, client := range server.Clients {
			hosts[client] = append(hosts[client], server.ID)
		}
	}
	return hosts, err
}

// serversOf names the providers' servers that failures concern: the one that was asked by name, or else all that host the subsystem.
func (s statusView) serversOf(failures []runstate.Failure) (servers []catalog.ID) {
	for _, f := range failures {
		if f.Server != "" {
			servers = append(servers, f.Server)
		} else if f.Blame != faults.BlameUs {
			servers = append(servers, s.hosts[f.Subject.Subsystem().ID()]...)
		}
	}
	slices.Sort(servers)
	return slices.Compact(servers)
}

// A runAlarm is a run whose failure or fallback the page puts first.
type runAlarm struct {
	headline string
	run      runstate.Run
}

// alarms gives the failed runs that no later run has made up for.
func (s statusView) alarms(v *visit) (alarms []runAlarm) {
	shown := map[int64]bool{}
	for _, instance := range s.Instances {
		if instance.Failed() && !instance.SetAside {
			alarms = append(alarms, runAlarm{v.T("status.run_failed", "Instance", string(instance.Instance)), *instance.LastRun})
			shown[instance.LastRun.ID] = true
		}
	}
	last, recheck := s.LastRun, s.LastRecheck
	switch {
	case last == nil || shown[last.ID]:
	case last.Status == runstate.Failed:
		alarms = append(alarms, runAlarm{v.T("status.last_run_failed"), *last})
	case last.Status == runstate.Interrupted:
		alarms = append(alarms, runAlarm{v.T("status.last_run_stopped"), *last})
	}
	if recheck != nil && recheck.Status == runstate.Failed && (last == nil || recheck.ID > last.ID) {
		alarms = append(alarms, runAlarm{v.T("status.recheck_failed"), *recheck})
	}
	return alarms
}

// onFallback gives the latest good runs that went through a fallback server.
func (s statusView) onFallback() (runs []runstate.Run) {
	for _, instance := range s.Instances {
		run := instance.LastRun
		if run != nil && run.Fallback != "" && !instance.Failed() && !instance.SetAside {
			runs = append(runs, *run)
		}
	}
	return slices.CompactFunc(runs, func(a, b runstate.Run) bool { return a.ID == b.ID })
}

// ofAll puts a dash for a run's figure that the store has withheld, which would read as zero.
func (v *visit) ofAll(figure string) string {
	if !v.grant.Whole(access.Operations) {
		return "–"
	}
	return figure
}

func runStatus(status runstate.Status) string {
	if status == runstate.OK {
		return "OK"
	}
	return label(status)
}
