package portal

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// An editor is the form for a record's annotations. It sends back the version of its sheet.
type editor struct {
	annotation.Sheet
	// typed is what the fields hold.
	typed   url.Values
	refusal annotation.Refusal
}

func editorOf(sheet annotation.Sheet) *editor {
	return &editor{Sheet: sheet, typed: url.Values{
		"title": {sheet.Title}, "notes": {sheet.Notes}, "contact": {sheet.Contact},
		"tags": {strings.Join(sheet.Tags, ", ")}, "lifecycle": {sheet.Lifecycle},
		"sunset": {sheet.Sunset}, "successor": {string(sheet.Successor)},
	}}
}

// editor is nil for a visitor who cannot annotate the record.
func (v *visit) editor(ctx context.Context, id catalog.ID) (*editor, error) {
	if v.past() || !annotation.Takes(id.Kind()) || !v.grant.Covers(access.Annotate, id) {
		return nil, nil //nolint:nilnil // having no form is no error
	}
	sheet, err := v.Store.Annotations(ctx, id)
	return editorOf(sheet), err
}

func lifecycleChoices(ctx context.Context) []link {
	states := each(annotation.States, func(state string) link { return link{word(ctx, "state", state), state} })
	return append([]link{{tr(ctx, "annotation.unstated"), ""}}, states...)
}

func (p *portal) annotate(ctx context.Context, v *visit) (screen, error) {
	id, err := web.OptionalID("the identifier", v.r.PathValue("id"))
	if err != nil {
		return screen{}, err
	}
	form, err := v.form()
	if err != nil {
		return screen{}, err
	}
	_, err = p.Desk.Annotate(ctx, id, annotation.Edit{
		Title: new(form.Get("title")), Notes: new(form.Get("notes")), Contact: new(form.Get("contact")),
		Tags: new(strings.Split(form.Get("tags"), ",")), Lifecycle: new(form.Get("lifecycle")),
		Sunset: new(form.Get("sunset")), Successor: new(form.Get("successor")),
		IfMatch: cmp.Or(form.Get("version"), "none"), // a form without one has seen nothing
	})
	refusal, refused := errors.AsType[annotation.Refusal](err)
	status, problem := http.StatusConflict, ""
	switch {
	case err == nil:
		return v.redirectWith(done(v.T("annotation.saved")).notice, v.to(pathOf(id)))
	case errors.Is(err, annotation.ErrStale):
		problem = v.T("annotation.stale")
	case errors.Is(err, annotation.ErrRemoved):
		problem = sentence(err.Error())
	case refused:
		status, problem = http.StatusUnprocessableEntity, sentence(refusal.Error())
	default:
		return screen{}, err
	}
	sheet, err := p.Store.Annotations(ctx, id)
	// Whatever the refusal was, the form gets a newer version only beside that version's text.
	moved := annotation.ETag(sheet.Annotations) != form.Get("version")
	return screen{title: v.T("annotation.not_saved"), status: status, body: refusedEdit(editor{sheet, form, refusal}, problem, moved)}, err
}
