package portal

import (
	"cmp"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/xrcat/xrcat/catalog"
)

// A link is an entry of a navigation.
type link struct{ text, href string }

func number(n int) string { return humanize.Comma(int64(n)) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// label makes words of a code such as in_liquidation.
func label[T ~string](code T) string {
	return capital(strings.NewReplacer("_", " ", "organization", "organisation").Replace(string(code)))
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func sentence(text string) string {
	if text == "" || strings.HasSuffix(text, ".") {
		return capital(text)
	}
	return capital(text) + "."
}

func shorten(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most]) + "…"
}

func joined(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

func (v *visit) day(t time.Time) string   { return t.In(v.Timezone).Format("2 Jan 2006") }
func (v *visit) date(t time.Time) string  { return t.In(v.Timezone).Format(time.DateOnly) }
func (v *visit) clock(t time.Time) string { return t.In(v.Timezone).Format("15:04") }
func (v *visit) stamp(t time.Time) string { return t.In(v.Timezone).Format("2 Jan 2006, 15:04 MST") }

// ago is relative for the last week, where that is easier to read than a date.
func (v *visit) ago(t time.Time) string {
	switch age := v.now.Sub(t); {
	case v.past() || age.Abs() >= 7*24*time.Hour:
		return v.day(t)
	case age.Abs() < time.Second:
		return "just now"
	}
	return humanize.RelTime(t, v.now, "ago", "from now")
}

func duration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

// codeOf is the last part of an identifier, as its owner wrote it.
func codeOf(id catalog.ID) string {
	switch id.Kind() {
	case catalog.KindServer:
		return id.Server().Code
	case catalog.KindOrganization:
		return id.Organization().Key
	}
	s := id.Service()
	return cmp.Or(joined(":", s.Code, s.Version), s.Subsystem.Code, s.Subsystem.Member.Code, string(id))
}

func nameOf(r catalog.Record) string { return cmp.Or(r.Name, codeOf(r.ID)) }

func typeName(t catalog.ServiceType) string {
	return cmp.Or(map[catalog.ServiceType]string{catalog.OpenAPI: "OpenAPI", catalog.Unknown: "Unknown"}[t], string(t))
}

// isWeb reports whether a registry's text may be a link.
func isWeb(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// toneOf colours a state: good, warn, bad, info, or none.
func toneOf[T ~string](state T) string {
	switch strings.ToLower(string(state)) {
	case "ok", "created", "restored", "active", "new", "post":
		return "good"
	case "partial", "warning", "failing", "interrupted", "in_liquidation", "deprecated", "shadow", "put", "patch":
		return "warn"
	case "failed", "breaking", "unreachable", "bankrupt", "ceased", "delete", "stopped":
		return "bad"
	case "running", "changed", "get":
		return "info"
	}
	return "plain"
}

// tick is the precision of stored times.
const tick = time.Microsecond

// instant writes a time exactly, for an address or a machine.
func instant(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
