package api

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/lister/internal/web"
)

func (a *api) mountUsage() {
	rule := web.Needs(access.Usage)
	web.Get(a.Site, rule, "/v1/consumers/{id}", "Usage", "List who calls the services under a member, subsystem or service", a.consumers)
	web.Get(a.Site, rule, "/v1/dependencies/{id}", "Usage", "List what a member or subsystem calls", a.dependencies)
	web.Get(a.Site, web.Needs(access.Usage, access.Catalog), "/v1/affected/{id}", "Usage", "List whom a change would hurt", a.affected)
}

// UsageWindow is the parameter that chooses the days of an answer.
type UsageWindow struct {
	Days int `query:"days" minimum:"1" maximum:"3660" doc:"Whole days before today, in UTC. Today is added. By default --usage-days"`
}

type usageInput struct {
	ID string `path:"id" doc:"An identifier, with its slashes"`
	UsageWindow
	web.Paging
}

// Consumers is a page of those who call.
type Consumers struct {
	web.List[usage.Use]
	Coverage usage.Coverage `json:"coverage"`
}

// Dependencies is a page of what is called.
type Dependencies struct {
	web.List[insight.Dependency]
	Coverage usage.Coverage `json:"coverage"`
}

func (a *api) consumers(ctx context.Context, in *usageInput) (Consumers, error) {
	answers, q, err := a.usageQuery(ctx, in)
	if err != nil {
		return Consumers{}, err
	}
	q.Provider, err = catalog.ParseID(in.ID)
	if err == nil && q.Provider.Kind() != catalog.KindService && queries.CheckConsumer(q.Provider) != nil {
		err = errors.New("want a member, a subsystem or a service: INSTANCE/CLASS/MEMBER[/SUBSYSTEM[/SERVICE[:VERSION]]]")
	}
	if err != nil {
		return Consumers{}, web.Bad("id", err)
	}
	uses, err := answers.Uses(ctx, q)
	return Consumers{web.PageOf(uses, in.Limit, afterUse), answers.Coverage(q.Provider, q.Window)}, err
}

func (a *api) dependencies(ctx context.Context, in *usageInput) (Dependencies, error) {
	answers, q, err := a.usageQuery(ctx, in)
	if err != nil {
		return Dependencies{}, err
	}
	q.Consumer, err = catalog.ParseID(in.ID)
	if err == nil {
		err = queries.CheckConsumer(q.Consumer)
	}
	if err != nil {
		return Dependencies{}, web.Bad("id", err)
	}
	dependencies, err := answers.Dependencies(ctx, q)
	page := web.PageOf(dependencies, in.Limit, func(last insight.Dependency) string { return afterUse(last.Use) })
	return Dependencies{page, answers.Coverage(q.Consumer, q.Window)}, err
}

// afterUse writes the place of a use in its list. No identifier holds a line break.
func afterUse(last usage.Use) string {
	return base64.RawURLEncoding.EncodeToString([]byte(last.Service + "\n" + last.Consumer))
}

// usageQuery reads the window and the page.
func (a *api) usageQuery(ctx context.Context, in *usageInput) (*insight.Usage, usage.Query, error) {
	q := usage.Query{Limit: in.Limit + 1}
	if in.After != "" {
		text, undecodable := base64.RawURLEncoding.DecodeString(in.After)
		service, consumer, _ := strings.Cut(string(text), "\n")
		q.AfterService, q.AfterConsumer = catalog.ID(service), catalog.ID(consumer)
		if undecodable != nil || !usage.WellFormed(q.AfterConsumer, q.AfterService) {
			return nil, q, web.ErrBadAfter
		}
	}
	answers, err := a.Usage(ctx)
	if err != nil {
		return nil, q, err
	}
	q.Window = answers.Recent(in.Days)
	return answers, q, nil
}

func (a *api) affected(ctx context.Context, in *struct {
	ID         string   `path:"id" doc:"A service's identifier, with its slashes"`
	Operations []string `query:"operation,explode" maxItems:"1000" doc:"A REST operation that changes, as in GET /parcels/{id}. Repeatable"`
	UsageWindow
}) (insight.Impact, error) {
	service, err := web.OptionalID("id", in.ID)
	if err != nil {
		return insight.Impact{}, err
	}
	answers, err := a.Usage(ctx)
	if err != nil {
		return insight.Impact{}, err
	}
	return answers.Foresee(ctx, service, answers.Recent(in.Days), in.Operations)
}

// usedByCoverage says what a feed with used_by rests on. It is nil for any other feed.
func (a *api) usedByCoverage(ctx context.Context, consumers []catalog.ID) (*usage.Coverage, error) {
	if len(consumers) == 0 {
		return nil, nil
	}
	answers, err := a.Usage(ctx)
	if err != nil {
		return nil, err
	}
	coverage := answers.CoverageOfAll(consumers)
	return &coverage, nil
}
