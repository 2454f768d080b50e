package portal

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/redaction"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const (
	redactionsTab = "/manage/redactions"
	maxReason     = 1000
)

func redactPath(id catalog.ID) string { return redactionsTab + "/" + escapeID(id) }

type redactView struct {
	subject
	// versions are a service's that still have a description, each description once.
	versions []insight.Version
}

func (p *portal) mountRedactions() {
	p.tab("Redactions", redactionsTab, func(ctx context.Context, v *visit) (templ.Component, error) {
		before, err := v.number("after")
		if err != nil {
			return nil, err
		}
		acts, err := p.Store.Redactions(ctx, before, pageSize+1)
		return redactionsPage(cut(v, acts, func(a redaction.Act) string { return strconv.FormatInt(a.Number, 10) })), err
	})
	p.page("GET "+redactionsTab+"/{id...}", web.Admin, func(ctx context.Context, v *visit) (screen, error) {
		r, err := v.redactable(ctx)
		return manageScreen("Redact", redactionsTab, redactPage(r)), err
	})
	p.form(redactionsTab+"/{id...}", web.Admin, func(v *visit) string { return v.r.URL.RequestURI() }, p.redact)
}

// redactable reads the record as of the visit's date, so that the form offers the name or the description of then.
func (v *visit) redactable(ctx context.Context) (r redactView, err error) {
	if err := v.Desk.MayRedact(); err != nil {
		return r, err
	}
	id, err := web.OptionalID("the identifier", v.r.PathValue("id"))
	if err != nil {
		return r, err
	}
	r.subject, err = v.subject(ctx, id)
	if err != nil {
		return r, err
	}
	if r.Kind == catalog.KindService {
		r.versions, err = v.insight.Versions(ctx, id)
		seen := map[catalog.Digest]bool{"": true}
		r.versions = slices.DeleteFunc(r.versions, func(version insight.Version) bool {
			known := seen[version.Description]
			seen[version.Description] = true
			return known
		})
	}
	return r, err
}

// redact asks for the confirmation itself, since a browser may have no JavaScript.
func (p *portal) redact(ctx context.Context, v *visit, form url.Values) (outcome, error) {
	r, err := v.redactable(ctx)
	if err != nil {
		return outcome{}, err
	}
	request := redaction.Request{ID: r.ID, Text: form.Get("text"), Reason: form.Get("reason")}
	if r.Kind == catalog.KindService {
		request = redaction.Request{Description: catalog.Digest(form.Get("description")), Reason: request.Reason}
	}
	switch {
	case !form.Has("confirmed"):
		return outcome{}, fmt.Errorf("%w: confirm that this cannot be undone", redaction.ErrRefused)
	case request.Text == "" && request.Description == "":
		return outcome{}, fmt.Errorf("%w: say what to erase", redaction.ErrRefused)
	case utf8.RuneCountInString(request.Reason) > maxReason:
		return outcome{}, web.Bad("the reason", fmt.Errorf("want at most %d characters", maxReason))
	}
	act, err := p.Desk.Redact(ctx, request)
	result := done(fmt.Sprintf("The %s is erased from %s, history included.", act.Field, count(len(act.Records), "record")))
	if act.Warning != "" {
		result.notice = notice{tone: "warn", text: "It is redacted. " + act.Warning}
	}
	result.next = pathOf(r.ID)
	return result, err
}

// isBlanked reports whether a redaction is why a record has no name or no description.
func isBlanked(r catalog.Record) bool {
	return slices.ContainsFunc(r.Redacted, func(mark catalog.Redaction) bool {
		return mark.Field == redaction.Name && r.Name == "" || mark.Field == redaction.Description && r.Description == ""
	})
}
