package portal

import (
	"context"
	"net/http"
	"time"

	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const (
	languageCookie = "xrcat_language"
	languageLife   = 365 * 24 * time.Hour
)

// languageOf picks a page's language: by the address, by an earlier use of the switch, by the browser's settings,
// or else by the operator's.
func (p *portal) languageOf(r *http.Request) *i18n.Language {
	remembered := ""
	if cookie, err := r.Cookie(languageCookie); err == nil {
		remembered = cookie.Value
	}
	return p.Messages.Match(r.URL.Query().Get("lang"), remembered, r.Header.Get("Accept-Language"), p.look.Language)
}

// choseLanguage reports whether the address names a language that there is.
func (v *visit) choseLanguage() bool {
	wish := v.query.Get("lang")
	return wish != "" && v.Messages.Find(wish) != nil
}

// rememberLanguage makes a choice last to the next visit.
func (v *visit) rememberLanguage() {
	if v.choseLanguage() {
		web.SetCookie(v.w, v.r, languageCookie, v.languageOf(v.r).Code(), languageLife)
	}
}

// tr gives a template a message in the visitor's language. The pairs are the names and values of its placeholders.
func tr(ctx context.Context, id string, pairs ...string) string { return here(ctx).T(id, pairs...) }

// trn is tr for a message that counts something.
func trn(ctx context.Context, id string, n int) string { return here(ctx).N(id, n) }

// word is the message that a topic has for a code, such as a record's kind.
func word[T ~string](ctx context.Context, topic string, code T) string {
	return here(ctx).Word(topic, string(code))
}

// translated gives a filter's options with each text, which is a message's id, in the visitor's language.
func translated(ctx context.Context, options []link) []link {
	return each(options, func(o link) link { return link{tr(ctx, o.text), o.href} })
}

func (v *visit) day(t time.Time) string   { return v.Day(t.In(v.Timezone)) }
func (v *visit) clock(t time.Time) string { return v.Clock(t.In(v.Timezone)) }
func (v *visit) stamp(t time.Time) string { return v.Stamp(t.In(v.Timezone)) }

// date writes a day for an address or a form.
func (v *visit) date(t time.Time) string { return t.In(v.Timezone).Format(time.DateOnly) }

// ago is relative for the last week, where that is easier to read than a date.
func (v *visit) ago(t time.Time) string {
	age := v.now.Sub(t)
	if v.past() || age.Abs() >= 7*24*time.Hour {
		return v.day(t)
	}
	return v.Ago(age)
}
