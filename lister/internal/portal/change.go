package portal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/lister/internal/web"
)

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
	return screen{
		title: nameOf(c.Data) + ": " + v.summary(c.Change), section: "/changes", feed: feedOf(historyOf(c.ID)), body: changePage(c),
		dated: v.past() && !c.Time.After(v.at), // an entry from after the chosen date belongs to the present
	}, nil
}

// firstBreak says why an entry breaks clients.
func firstBreak(findings contract.Findings) string {
	if !findings.Breaking() {
		return ""
	}
	f := findings[slices.IndexFunc(findings, func(f contract.Finding) bool { return f.Level == contract.Breaking })]
	return sentence(f.Message)
}
