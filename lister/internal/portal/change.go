package portal

import (
	"context"
	"errors"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/grading"
	"github.com/xrcat/xrcat/internal/analysis/textdiff"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/lister/internal/web"
)

type changeView struct {
	catalog.Change
	member   string
	findings verdict.Findings
	// record is the difference in the record, and text that in its description and imports.
	record, text textdiff.Diff
	before       catalog.Record
	impact       *impactView
}

// showsText reports whether the page has a section about the description's text.
func (c changeView) showsText() bool { return len(c.text.Hunks) > 0 || c.text.TooLarge }

func (p *portal) change(ctx context.Context, v *visit) (screen, error) {
	seq, err := strconv.ParseInt(v.r.PathValue("seq"), 10, 64)
	if err != nil {
		return screen{}, web.Bad("the entry", errors.New("want its number in the log"))
	}
	var c changeView
	c.Change, c.before, err = p.Store.Change(ctx, seq)
	if err != nil {
		return screen{}, err
	}
	c.findings, err = p.insight.Explain(ctx, c.Change)
	if err != nil {
		return screen{}, err
	}
	c.impact, err = v.impactOf(ctx, c.Change, c.findings)
	if err != nil {
		return screen{}, err
	}
	names, err := v.memberNames(ctx, []catalog.ID{c.ID})
	if err != nil {
		return screen{}, err
	}
	c.member = names[c.ID]
	if grading.NeedsComparison(c.before.Service, c.Data.Service) && v.grant.Covers(access.Descriptions, c.ID) {
		c.text, err = p.insight.TextDifference(ctx, c.before.Service, c.Data.Service)
		if err != nil && !errors.Is(err, errkind.ErrNotFound) { // a redacted one leaves nothing to compare
			return screen{}, err
		}
	}
	old := c.before
	if c.showsText() { // the digests would only repeat that the text changed
		old.Description, old.Imports = c.Data.Description, c.Data.Imports
	}
	c.record = textdiff.Compare(outline(old), outline(c.Data))
	return screen{
		title: nameOf(c.Data) + ": " + v.summary(c.Change), section: "/changes", feed: feedOf(historyOf(c.ID)), body: changePage(c),
		dated: v.past() && !c.Time.After(v.at), // an entry from after the chosen date belongs to the present
	}, nil
}

// firstBreak says why an entry breaks clients.
func firstBreak(findings verdict.Findings) string {
	if !findings.Breaking() {
		return ""
	}
	return findings[0].Message
}
