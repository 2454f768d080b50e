package portal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/redaction"
	"github.com/xrcat/xrcat/lister/internal/web"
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

func (p *portal) changes(ctx context.Context, v *visit) (screen, error) {
	kind, err := v.chosen("kind", kindChoices)
	if err != nil {
		return screen{}, err
	}
	filter, err := web.Filters{
		Kind: catalog.Kind(kind), IDs: v.query["id"], Under: each(v.query["under"], strings.TrimSpace), Breaking: v.query.Get("breaking") == "true",
	}.Filter()
	if err != nil {
		return screen{}, err
	}
	before, err := v.number("after")
	if err != nil {
		return screen{}, err
	}
	l, err := v.log(ctx, before, filter, pageSize+1)
	var next string
	l.changes, next = cut(v, l.changes, func(c catalog.Change) string { return strconv.FormatInt(c.Seq, 10) })
	feed := address("/v1/changes.atom", web.FilterQuery(filter))
	return screen{title: "Changes", section: "/changes", dated: true, feed: feed, body: changesPage(l, next, feed)}, err
}

func changePath(c catalog.Change) string { return entryPath(c.Seq) }
func entryPath(seq int64) string         { return "/changes/" + strconv.FormatInt(seq, 10) }

func changeTone(c catalog.Change) string {
	if c.Breaking {
		return "bad"
	}
	return toneOf(c.Op)
}

func summary(c catalog.Change) string {
	if c.Op == catalog.Changed && slices.Contains(c.Fields, redaction.Field) {
		return "Redacted"
	}
	if c.Op == catalog.Changed && len(c.Fields) > 0 {
		return label(strings.ReplaceAll(strings.Join(c.Fields, ", "), "annotations.", "")) + " changed"
	}
	return label(c.Kind) + " " + strings.Replace(string(c.Op), "created", "added", 1)
}

type changeView struct {
	catalog.Change
	member   string
	findings contract.Findings
	// record is the difference in the record, and text that in its description.
	record, text diff
	before       catalog.Record
}

// mostFindings are shown of one entry.
const mostFindings = 200

func (p *portal) change(ctx context.Context, v *visit) (screen, error) {
	seq, err := strconv.ParseInt(v.r.PathValue("seq"), 10, 64)
	if err != nil {
		return screen{}, web.Bad("the entry", errors.New("want its number in the log"))
	}
	var c changeView
	if c.Change, c.before, err = p.Store.Change(ctx, seq); err != nil {
		return screen{}, err
	}
	if c.findings, err = p.insight.Explain(ctx, c.Change); err != nil {
		return screen{}, err
	}
	names, err := v.memberNames(ctx, []catalog.ID{c.ID})
	if err != nil {
		return screen{}, err
	}
	c.member, c.record = names[c.ID], compare(outline(c.before), outline(c.Data))
	if was, is := c.before.Description, c.Data.Description; was != is && was != "" && is != "" && v.grant.Covers(access.Descriptions, c.ID) {
		old, oldErr := p.Store.Description(ctx, was)
		changed, changedErr := p.Store.Description(ctx, is)
		if err := cmp.Or(oldErr, changedErr); err == nil {
			c.text = compare(readable(old.Body), readable(changed.Body))
		} else if !errors.Is(err, errkind.ErrNotFound) { // a redacted one leaves nothing to compare
			return screen{}, err
		}
	}
	return screen{title: nameOf(c.Data) + ": " + summary(c.Change), section: "/changes", feed: feedOf(c.ID), body: changePage(c)}, nil
}

// firstBreak says why an entry breaks clients.
func firstBreak(findings contract.Findings) string {
	if !findings.Breaking() {
		return ""
	}
	f := findings[slices.IndexFunc(findings, func(f contract.Finding) bool { return f.Level == contract.Breaking })]
	return sentence(f.Message)
}
