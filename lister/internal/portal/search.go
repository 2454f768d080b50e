package portal

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/search"
)

const hitsShown = 20

type searchView struct {
	text  string
	total int
	hits  []hitView
	next  string
}

type hitView struct {
	search.Hit
	href, title, member string
	// name is the record's name, with the match in it marked. others are the rest of the matches.
	name   []search.Piece
	others []matchView
}

type matchView struct {
	search.Match
	// path leads to the field whose name or documentation matched.
	path []string
}

func (p *portal) search(ctx context.Context, v *visit) (screen, error) {
	kind, kindErr := v.chosen("kind", kindChoices)
	serviceType, typeErr := v.chosen("type", typeChoices)
	under, underErr := typedID("under", v.query.Get("under"))
	offset, offsetErr := v.number("after")
	if err := cmp.Or(kindErr, typeErr, underErr, offsetErr); err != nil {
		return screen{}, err
	}
	text := strings.TrimSpace(v.query.Get("q"))
	result, err := p.Store.Search(ctx, search.Query{
		Text: text, Kind: catalog.Kind(kind), Type: catalog.ServiceType(serviceType), Under: under, Offset: int(offset), Limit: hitsShown,
	})
	if err != nil {
		return screen{}, err
	}
	s := searchView{text: text, total: result.Total}
	end := int(offset) + hitsShown
	if end < result.Total {
		s.next = v.nextPage(strconv.Itoa(end))
	}
	s.hits, err = v.viewHits(ctx, result.Hits)
	return screen{title: joined(" · ", shorten(text, 60), v.T("search.title")), section: "/search", body: searchPage(s)}, err
}

func (v *visit) viewHits(ctx context.Context, hits []search.Hit) ([]hitView, error) {
	records := each(hits, func(h search.Hit) catalog.Record { return h.Record })
	members, err := v.memberNames(ctx, each(records, idOf))
	if err != nil {
		return nil, err
	}
	described, err := v.contractsOf(ctx, records)
	return each(hits, func(h search.Hit) hitView {
		view := viewMatches(h, described[h.ID])
		view.href = v.hitAddress(view)
		view.title = v.titleOf(h.Record, described[h.ID])
		view.member = members[h.ID]
		return view
	}), err
}

// viewMatches parts the match in a hit's name, which its heading marks, from the others.
func viewMatches(h search.Hit, c *contract.Contract) hitView {
	name := nameOf(h.Record)
	view := hitView{Hit: h, name: []search.Piece{{Text: name}}}
	for _, m := range h.Matches {
		version, isName := strings.CutPrefix(name, m.Text)
		if isName && (version == "" || version[0] == ':') {
			view.name = append(m.Pieces(), search.Piece{Text: version})
		} else {
			view.others = append(view.others, matchView{m, matchedPath(h, m, c)})
		}
	}
	return view
}

// matchedPath finds the field that a match lies in. It is nil for a match elsewhere.
func matchedPath(h search.Hit, m search.Match, c *contract.Contract) []string {
	if c == nil || len(m.Operations) == 0 || m.Where != search.InField && m.Where != search.InDocumentation {
		return nil
	}
	id := h.ID.Service()
	if h.Type != catalog.SOAP {
		id.Code = m.Operations[0]
	}
	operation, found := c.Operation(id.Code, id.Version)
	if !found {
		return nil
	}
	messages := c.Messages(operation)
	return pathTo(ownFields(slices.Concat(messages.Input, messages.Output)), func(f contract.Field) bool {
		if m.Where == search.InField {
			return f.Name == m.Text
		}
		return strings.Contains(f.Documentation, strings.Trim(m.Text, "…"))
	})
}

// hitAddress opens a service at the field that matched, or else a REST service at the operation.
func (v *visit) hitAddress(h hitView) string {
	operationOf := func(m search.Match) string {
		if h.Type == catalog.SOAP || len(m.Operations) == 0 {
			return ""
		}
		return m.Operations[0]
	}
	for _, m := range h.others {
		if m.path != nil {
			return v.to(pathOf(h.ID), "operation", operationOf(m.Match), "field", m.path[len(m.path)-1]) + "#found"
		}
	}
	for _, m := range h.Matches {
		if operationOf(m) != "" {
			return v.to(pathOf(h.ID), "operation", operationOf(m))
		}
	}
	return v.to(pathOf(h.ID))
}
