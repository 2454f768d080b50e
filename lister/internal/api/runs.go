package api

import (
	"context"
	"strconv"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/lister/internal/web"
)

func (a *api) mountRuns() {
	rule := web.Needs(access.Operations)
	web.Get(a.Site, rule, "/v1/runs", "Runs", "List runs, newest first", a.runs)
	web.Get(a.Site, rule, "/v1/failures", "Runs", "List what is failing, and since when", a.failures)
	web.Get(a.Site, rule, "/v1/status", "Runs", "Say how fresh the catalogue is",
		func(ctx context.Context, _ *struct{}) (runstate.Freshness, error) {
			return a.Store.Freshness(ctx, a.StaleAfter)
		})
}

func (a *api) runs(ctx context.Context, in *web.Paging) (page web.List[runstate.Run], err error) {
	before, err := in.AfterNumber()
	if err != nil {
		return page, err
	}
	runs, err := a.Store.Runs(ctx, before, in.Limit+1)
	return web.PageOf(runs, in.Limit, func(last runstate.Run) string { return strconv.FormatInt(last.ID, 10) }), err
}

func (a *api) failures(ctx context.Context, in *struct {
	web.Paging
	Under  string `query:"under" doc:"An identifier, and all below it"`
	Member string `query:"member" doc:"The same as under, for a list to forward to a member"`
}) (page web.List[runstate.Failure], err error) {
	q := queries.FailureQuery{Limit: in.Limit + 1}
	q.After, err = in.AfterNumber()
	if err != nil {
		return page, err
	}
	q.Under, err = web.OptionalID("member", in.Member)
	if err == nil && in.Under != "" {
		q.Under, err = web.OptionalID("under", in.Under)
	}
	if err != nil {
		return page, err
	}
	failures, err := a.Store.Failures(ctx, q)
	return web.PageOf(failures, in.Limit, func(last runstate.Failure) string { return strconv.FormatInt(last.ID, 10) }), err
}
