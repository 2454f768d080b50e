package portal

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/search"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const hitsShown = 20

var searchKinds = slices.DeleteFunc(slices.Clone(kindChoices), func(l link) bool { return l.href == string(catalog.KindServer) })

type searchView struct {
	search.Result
	text  string
	names map[catalog.ID]string
	next  string
}

func (p *portal) search(ctx context.Context, v *visit) (screen, error) {
	kind, kindErr := v.chosen("kind", searchKinds)
	serviceType, typeErr := v.chosen("type", typeChoices)
	under, underErr := web.OptionalID("under", v.query.Get("under"))
	offset, offsetErr := v.number("after")
	err := cmp.Or(kindErr, typeErr, underErr, offsetErr)
	if err != nil {
		return screen{}, err
	}
	s := searchView{text: strings.TrimSpace(v.query.Get("q"))}
	s.Result, err = p.Store.Search(ctx, search.Query{
		Text: s.text, Kind: catalog.Kind(kind), Type: catalog.ServiceType(serviceType), Under: under, Offset: int(offset), Limit: hitsShown,
	})
	if err != nil {
		return screen{}, err
	}
	if end := int(offset) + hitsShown; end < s.Total {
		s.next = v.with("after", strconv.Itoa(end))
	}
	s.names, err = v.memberNames(ctx, each(s.Hits, func(h search.Hit) catalog.ID { return h.ID }))
	return screen{title: joined(" · ", shorten(s.text, 60), "Search"), section: "/search", body: searchPage(s)}, err
}

// hitPath opens a REST service at the operation that matched.
func hitPath(h search.Hit) string {
	for _, m := range h.Matches {
		if h.Type == catalog.OpenAPI && len(m.Operations) > 0 {
			return address(pathOf(h.ID), nil, "operation", m.Operations[0])
		}
	}
	return pathOf(h.ID)
}

// splitMatches parts the match in a hit's name, which its heading marks, from the others.
func splitMatches(h search.Hit) (name []search.Piece, others []search.Match) {
	text := nameOf(h.Record)
	name = []search.Piece{{Text: text}}
	for _, m := range h.Matches {
		if version, ok := strings.CutPrefix(text, m.Text); ok && (version == "" || version[0] == ':') {
			name = append(m.Pieces(), search.Piece{Text: version})
		} else {
			others = append(others, m)
		}
	}
	return name, others
}
