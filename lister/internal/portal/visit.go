package portal

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// pageSize is the length of a list's page.
const pageSize = 50

// A visit is one request for a page: who asks, and as of when.
type visit struct {
	*portal
	w     http.ResponseWriter
	r     *http.Request
	query url.Values
	grant access.Grant
	now   time.Time
	// at is the moment that the catalogue is seen as of. It is zero for the present.
	at time.Time
}

type visitKey struct{}

// here gives templates their visit.
func here(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

func (p *portal) visit(w http.ResponseWriter, r *http.Request) *visit {
	return &visit{portal: p, w: w, r: r, query: r.URL.Query(), grant: access.From(r.Context()), now: p.Store.Now()}
}

// readQuery checks the query and reads the date, which means the end of that day.
func (v *visit) readQuery() (err error) {
	if err := checkText("the query", v.query); err != nil {
		return err
	}
	if day, err := time.ParseInLocation(time.DateOnly, v.query.Get("at"), v.Timezone); err == nil {
		v.at = day.AddDate(0, 0, 1).Add(-tick)
		return nil
	}
	v.at, err = web.OptionalTime("at", v.query.Get("at"))
	return err
}

func (v *visit) past() bool { return !v.at.IsZero() }

// opens reports whether a link to a record is worth showing. The store decides what is seen.
func (v *visit) opens(id catalog.ID) bool {
	switch id.Kind() {
	case "":
		return false
	case catalog.KindServer:
		return v.grant.Covers(access.Operations, id)
	case catalog.KindOrganization:
		return v.grant.Has(access.Catalog)
	}
	return v.grant.Covers(access.Catalog, id) || slices.ContainsFunc(v.grant.Roots[access.Catalog], func(root catalog.ID) bool { return root.Parent() == id })
}

// dayNote warns of a bare date, which the API reads otherwise.
func (v *visit) dayNote() string {
	if v.query.Get("at") != v.date(v.at) {
		return ""
	}
	return ". A date means the end of that day here, and its start in the API"
}

// moment is the time that the page speaks of.
func (v *visit) moment() time.Time {
	if v.past() && v.at.Before(v.now) {
		return v.at
	}
	return v.now
}

// number reads a parameter that pages a list. It is 0 if absent.
func (v *visit) number(name string) (int64, error) {
	if v.query.Get(name) == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(v.query.Get(name), 10, 48)
	if err != nil {
		return 0, web.Bad(name, errors.New("want a whole number"))
	}
	return int64(n), nil
}

// address sets pairs of names and values in a query. An empty value takes the name away.
func address(path string, query url.Values, pairs ...string) string {
	values := url.Values{}
	maps.Copy(values, query)
	for i := 0; i < len(pairs); i += 2 {
		if values.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			values.Del(pairs[i])
		}
	}
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}

// to is the address of another page, as of the same date.
func (v *visit) to(path string, pairs ...string) string {
	return address(path, nil, append([]string{"at", v.query.Get("at")}, pairs...)...)
}

// with is the address of this page with other parameters, from the start of its list.
func (v *visit) with(pairs ...string) string {
	return address(v.r.URL.EscapedPath(), v.query, append([]string{"after", ""}, pairs...)...)
}

// pathOf is the one address of a record's page.
func pathOf(id catalog.ID) string { return "/" + string(id.Kind()) + "s/" + escapeID(id) }

func escapeID(id catalog.ID) string {
	escaped := url.PathEscape(string(id))
	if strings.Contains("/"+string(id), "/.") {
		return escaped // a browser would resolve a part that is "." or ".."
	}
	return strings.ReplaceAll(escaped, "%2F", "/")
}

func feedOf(id catalog.ID) string { return address("/v1/changes.atom", nil, "under", string(id)) }

// cut shortens a list, of which one more than a page was asked for, and gives the next page's address.
func cut[T any](v *visit, items []T, after func(last T) string) (page []T, next string) {
	list := web.PageOf(items, pageSize, after)
	if list.Next != "" {
		next = v.with("after", list.Next)
	}
	return list.Items, next
}

// cutAt gives the page of a whole list that the address asks for by position.
func cutAt[T any](v *visit, items []T) (page []T, next string, err error) {
	first, err := v.number("after")
	page, next = cut(v, items[min(int(first), len(items)):], func(T) string { return strconv.FormatInt(first+pageSize, 10) })
	return page, next, err
}

func afterID(r catalog.Record) string { return string(r.ID) }

// A notice tells how an order went, on the page that follows it.
type notice struct{ tone, text string }

const noticeCookie = "xrcat_notice"

func (v *visit) leaveNotice(n notice) {
	web.SetCookie(v.w, v.r, noticeCookie, n.tone+":"+url.QueryEscape(shorten(n.text, 300)), time.Minute)
}

func (v *visit) takeNotice() (n notice) {
	if cookie, err := v.r.Cookie(noticeCookie); err == nil {
		web.SetCookie(v.w, v.r, noticeCookie, "", -time.Second)
		n.tone, n.text, _ = strings.Cut(cookie.Value, ":")
		n.text, _ = url.QueryUnescape(n.text) // one that we did not write shows nothing
	}
	return n
}

// redirect ends a page without a screen.
func (v *visit) redirect(target string) (screen, error) {
	http.Redirect(v.w, v.r, target, http.StatusSeeOther)
	return screen{}, nil
}
