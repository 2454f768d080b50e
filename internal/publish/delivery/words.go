package delivery

import (
	"cmp"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

// maxCauses is how many causes of one entry are spelled out. Its page has them all.
const maxCauses = 10

// A Passage is a notice in words, for a mail or a chat. All of it is plain text, of one line for each string.
type Passage struct {
	Headline string
	// Causes say what changed or failed. They are in English, as findings and administration are everywhere.
	Causes []string
	Facts  []string
	Link   string
	// Grave is set if a client can fail, now or when a test change arrives.
	Grave bool
}

// Words writes a notice in the letter's language.
func (l Letter) Words(n Notice) Passage {
	p := Passage{Headline: l.headline(n), Link: n.Link, Grave: n.Level == catalog.LevelBreaking}
	t := l.Language
	if n.Kind == webhookstate.Preview {
		p.Facts = append(p.Facts, t.T("notice.seen_in_test", "ID", n.Detail))
	}
	if n.Change != nil {
		l.addCauses(&p, n)
	}
	if n.Failure != nil {
		p.Causes = []string{n.Failure.Cause}
		if n.Failure.Remedy != "" {
			p.Causes = append(p.Causes, n.Failure.Remedy)
		}
		p.Facts = append(p.Facts, t.T("notice.since", "Time", t.Stamp(n.Failure.FirstSeen.In(l.Timezone))))
	}
	if n.Hold != nil {
		stamp := func(at time.Time) string { return t.Stamp(at.In(l.Timezone)) }
		p.Causes = []string{"It would " + n.Hold.Effect() + ".", n.Hold.Outlook(stamp)}
	}
	if n.Change != nil || n.Kind == webhookstate.Sunset {
		p.Facts = append(p.Facts, l.deprecationFacts(n)...)
		p.Facts = append(p.Facts, l.providerFacts(n)...)
	}
	p.Headline = oneLine(p.Headline)
	for _, lines := range [][]string{p.Causes, p.Facts} {
		for i, line := range lines {
			lines[i] = oneLine(line)
		}
	}
	return p
}

// oneLine keeps a member's text from starting a line that could pass for xrcat's own.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (l Letter) headline(n Notice) string {
	subject := cmp.Or(string(n.Subject), l.Language.T("notice.catalogue"))
	return l.Language.T(headlineOf(n), "ID", subject, "Date", day(l.Language, n.Deprecation.Sunset))
}

// The ids of the headlines' messages.
var (
	kindHeadlines = map[webhookstate.Kind]string{
		webhookstate.Preview: "notice.preview", webhookstate.Sunset: "notice.sunset", webhookstate.Held: "notice.held",
		webhookstate.Failing: "notice.failing", webhookstate.Recovered: "notice.recovered",
		webhookstate.Stale: "notice.stale", webhookstate.Fresh: "notice.fresh",
	}
	opHeadlines = map[catalog.Op]string{
		catalog.Created: "notice.created", catalog.Changed: "notice.changed",
		catalog.Removed: "notice.removed", catalog.Restored: "notice.restored",
	}
)

func headlineOf(n Notice) string {
	c := n.Change
	switch {
	case n.Kind != webhookstate.Changed:
		return kindHeadlines[n.Kind]
	case c.Breaking && c.Op != catalog.Removed:
		return "notice.breaking"
	case c.Level == catalog.LevelWarning:
		return "notice.warning"
	case annotation.Deprecates(*c) && !annotation.DeprecationOf(c.Data).IsZero():
		return "notice.deprecated"
	}
	return opHeadlines[c.Op]
}

func (l Letter) addCauses(p *Passage, n Notice) {
	causes := n.Findings.Causes()
	for _, cause := range causes[:min(len(causes), maxCauses)] {
		p.Causes = append(p.Causes, causeText(cause))
	}
	if len(causes) > maxCauses {
		p.Facts = append(p.Facts, l.Language.N("notice.more", len(causes)-maxCauses))
	}
	if len(causes) == 0 && len(n.Change.Fields) > 0 {
		p.Facts = append(p.Facts, l.Language.T("notice.fields", "Fields", strings.Join(n.Change.Fields, ", ")))
	}
}

// causeText puts the operation and the field's whole path before a cause's message.
func causeText(cause verdict.Cause) string {
	place := cause.Place()
	if place == "" {
		return cause.Message
	}
	return place + ": " + cause.Message
}

func (l Letter) deprecationFacts(n Notice) (facts []string) {
	d := n.Deprecation
	if d.Sunset != "" && n.Kind != webhookstate.Sunset {
		facts = append(facts, l.Language.T("notice.sunset_on", "Date", day(l.Language, d.Sunset)))
	}
	if d.Successor != "" {
		facts = append(facts, l.Language.T("notice.successor", "ID", string(d.Successor)))
	}
	return facts
}

func (l Letter) providerFacts(n Notice) (facts []string) {
	if n.Provider != "" {
		facts = append(facts, l.Language.T("notice.provider", "Name", n.Provider))
	}
	if n.Contact != "" {
		return append(facts, l.Language.T("notice.contact", "Contact", n.Contact))
	}
	if n.Level.AtLeast(catalog.LevelWarning) {
		facts = append(facts, l.Language.T("notice.no_contact"))
	}
	return facts
}

// day writes a sunset, which is a day in no zone.
func day(language *i18n.Language, date string) string {
	parsed, _ := time.Parse(time.DateOnly, date) // the annotation's rules have checked it
	return language.Day(parsed)
}
