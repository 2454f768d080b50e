package portal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/lister/internal/web"
)

type runView struct {
	runstate.Control
	runstate.Measures
	// run is the present or the last one. Its ID is 0 before the first.
	run     runstate.Run
	advice  manage.Advice
	cluster []runstate.Member
}

func (p *portal) mountRun() {
	p.tab("Collector", "/manage", p.run)
	p.order("/manage/collect", "/manage", func(ctx context.Context, form url.Values) (string, error) {
		err := p.Desk.Start(ctx, catalog.ID(form.Get("scope")))
		return "A run of " + cmp.Or(form.Get("scope"), "everything") + " starts as soon as a collector is free.", err
	})
	p.order("/manage/cancel", "/manage", func(ctx context.Context, _ url.Values) (string, error) {
		_, err := p.Desk.Cancel(ctx)
		return "The run is being stopped. What it finished stays.", err
	})
	p.order("/manage/pause", "/manage", func(ctx context.Context, _ url.Values) (string, error) {
		return "The schedule is paused. Runs on request go on.", p.Desk.Pause(ctx, true)
	})
	p.order("/manage/resume", "/manage", func(ctx context.Context, _ url.Values) (string, error) {
		return "The schedule is resumed.", p.Desk.Pause(ctx, false)
	})
	p.order("/manage/pool", "/manage", p.resize)
	p.order("/manage/limits", "/manage", p.limit)
	p.order("/manage/advice", "/manage", p.followAdvice)
	p.order("/manage/untune", "/manage", func(ctx context.Context, _ url.Values) (string, error) {
		return "Sizes and limits are those of the settings again.", p.Desk.Untune(ctx)
	})
}

func (p *portal) run(ctx context.Context, _ *visit) (templ.Component, error) {
	var r runView
	runs, err := p.Store.Runs(ctx, 0, 1)
	if err != nil {
		return nil, err
	}
	if len(runs) > 0 {
		r.run = runs[0]
	}
	r.Control, err = p.Store.Control(ctx)
	if err != nil {
		return nil, err
	}
	r.advice, err = p.Desk.Advice(ctx)
	if err != nil {
		return nil, err
	}
	r.cluster, err = p.Store.Members(ctx)
	if err != nil {
		return nil, err
	}
	r.Measures, err = p.Desk.Pools(ctx)
	return runPage(r), err
}

func (p *portal) resize(ctx context.Context, form url.Values) (string, error) {
	size, err := strconv.Atoi(form.Get("size"))
	if err != nil {
		return "", web.Bad("the size", errors.New("want a whole number of workers"))
	}
	pool := runstate.Pool(form.Get("pool"))
	err = p.Desk.Tune(ctx, runstate.Tuning{Sizes: map[runstate.Pool]int{pool: size}})
	return fmt.Sprintf("The pool %s now has %s.", pool, count(size, "worker")), err
}

func (p *portal) followAdvice(ctx context.Context, form url.Values) (string, error) {
	run, err := strconv.ParseInt(form.Get("run"), 10, 64)
	if err != nil {
		return "", web.Bad("the run", errors.New("want its number"))
	}
	return "The advice is applied.", p.Desk.FollowAdvice(ctx, run)
}

func (p *portal) limit(ctx context.Context, form url.Values) (string, error) {
	calls, callsErr := strconv.Atoi(form.Get("max_calls"))
	rate, rateErr := strconv.ParseFloat(form.Get("max_rate"), 64)
	if callsErr != nil || rateErr != nil {
		return "", web.Bad("the limits", errors.New("want a whole number of calls in flight, and a number of calls a second"))
	}
	return "The limits are set.", p.Desk.Tune(ctx, runstate.Tuning{MaxCalls: &calls, MaxRate: &rate})
}
