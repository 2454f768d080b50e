package portal

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// The administration is a row of tabs. Each is a manage_ file, whose mount method Mount calls.

// tab adds a page to the administration.
func (p *portal) tab(title, path string, show func(context.Context, *visit) (templ.Component, error)) {
	p.tabs = append(p.tabs, link{title, path})
	p.page("GET "+path, web.Admin, func(ctx context.Context, v *visit) (screen, error) {
		body, err := show(ctx, v)
		return manageScreen(title, path, body), err
	})
}

func manageScreen(title, tab string, body templ.Component) screen {
	return screen{title: title + " · Manage", section: "/manage", body: managePage(tab, body)}
}

// order mounts an administrator's form. The page at back then says what was done, or why not.
func (p *portal) order(path, back string, carryOut func(context.Context, url.Values) (done string, err error)) {
	p.page("POST "+path, web.Admin, func(ctx context.Context, v *visit) (screen, error) {
		form, err := v.form()
		var done string
		if err == nil {
			done, err = carryOut(ctx, form)
		}
		if err != nil {
			v.leaveNotice(notice{"bad", p.refusal(ctx, err)})
		} else {
			v.leaveNotice(notice{"good", done})
		}
		return v.redirect(back)
	})
}

func (p *portal) refusal(ctx context.Context, err error) string {
	return sentence(strings.TrimPrefix(p.Problem(ctx, err).Error(), manage.ErrRefused.Error()+": "))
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
		if text := name + " " + strings.Join(given, " "); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return web.Bad(what, errors.New("want text in UTF-8"))
		}
	}
	return nil
}
