package portal

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

const runsShown = 10

type statusView struct {
	runstate.Freshness
	runs                 []runstate.Run
	newerRuns, olderRuns string
	// providers is a page of the failures, by provider and then by cause.
	providers [][][]runstate.Failure
	names     map[catalog.ID]string
	next      string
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
	s.names, err = v.memberNames(ctx, each(groups, func(group []runstate.Failure) catalog.ID { return providerOf(group[0]) }))
	return screen{title: v.T("status.title"), section: "/status", body: statusPage(s)}, err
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
