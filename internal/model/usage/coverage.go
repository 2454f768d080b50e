package usage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
)

// A View says whose calls the counts can show.
type View string

// The views.
const (
	NoView        View = "none"    // nothing has been read
	PublishedView View = "public"  // whatever the open data holds
	CentralView   View = "central" // every call on every server
	OwnerView     View = "owner"   // every call on the asker's own servers, and elsewhere the asker's own calls
	OwnView       View = "own"     // only the asker's own calls
)

// A State says how much of a day's calls are counted.
type State string

// The states of a day.
const (
	Known   State = "known"   // all of them, so no count means no calls
	Partial State = "partial" // some of them, so a count is a lower bound
	Unknown State = "unknown" // none of them
)

// Coverage says what the counts of an answer cover. What it does not cover is unknown, and not zero.
type Coverage struct {
	Source Source     `json:"source" enum:"none,monitoring,opendata"`
	View   View       `json:"view" enum:"none,public,central,owner,own" doc:"Whose calls the source shows"`
	Asker  catalog.ID `json:"asker,omitempty" doc:"The client that asks the Security Servers"`
	From   Day        `json:"from" doc:"The window's first day, in UTC"`
	To     Day        `json:"to" doc:"The window's last day"`
	Until  time.Time  `json:"until,omitzero" doc:"Where the latest reading ended. Today is counted up to here, and is in no list of days"`

	Complete     bool         `json:"complete" doc:"Whether every whole day of the window was read in full, from every server"`
	KnownDays    int          `json:"known_days" doc:"The number of days that were read in full"`
	PartialDays  []Day        `json:"partial_days" doc:"Days whose counts are lower bounds"`
	UnknownDays  []Day        `json:"unknown_days" doc:"Days of which nothing was read"`
	Unread       int          `json:"servers_unread" doc:"The number of servers that lack days which others gave"`
	UnreadNames  []catalog.ID `json:"unread_servers" doc:"Those of them that the caller may see"`
	Limited      bool         `json:"limited,omitempty" doc:"Your agreement shows only some of the calls that were asked for"`
	FailedHidden bool         `json:"failed_unknown,omitempty" doc:"The source does not say which calls failed, so failed is too low"`
	Summary      string       `json:"summary" doc:"The same in a sentence or two"`
}

// Days is the number of whole days in the window.
func (c Coverage) Days() int { return c.KnownDays + len(c.PartialDays) + len(c.UnknownDays) }

// Blank reports whether nothing at all was read of the window, so that an empty answer says nothing.
func (c Coverage) Blank() bool { return c.KnownDays == 0 && len(c.PartialDays) == 0 }

// Knowledge is all that has been read.
type Knowledge struct {
	Reader Reader
	Spans  []Span
	// Servers are the active Security Servers, with their clients.
	Servers []catalog.Record
}

// A Calendar shows which days of one window were read from which source.
type Calendar struct {
	reader Reader
	window Window
	// days is the number of the window's days that have ended.
	days  int
	until time.Time
	// touched marks the days, ended or not, of which anything was read.
	touched   []bool
	published []bool
	servers   []*serverDays
	// hosts holds the servers of each subsystem, and of each member with all its subsystems.
	hosts map[catalog.ID][]*serverDays
}

// serverDays marks the days that were read whole from one server.
type serverDays struct {
	id catalog.ID
	// all needs every record of the day, own those of the present asker, and read any reading at all.
	all, own, read []bool
}

// Calendar lays the knowledge over a window.
func (k Knowledge) Calendar(window Window, today Day) *Calendar {
	c := &Calendar{reader: k.Reader, window: window, hosts: map[catalog.ID][]*serverDays{}}
	c.days = max(int(min(window.To+1, today)-window.From), 0)
	c.touched = make([]bool, window.To-window.From+1)
	spans := map[catalog.ID][]Span{}
	for _, span := range slices.SortedFunc(slices.Values(k.Spans), func(a, b Span) int { return a.From.Compare(b.From) }) {
		spans[span.Server] = append(spans[span.Server], span)
		if span.To.After(c.until) {
			c.until = span.To
		}
		c.mark(c.touched, DayOf(span.From), DayOf(span.To.Add(-time.Second)))
	}
	anySpan := func(Span) bool { return true }
	c.published = c.wholeDays(spans[""], anySpan)
	for _, record := range k.Servers {
		server := &serverDays{
			id:   record.ID,
			all:  c.wholeDays(spans[record.ID], func(s Span) bool { return s.Sight == AllCalls }),
			own:  c.wholeDays(spans[record.ID], func(s Span) bool { return s.Sight == AllCalls || s.Asker == k.Reader.Asker }),
			read: c.wholeDays(spans[record.ID], anySpan),
		}
		c.servers = append(c.servers, server)
		c.host(record.ID.Member().ID(), server)
		for _, client := range record.Clients {
			c.host(client, server)
			c.host(client.Member().ID(), server)
		}
	}
	return c
}

func (c *Calendar) host(client catalog.ID, server *serverDays) {
	if !slices.Contains(c.hosts[client], server) {
		c.hosts[client] = append(c.hosts[client], server)
	}
}

func (c *Calendar) mark(days []bool, first, last Day) {
	for day := max(first, c.window.From); day <= min(last, c.window.To); day++ {
		days[day-c.window.From] = true
	}
}

// wholeDays marks the days that lie within an unbroken row of accepted spans. The spans are sorted by their start.
func (c *Calendar) wholeDays(spans []Span, accept func(Span) bool) []bool {
	days := make([]bool, len(c.touched))
	var from, to time.Time
	for _, span := range spans {
		if !accept(span) {
			continue
		}
		if span.From.After(to) {
			from = span.From
		}
		if span.To.After(to) {
			to = span.To
		}
		c.mark(days, DayOf(from.Add(-time.Second))+1, DayOf(to)-1)
	}
	return days
}

// States gives the state of each day of the window, for the calls that a member, subsystem or service makes or receives.
// Those are known once its own servers are read. With no subject, or one that is on no server, every server must be read.
func (c *Calendar) States(subject catalog.ID) []State {
	if subject.Kind() == catalog.KindService {
		subject = subject.Parent()
	}
	servers := c.hosts[subject]
	if len(servers) == 0 {
		servers = c.servers
	}
	// A member that asks sees its own calls, but not those of its subsystems.
	isAsker := subject == c.reader.Asker && subject.Kind() == catalog.KindSubsystem
	states := make([]State, len(c.touched))
	for i := range states {
		lacking := slices.ContainsFunc(servers, func(s *serverDays) bool { return !s.all[i] && (!isAsker || !s.own[i]) })
		switch {
		case c.published[i] || len(servers) > 0 && !lacking:
			states[i] = Known
		case c.touched[i]:
			states[i] = Partial
		default:
			states[i] = Unknown
		}
	}
	return states
}

// KnownDays counts the days on which all of a subject's calls were read.
func (c *Calendar) KnownDays(subject catalog.ID) (known int) {
	for _, state := range c.States(subject) {
		if state == Known {
			known++
		}
	}
	return known
}

// Coverage describes the counts of a subject, as States takes it. It tells no more than a grant allows.
func (c *Calendar) Coverage(subject catalog.ID, grant access.Grant) Coverage {
	coverage := Coverage{
		Source: cmp.Or(c.reader.Source, NoSource), View: c.view(), Asker: c.reader.Asker, From: c.window.From, To: c.window.To,
		Until: c.until, PartialDays: []Day{}, UnknownDays: []Day{}, UnreadNames: []catalog.ID{}, FailedHidden: c.reader.FailuresHidden,
	}
	for i, state := range c.States(subject)[:c.days] {
		switch state {
		case Known:
			coverage.KnownDays++
		case Partial:
			coverage.PartialDays = append(coverage.PartialDays, c.window.From+Day(i))
		case Unknown:
			coverage.UnknownDays = append(coverage.UnknownDays, c.window.From+Day(i))
		}
	}
	for _, server := range c.unread() {
		coverage.Unread++
		if grant.Covers(access.Operations, server) {
			coverage.UnreadNames = append(coverage.UnreadNames, server)
		}
	}
	coverage.Limited = !grant.Covers(access.Usage, subject)
	coverage.Complete = c.days > 0 && coverage.KnownDays == c.days && coverage.Unread == 0 && !coverage.Limited
	coverage.Summary = coverage.summary()
	return coverage
}

// unread lists the servers that lack a day which another server gave, or that gave no day at all.
func (c *Calendar) unread() (ids []catalog.ID) {
	if c.reader.Source != Monitoring {
		return nil
	}
	given := make([]bool, c.days)
	for i := range given {
		given[i] = slices.ContainsFunc(c.servers, func(s *serverDays) bool { return s.read[i] })
	}
	for _, server := range c.servers {
		lacks := !slices.Contains(server.read, true)
		for i := range given {
			lacks = lacks || given[i] && !server.read[i] && !c.published[i]
		}
		if lacks {
			ids = append(ids, server.id)
		}
	}
	return ids
}

func (c *Calendar) view() View {
	switch {
	case c.until.IsZero():
		return NoView
	case c.reader.Source == OpenData:
		return PublishedView
	}
	owns := slices.ContainsFunc(c.servers, func(s *serverDays) bool { return Owns(c.reader.Asker, s.id) })
	return ViewOf(c.reader.Sight, owns)
}

// Owns reports whether a client is a server's owner. A subsystem of the owner is not.
func Owns(client, server catalog.ID) bool { return server.Member().ID() == client }

// ViewOf gives the view of a client of monitoring, from what it sees on others' servers and whether it owns any.
func ViewOf(sight Sight, owner bool) View {
	switch {
	case sight == AllCalls:
		return CentralView
	case owner:
		return OwnerView
	}
	return OwnView
}

// Describe says in words what a view shows.
func (v View) Describe(asker catalog.ID) string {
	switch v {
	case PublishedView:
		return "the published open data"
	case CentralView:
		return fmt.Sprintf("every call, as %s is the central monitoring client", asker)
	case OwnerView:
		return fmt.Sprintf("every call on the servers that %s owns, and elsewhere only its own calls", asker)
	case OwnView:
		return fmt.Sprintf("only the calls that %s makes or receives", asker)
	}
	return "nothing"
}

func (c Coverage) summary() string {
	if c.View == NoView {
		return "No usage has been read, so who calls what is unknown."
	}
	text := fmt.Sprintf("The counts show %s. Of the %d whole days from %s, %d are known, %d partly known and %d unknown.",
		c.View.Describe(c.Asker), c.Days(), c.From, c.KnownDays, len(c.PartialDays), len(c.UnknownDays))
	if c.Unread > 0 {
		text += fmt.Sprintf(" %d of the Security Servers could not be read in full.", c.Unread)
	}
	if c.Limited {
		text += " You are shown only the calls that your agreement covers."
	}
	if c.FailedHidden {
		text += " The source does not say which calls failed."
	}
	return text
}
