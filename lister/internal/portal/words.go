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

// number, count, label and duration write English, for the administrator's pages. Public pages use the visit's language.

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
