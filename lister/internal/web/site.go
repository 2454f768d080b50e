// Package web is what the API, the portal and the lister's other parts share: the site that they mount their routes on,
// the one guard that every route passes, and errors as problem documents.
package web

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/time/rate"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/internal/service/livecheck"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/lister/internal/oidc"
	"github.com/xrcat/xrcat/persistence"
)

// Options are the settings that every part of the lister can use.
type Options struct {
	Store  *persistence.Store
	Desk   *manage.Desk
	Reader *description.Reader
	Log    *slog.Logger
	// Messages are the texts of public pages and mail. Nil stands for the built-in ones.
	Messages *i18n.Bundle
	// Version is xrcat's own.
	Version string
	// AdminToken turns /admin on.
	AdminToken string
	// AnonymousScopes are everyone's. Nil stands for access.Public, and an empty list for none.
	AnonymousScopes []access.Scope
	// Trusted are the Security Servers whose word on who calls is believed.
	Trusted access.Trust
	// PublicURL is where others reach the lister, without a final slash. It may be empty: see Origin.
	PublicURL string
	// CORSOrigins are the sites whose scripts may read the API.
	CORSOrigins []string
	// OIDC is the provider that people sign in through.
	OIDC oidc.Config
	// TLS says that the lister serves HTTPS itself.
	TLS bool
	// Timezone is that of days, and of X-Road Catalog's routes.
	Timezone *time.Location
	// StaleAfter is how old the last good run may get.
	StaleAfter time.Duration
	// MaxRequest bounds a request's body, and MaxWaiting the long polls that wait at a time.
	MaxRequest int64
	MaxWaiting int
	// Crowd holds the limits for many callers at once.
	Crowd Crowd
	// UsageDays is the default window of answers about usage. With 0 it is the collector's.
	UsageDays int
	// Previews say which instances are the test environments of which.
	Previews watchstate.Previews
	// Mirror takes records from a replicator, in place of a collector.
	Mirror bool
	// Overview is how providers are asked live.
	Overview livecheck.Config
}

// A Site is the lister's routes. A route cannot be added without saying who may call it.
type Site struct {
	Options
	// Life is the context of background work. It has every right, and ends when the lister is told to stop.
	Life context.Context
	API  huma.API
	// Routes lists what is mounted.
	Routes []Route
	// Webhooks and Watches are set by the feeds, before the portal is mounted.
	Webhooks *webhook.Service
	Watches  *watch.Service
	// Live is set by the API, likewise.
	Live *livecheck.Service
	// OldSystem says which parts of X-Road Catalog this lister can pass calls to. The cut-over sets it, likewise.
	OldSystem struct{ Lister, Adapter bool }

	mux *http.ServeMux
	// operations holds those of the API by their patterns.
	operations map[string]*huma.Operation
	// prefix is the path of PublicURL, and links puts it into pages.
	prefix string
	links  *strings.Replacer
	// refusals paces the failed sign-ins that are recorded.
	refusals   *rate.Limiter
	background sync.WaitGroup
	anonymous  access.Grant
	limits     access.Limits
	traffic    *traffic
}

// A Route is a pattern of http.ServeMux and who may call it.
type Route struct {
	Pattern string
	Rule    Rule
}

// NewSite makes a site without routes.
func NewSite(life context.Context, options Options) *Site {
	if options.Messages == nil {
		options.Messages = i18n.BuiltIn()
	}
	if options.AnonymousScopes == nil {
		options.AnonymousScopes = access.Public
	}
	// Each lister has a desk of its own, which knows what the lister knows.
	var desk manage.Desk
	if options.Desk != nil {
		desk = *options.Desk
	}
	desk.Store, desk.Reader, desk.Mirror = options.Store, options.Reader, options.Mirror
	options.Desk = &desk
	s := &Site{
		Options: options, Life: access.AsAdministrator(life), mux: http.NewServeMux(),
		anonymous: access.Anonymous(options.AnonymousScopes...),
	}
	s.traffic = newTraffic(options.Crowd)
	s.operations = map[string]*huma.Operation{}
	s.prefix = s.publicURL().EscapedPath()
	s.links = newLinkReplacer(s.prefix)
	s.refusals = rate.NewLimiter(rate.Every(time.Minute), refusalsRecorded)
	s.API = huma.NewAPI(huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info: &huma.Info{
				Title: "xrcat", Version: options.Version, License: &huma.License{Name: "MIT", Identifier: "MIT"},
				Description: "The members, subsystems and services of an X-Road ecosystem, and what has changed in them.",
			},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats: huma.DefaultFormats, DefaultFormat: "application/json", RejectUnknownQueryParameters: true,
	}, adapter{s})
	if s.PublicURL != "" {
		s.API.OpenAPI().Servers = []*huma.Server{{URL: s.PublicURL}}
	}
	return s
}

// Handle mounts a handler behind the guard.
func (s *Site) Handle(pattern string, rule Rule, handler http.Handler) {
	s.Routes = append(s.Routes, Route{pattern, rule})
	s.mux.Handle(pattern, s.guard(pattern, rule, handler))
}

// Register mounts an operation of the JSON API, and describes it in the OpenAPI document.
// A path may end in {id}, which takes an identifier with its slashes. The handler's errors
// become problem documents by Problem.
func Register[I, O any](s *Site, rule Rule, op huma.Operation, handler func(context.Context, *I) (*O, error)) {
	op.Metadata = map[string]any{"rule": rule}
	if s.admit(rule, s.anonymous) != nil {
		op.Security = []map[string][]string{{"token": {}}}
	}
	if op.MaxBodyBytes == 0 {
		op.MaxBodyBytes = cmp.Or(rule.MaxBody, s.MaxRequest)
	}
	huma.Register(s.API, op, func(ctx context.Context, input *I) (*O, error) {
		output, err := handler(ctx, input)
		if err != nil {
			return nil, s.Problem(ctx, err)
		}
		return output, nil
	})
}

// Get is Register for the usual case. The tag groups operations in the reference.
func Get[I, O any](s *Site, rule Rule, path, tag, summary string, handler func(context.Context, *I) (O, error)) {
	op := huma.Operation{
		OperationID: "get" + strings.NewReplacer("/v1", "", "/", "-", "{", "by-", "}", "").Replace(path),
		Method:      http.MethodGet, Path: path, Tags: []string{tag}, Summary: summary,
	}
	Register(s, rule, op, func(ctx context.Context, input *I) (*Reply[O], error) {
		body, err := handler(ctx, input)
		return &Reply[O]{body}, err
	})
}

// A Reply is a response that is only a body.
type Reply[T any] struct{ Body T }

// Origin is what makes a path of ours absolute: the public URL, or else the host that a request named.
func (s *Site) Origin(host string) string {
	if s.PublicURL != "" {
		return s.PublicURL
	}
	if s.TLS {
		return "https://" + host
	}
	return "http://" + host
}

// Go runs work beside the routes until the lister stops.
func (s *Site) Go(work func(context.Context)) { s.background.Go(func() { work(s.Life) }) }

// Wait returns when the work that Go started has ended.
func (s *Site) Wait() { s.background.Wait() }

// Allowed lists the methods that a path has routes for, catch-alls aside.
func (s *Site) Allowed(r *http.Request) (methods []string) {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); strings.HasPrefix(pattern, method+" ") {
			methods = append(methods, method)
		}
	}
	return methods
}

// adapter puts huma's operations behind the guard.
type adapter struct{ *Site }

func (a adapter) Handle(op *huma.Operation, handler func(huma.Context)) {
	path := op.Path
	if strings.HasSuffix(path, "/{id}") {
		path = strings.TrimSuffix(path, "}") + "...}"
	}
	pattern, rule := op.Method+" "+path, op.Metadata["rule"].(Rule)
	a.declareStatuses(op, rule)
	a.operations[pattern] = op
	a.Site.Handle(pattern, rule, strictQuery(op, http.HandlerFunc(
		func(w http.ResponseWriter, r *http.Request) { handler(humago.NewContext(op, r, w)) })))
}
