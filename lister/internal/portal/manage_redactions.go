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
	"github.com/xrcat/xrcat/internal/service/manage"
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
	typed    url.Values
	problem  string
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
	p.page("POST "+redactionsTab+"/{id...}", web.Admin, p.redact)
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
	if r.subject, err = v.subject(ctx, id); err != nil {
		return r, err
	}
	r.typed = url.Values{"text": {r.Name}, "description": {string(r.Description)}}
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

func (p *portal) redact(ctx context.Context, v *visit) (screen, error) {
	r, err := v.redactable(ctx)
	if err != nil {
		return screen{}, err
	}
	if r.typed, err = v.form(); err != nil {
		return screen{}, err
	}
	act, err := r.carryOut(ctx, v)
	if err != nil {
		r.problem = p.refusal(ctx, err)
		return p.refusedScreen(ctx, redactionsTab, redactPage(r), err), nil
	}
	if act.Warning != "" {
		v.leaveNotice(notice{"warn", "It is redacted. " + act.Warning})
	} else {
		v.leaveNotice(notice{"good", fmt.Sprintf("The %s is erased from %s, history included.", act.Field, count(len(act.Records), "record"))})
	}
	return v.redirect(pathOf(r.ID))
}

// carryOut asks for the confirmation itself, since a browser may have no JavaScript.
func (r redactView) carryOut(ctx context.Context, v *visit) (act redaction.Act, err error) {
	request := redaction.Request{ID: r.ID, Text: r.typed.Get("text"), Reason: r.typed.Get("reason")}
	if r.Kind == catalog.KindService {
		request = redaction.Request{Description: catalog.Digest(r.typed.Get("description")), Reason: request.Reason}
	}
	switch {
	case !r.typed.Has("confirmed"):
		return act, fmt.Errorf("%w: nothing was redacted: confirm that this cannot be undone", manage.ErrRefused)
	case request.Text == "" && request.Description == "":
		return act, fmt.Errorf("%w: nothing was redacted: say what to erase", manage.ErrRefused)
	case utf8.RuneCountInString(request.Reason) > maxReason:
		return act, web.Bad("the reason", fmt.Errorf("want at most %d characters", maxReason))
	}
	return v.Desk.Redact(ctx, request)
}

// isBlanked reports whether a redaction is why a record has no name or no description.
func isBlanked(r catalog.Record) bool {
	return slices.ContainsFunc(r.Redacted, func(mark catalog.Redaction) bool {
		return mark.Field == redaction.Name && r.Name == "" || mark.Field == redaction.Description && r.Description == ""
	})
}
