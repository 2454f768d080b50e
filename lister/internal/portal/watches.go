package portal

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const (
	watchesPath  = "/watches"
	newWatchPath = "/watches/new"
)

func watchPath(id string) string { return watchesPath + "/" + url.PathEscape(id) }

func (p *portal) mountWatches() {
	rule := web.Needs(access.Watch)
	p.page("GET "+watchesPath, rule, p.watches)
	p.page("GET "+newWatchPath, rule, p.newWatch)
	p.page("GET /watches/{watch}", rule, p.watch)
	p.form(newWatchPath, rule, func(v *visit) string { return v.to(newWatchPath) }, p.addWatch)

	// onWatch mounts a form of a watch's page.
	onWatch := func(path string, carryOut func(ctx context.Context, v *visit, id string, form url.Values) (outcome, error)) {
		home := func(v *visit) string { return v.to(watchPath(v.r.PathValue("watch"))) }
		p.form("/watches/{watch}"+path, rule, home, func(ctx context.Context, v *visit, form url.Values) (outcome, error) {
			return carryOut(ctx, v, v.r.PathValue("watch"), form)
		})
	}
	onWatch("", func(ctx context.Context, v *visit, id string, form url.Values) (outcome, error) {
		issued, err := p.Desk.ChangeWatch(ctx, id, func(watch.Spec) (watch.Spec, error) { return specOf(form), nil })
		return v.watchSaved(issued), err
	})
	onWatch("/cover", func(ctx context.Context, v *visit, id string, form url.Values) (outcome, error) {
		issued, err := p.Desk.ChangeWatch(ctx, id, func(spec watch.Spec) (watch.Spec, error) {
			spec.IDs = append(spec.IDs, typedIDs(form["ids"])...)
			spec.Under = append(spec.Under, typedIDs(form["under"])...)
			return spec, nil
		})
		return v.watchSaved(issued), err
	})
	onWatch("/delete", func(ctx context.Context, v *visit, id string, _ url.Values) (outcome, error) {
		deleted := done(v.T("watch.deleted"))
		deleted.next = v.to(watchesPath)
		return deleted, p.Desk.DeleteWatch(ctx, id)
	})
	onWatch("/feed", func(ctx context.Context, v *visit, id string, _ url.Values) (outcome, error) {
		_, err := p.Desk.RotateWatchFeed(ctx, id)
		return done(v.T("watch.saved")), err
	})
	onWatch("/ask", func(ctx context.Context, v *visit, id string, _ url.Values) (outcome, error) {
		_, err := p.Desk.AskToConfirm(ctx, id)
		return done(v.T("watch.awaits")), err
	})
	onWatch("/rotate", func(ctx context.Context, v *visit, id string, _ url.Values) (outcome, error) {
		issued, err := p.Desk.RotateWatchWebhook(ctx, id)
		return v.watchSaved(issued), err
	})
	onWatch("/resume", func(ctx context.Context, v *visit, id string, form url.Values) (outcome, error) {
		skip, _ := strconv.ParseInt(form.Get("number"), 10, 64) // without one, nothing is skipped
		_, err := p.Desk.ResumeWatchWebhook(ctx, id, skip)
		return done(v.T("watch.resumed")), err
	})
	onWatch("/test", func(ctx context.Context, v *visit, id string, _ url.Values) (outcome, error) {
		attempt, err := p.Desk.TestWatchWebhook(ctx, id)
		if err == nil && !attempt.Delivered {
			err = errkind.New(errkind.ErrInvalid, "the test was not delivered: %s", attempt.Error)
		}
		return done(v.T("watch.tested")), err
	})
}

// watchLink leads to the form for watching a record. A subsystem is named by ids too, so that it is rechecked.
func (v *visit) watchLink(id catalog.ID) string {
	switch id.Kind() {
	case catalog.KindService:
		return v.to(newWatchPath, "ids", string(id))
	case catalog.KindSubsystem:
		return v.to(newWatchPath, "ids", string(id), "under", string(id))
	}
	return v.to(newWatchPath, "under", string(id))
}

// mayWatch reports whether the visitor can keep watches, or may be able to after signing in.
func (v *visit) mayWatch() bool { return v.grant.Client == "" || v.grant.Has(access.Watch) }

func (p *portal) watches(ctx context.Context, v *visit) (screen, error) {
	list, err := p.Watches.List(ctx)
	if err != nil {
		return screen{}, err
	}
	last := slices.IndexFunc(list, func(w watch.Status) bool { return w.ID == v.query.Get("after") })
	list, next := cut(v, list[last+1:], func(w watch.Status) string { return w.ID })
	return screen{title: v.T("watch.title"), section: watchesPath, body: watchesPage(list, next)}, nil
}

// newWatch offers to add what the address names to one of the visitor's watches, or to a new one.
func (p *portal) newWatch(ctx context.Context, v *visit) (screen, error) {
	if v.grant.Client == "" { // the scope is everyone's, but a watch needs an owner
		return v.redirect(v.to("/sign-in", "next", v.r.URL.RequestURI()))
	}
	kept, err := p.Watches.List(ctx)
	spec := watch.Spec{Terms: watchstate.Terms{
		IDs: typedIDs(v.query["ids"]), Under: typedIDs(v.query["under"]), UsedBy: typedIDs(v.query["used_by"]),
		Level: catalog.LevelInfo, Language: v.Code(),
	}}
	if p.Watches.Mail.Enabled() {
		spec.Email = v.grant.Person.Email
	}
	return screen{title: v.T("watch.new"), section: watchesPath, body: newWatchPage(spec, kept[:min(len(kept), watch.MaxPerClient)])}, err
}

func (p *portal) watch(ctx context.Context, v *visit) (screen, error) {
	status, err := p.Watches.Get(ctx, v.r.PathValue("watch"))
	return screen{title: status.Name, section: watchesPath, feed: status.Feed, body: watchPage(status)}, err
}

func (p *portal) addWatch(ctx context.Context, v *visit, form url.Values) (outcome, error) {
	issued, err := p.Desk.AddWatch(ctx, specOf(form))
	return v.watchSaved(issued), err
}

func (v *visit) watchSaved(issued watch.Issued) outcome {
	saved := done(v.T("watch.saved"))
	saved.next = v.to(watchPath(issued.ID))
	if issued.Secret != "" {
		saved.text = v.T("watch.secret")
		saved.secret = issued.Secret
	}
	return saved
}

func specOf(form url.Values) watch.Spec {
	return watch.Spec{
		Name: form.Get("name"), Webhook: form.Get("webhook"), Format: webhookstate.Format(form.Get("format")), Email: form.Get("email"),
		Terms: watchstate.Terms{
			IDs: typedIDs(form["ids"]), Under: typedIDs(form["under"]), UsedBy: typedIDs(form["used_by"]),
			Level: catalog.Level(form.Get("level")), Digest: watchstate.Digest(form.Get("digest")), Language: form.Get("language"),
			Alerts: each(form["alerts"], func(text string) watchstate.Alert { return watchstate.Alert(text) }),
		},
	}
}

// typedIDs reads identifiers, one to a line, as people paste them.
func typedIDs(texts []string) (ids []catalog.ID) {
	for line := range strings.Lines(strings.Join(texts, "\n")) {
		id := catalog.ID(strings.Trim(strings.TrimSpace(line), "/"))
		if id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func idLines(ids []catalog.ID) string {
	return strings.Join(each(ids, func(id catalog.ID) string { return string(id) }), "\n")
}

// coveredBy lists once each all that a watch names.
func coveredBy(spec watch.Spec) []catalog.ID {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(spec.IDs, spec.Under, spec.UsedBy))))
}

var (
	watchLevels = []link{
		{"watch.level_breaking", "breaking"}, {"watch.level_warning", "warning"}, {"watch.level_info", "info"}, {"watch.level_none", "none"},
	}
	watchDigests = []link{{"watch.each_run", "run"}, {"watch.daily", "daily"}, {"watch.weekly", "weekly"}}
	watchFormats = []link{{"watch.json", "json"}, {"watch.text", "text"}}
)

// watchAlerts are those that the visitor may ask for.
func (v *visit) watchAlerts() (alerts []link) {
	if v.grant.Has(access.Operations) {
		alerts = append(alerts, link{"watch.failures", string(watchstate.Failures)})
	}
	if v.grant.Admin {
		alerts = append(alerts, link{"watch.stale", string(watchstate.Stale)}, link{"watch.holds", string(watchstate.Holds)})
	}
	return alerts
}

func (v *visit) languageChoices() []link {
	return each(v.Messages.Languages(), func(l *i18n.Language) link { return link{l.Name(), l.Code()} })
}

func receiverTone(r *watch.Receiver) string {
	return cmp.Or(map[string]string{"active": "good", "stopped": "bad"}[string(r.State)], "warn")
}
