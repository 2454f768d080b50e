package portal

import (
	"context"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/search"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// mostNamed is how many records one name can select. A name that fits more is too vague to filter by.
const mostNamed = 20

// A selection is the entries of the log that a page's address asks for.
type selection struct {
	queries.Filter
	// name is the parameter under, if that is a name and not an identifier. named are the records that it fits.
	name  string
	named []catalog.Record
}

// unmatched reports whether the name fits no record, or too many, so that nothing is selected.
func (s selection) unmatched() bool {
	return s.name != "" && (len(s.named) == 0 || len(s.named) > mostNamed)
}

func (v *visit) selection(ctx context.Context) (s selection, err error) {
	kind, err := v.chosen("kind", kindChoices)
	if err != nil {
		return s, err
	}
	level, err := v.level()
	if err != nil {
		return s, err
	}
	under := each(v.query["under"], func(text string) string { return strings.Trim(strings.TrimSpace(text), "/") })
	if len(under) == 1 && under[0] != "" {
		isID, err := v.isIdentifier(ctx, under[0])
		if err != nil {
			return s, err
		}
		if !isID {
			s.name = under[0]
			if s.named, err = v.named(ctx, s.name); err != nil {
				return s, err
			}
			under = each(s.named, func(r catalog.Record) string { return string(r.ID) })
		}
	}
	s.Filter, err = web.Filters{
		Kind: catalog.Kind(kind), IDs: v.query["id"], Under: under, UsedBy: v.query["used_by"], Level: level,
	}.Filter()
	return s, err
}

// level gives the least level that the address asks for. By default, entries that concern nobody are left out.
func (v *visit) level() (catalog.Level, error) {
	switch {
	case v.query.Get("breaking") == "true":
		return catalog.LevelBreaking, nil
	case v.query.Get("level") == "":
		return catalog.LevelInfo, nil
	}
	level, err := catalog.ParseLevel(v.query.Get("level"))
	if err != nil {
		return "", web.Bad("level", err)
	}
	return level, nil
}

// isIdentifier reports whether a text is an identifier, or the beginning of one, that the catalogue has records under.
func (v *visit) isIdentifier(ctx context.Context, text string) (bool, error) {
	id, err := catalog.ParseID(text)
	if err != nil {
		return false, nil //nolint:nilerr // then it is a name
	}
	records, err := v.Store.Records(ctx, queries.Query{Under: id, Removed: true, Limit: 1})
	return len(records) > 0, err
}

// named finds the records that a name fits: those that have exactly that name, code or title, or else those that have it as a part.
// It reads the records and not the search index, because the log also tells of removed ones.
func (v *visit) named(ctx context.Context, name string) ([]catalog.Record, error) {
	const batch = 2000
	sought := search.Fold(name)
	var exact, partial []catalog.Record
	query := queries.Query{Removed: true, Limit: batch}
	for {
		records, err := v.Store.Records(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			names := each([]string{r.Name, codeOf(r.ID), r.Annotations.Title}, search.Fold)
			switch {
			case slices.Contains(names, sought) || strings.HasSuffix(search.Fold(string(r.ID)), "/"+sought):
				exact = append(exact, r)
			case len(partial) <= mostNamed && strings.Contains(strings.Join(names, "\n"), sought):
				partial = append(partial, r)
			}
		}
		if len(records) < batch || len(exact) > mostNamed {
			break
		}
		query.After = records[batch-1].ID
	}
	if len(exact) > 0 {
		return exact[:min(len(exact), mostNamed+1)], nil
	}
	return partial, nil
}
