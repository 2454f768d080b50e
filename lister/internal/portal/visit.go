package portal

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// A visit is one request for a page: who asks, in which language, and as of when.
type visit struct {
	*portal
	*i18n.Language
	w     http.ResponseWriter
	r     *http.Request
	query url.Values
	grant access.Grant
	now   time.Time
	// at is the moment that the catalogue is seen as of. It is zero for the present.
	at time.Time
	// englishOnly is true on the administrator's pages, which are not translated.
	englishOnly bool
	// anchored is true once the page has marked the field to scroll to.
	anchored bool
}

type visitKey struct{}

// here gives templates their visit.
func here(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

func (p *portal) visit(w http.ResponseWriter, r *http.Request) *visit {
	v := &visit{
		portal: p, Language: p.languageOf(r), w: w, r: r, query: r.URL.Query(), grant: access.From(r.Context()), now: p.Store.Now(),
	}
	v.at, _ = parseMoment(v.query.Get("at"), v.Timezone) // a page of an error keeps a good date too; readQuery refuses a bad one
	return v
}

// readQuery refuses a query that is not text, or whose date cannot be read.
func (v *visit) readQuery() error {
	_, dateErr := parseMoment(v.query.Get("at"), v.Timezone)
	return cmp.Or(checkText("the query", v.query), dateErr)
}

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
	isChild := func(root catalog.ID) bool { return root.Parent() == id }
	return v.grant.Covers(access.Catalog, id) || slices.ContainsFunc(v.grant.Roots[access.Catalog], isChild)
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

// redirect ends a page without a screen.
func (v *visit) redirect(target string) (screen, error) {
	http.Redirect(v.w, v.r, target, http.StatusSeeOther)
	return screen{}, nil
}
