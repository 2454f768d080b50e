package portal

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Every form that changes something is mounted by portal.form. One that succeeds ends in a
// redirect, so that reloading repeats nothing. One that is refused shows its page again with the
// reason, and refill puts back what was typed, so no template has to.

// An outcome is how a form succeeded.
type outcome struct {
	notice
	// next is the page to go on to. By default it is the form's own.
	next string
}

// done is the usual outcome.
func done(text string) outcome { return outcome{notice: notice{tone: "good", text: text}} }

// A refusedForm is in the context of the page that shows it again.
type refusedForm struct {
	// action is where the form was sent, and home is the page that it is on.
	action, home string
	typed        url.Values
	status       int
	reason       string
}

type refusedKey struct{}

// A formHandler carries out what was typed.
type formHandler func(ctx context.Context, v *visit, form url.Values) (outcome, error)

// form mounts a form. home gives the address of the page that it is on.
func (p *portal) form(path string, rule web.Rule, home func(*visit) string, carryOut formHandler) {
	p.page("POST "+path, rule, func(ctx context.Context, v *visit) (screen, error) {
		typed, err := v.form()
		if err != nil {
			return screen{}, err
		}
		result, err := carryOut(ctx, v, typed)
		if err == nil {
			return v.redirectWith(result.notice, cmp.Or(result.next, home(v)))
		}
		problem := p.Problem(ctx, err)
		reason := sentence(strings.TrimPrefix(problem.Error(), manage.ErrRefused.Error()+": "))
		ctx = context.WithValue(ctx, refusedKey{}, refusedForm{v.r.URL.Path, home(v), typed, problem.GetStatus(), reason})
		p.Forward(v.w, v.r.WithContext(ctx), http.MethodGet, home(v), "")
		return screen{}, nil
	})
}

// on is the home of a form whose page has a fixed address.
func on(path string) func(*visit) string { return func(*visit) string { return path } }

// order is form for the administrator's usual case: the form leads back to its page, which says what was done.
func (p *portal) order(path, home string, carryOut func(context.Context, url.Values) (done string, err error)) {
	p.form(path, web.Admin, on(home), func(ctx context.Context, _ *visit, form url.Values) (outcome, error) {
		text, err := carryOut(ctx, form)
		return done(text), err
	})
}

// form reads what was posted, without the space that pasting leaves around a value.
func (v *visit) form() (url.Values, error) {
	if err := v.r.ParseForm(); err != nil {
		return nil, web.Bad("the form", err)
	}
	for _, values := range v.r.PostForm {
		for i, value := range values {
			values[i] = strings.TrimSpace(value)
		}
	}
	return v.r.PostForm, checkText("the form", v.r.PostForm)
}

// checkText refuses what a database could not take as text.
func checkText(what string, values url.Values) error {
	for name, given := range values {
		text := name + " " + strings.Join(given, " ")
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return web.Bad(what, errors.New("want text in UTF-8"))
		}
	}
	return nil
}
