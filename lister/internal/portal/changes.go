package portal

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

// A log is entries, newest first.
type log struct {
	changes []catalog.Change
	// names are those of the entries' members.
	names map[catalog.ID]string
}

// log reads entries from before a seq or, with 0, from the visit's moment.
func (v *visit) log(ctx context.Context, before int64, filter queries.Filter, limit int) (l log, err error) {
	if before == 0 && v.past() {
		cursor, err := v.Store.Since(ctx, instant(v.moment().Add(tick)))
		if err != nil {
			return l, err
		}
		before = cursor.Seq + 1
	}
	if l.changes, err = v.Store.Latest(ctx, before, filter, limit); err != nil {
		return l, err
	}
	l.names, err = v.memberNames(ctx, each(l.changes, func(c catalog.Change) catalog.ID { return c.ID }))
	return l, err
}

var levelChoices = []link{
	{"changes.every_entry", "none"}, {"changes.any_effect", "info"}, {"changes.warning_or_breaking", "warning"}, {"state.breaking", "breaking"},
}

type changesView struct {
	selection
	log
	titles map[catalog.ID]string
	next   string
	// affected counts, by seq, the consumers that each breaking entry hurts.
	affected map[int64]int
}

func (p *portal) changes(ctx context.Context, v *visit) (screen, error) {
	var view changesView
	before, err := v.number("after")
	if err != nil {
		return screen{}, err
	}
	if view.selection, err = v.selection(ctx); err != nil {
		return screen{}, err
	}
	shown := screen{title: v.T("changes.title"), section: "/changes", dated: true}
	if !view.unmatched() {
		filter, err := v.Watched(ctx, v.query.Get("watch"), view.Filter)
		if err != nil {
			return screen{}, err
		}
		if view.log, err = v.log(ctx, before, filter, pageSize+1); err != nil {
			return screen{}, err
		}
		view.changes, view.next = cut(v, view.changes, func(c catalog.Change) string { return strconv.FormatInt(c.Seq, 10) })
		view.affected, err = v.countAffected(ctx, view.changes)
		if err != nil {
			return screen{}, err
		}
		view.titles, err = v.titles(ctx, each(view.changes, func(c catalog.Change) catalog.Record { return c.Data }))
		if err != nil {
			return screen{}, err
		}
		shown.feed = feedOf(view.Filter)
	}
	shown.body = changesPage(view)
	return shown, err
}

func changeTone(c catalog.Change) string {
	if c.Breaking {
		return "bad"
	}
	return toneOf(c.Op)
}

// summary says in a few words what an entry did.
func (v *visit) summary(c catalog.Change) string {
	if c.Op != catalog.Changed || len(c.Fields) == 0 {
		return v.Word("entry", string(c.Kind)+"_"+string(c.Op))
	}
	if slices.Contains(c.Fields, redaction.Field) {
		return v.T("state.redacted")
	}
	return capital(v.T("changes.fields", "Fields", strings.Join(each(c.Fields, v.partName), ", ")))
}

// partName names a part of a record, as an entry's Fields have it.
func (v *visit) partName(field string) string {
	return v.Word("part", strings.TrimPrefix(field, "annotations."))
}
