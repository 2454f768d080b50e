// Package watchstate holds a watch as the database keeps it, and the rules for what concerns one.
package watchstate

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

// A Watch is one client's standing request to be told of changes.
type Watch struct {
	ID, Owner, Name string
	Created         time.Time
	// FeedKey lets a feed reader in without a header.
	FeedKey string
	Terms
	// Webhook and Mail are its receivers. Either may be nil.
	Webhook, Mail *webhookstate.Hook
}

// Terms say what a watch covers and how it tells. Their JSON is part of the database's format.
type Terms struct {
	IDs      []catalog.ID  `json:"ids,omitempty" doc:"Exactly these records"`
	Under    []catalog.ID  `json:"under,omitempty" doc:"These identifiers, and all below them"`
	UsedBy   []catalog.ID  `json:"used_by,omitempty" doc:"The services that these members and subsystems call"`
	Level    catalog.Level `json:"level,omitempty" enum:"breaking,warning,info,none" doc:"This level and graver ones. The default is info"`
	Alerts   []Alert       `json:"alerts,omitempty" enum:"failures,stale,holds" doc:"What else to tell of, beside changes"`
	Digest   Digest        `json:"digest,omitempty" enum:"run,daily,weekly" doc:"What one mail covers. The default is run"`
	Language string        `json:"language,omitempty" doc:"Of mails and text webhooks, such as fi. The default is en"`
}

// An Alert is trouble with collecting that a watch can ask to hear of.
type Alert string

// The alerts. Only an administrator may ask for the last two.
const (
	Failures Alert = "failures" // what the watch covers cannot be collected
	Stale    Alert = "stale"    // no run has succeeded for too long
	Holds    Alert = "holds"    // a removal is held back
)

// A Digest says how much one mail covers.
type Digest string

// The digests.
const (
	EachRun Digest = "run"
	Daily   Digest = "daily"
	Weekly  Digest = "weekly"
)

// digestHour is the hour at which daily and weekly mails are sent: after the nightly run, and before work.
const digestHour = 7

// Due gives the first moment after t at which a daily or a weekly mail is sent, in t's zone. Weeks end on Monday.
func (d Digest) Due(t time.Time) time.Time {
	for day := t.Day(); ; day++ {
		due := time.Date(t.Year(), t.Month(), day, digestHour, 0, 0, 0, t.Location())
		if due.After(t) && (d != Weekly || due.Weekday() == time.Monday) {
			return due
		}
	}
}

// A Subscription is a hook with the watch that it belongs to. Watch is zero for an administrator's webhook.
type Subscription struct {
	Hook  webhookstate.Hook
	Watch Watch
}

// A Draft is a watch while it is made or changed, with what the rules need to know of its owner.
type Draft struct {
	Watch
	// Others is the number of the owner's other watches.
	Others    int
	Addresses AddressBook
	// Unconfirmed are the addresses of the owner's watches that have yet to confirm.
	Unconfirmed []string
	// AskToConfirm has a mail sent that asks the mailbox to confirm.
	AskToConfirm bool
}

// SetMailbox gives the watch a new mailbox, with an empty queue and a key of its own.
func (d *Draft) SetMailbox(address string, confirmed bool, now time.Time) {
	d.Mail = &webhookstate.Hook{
		ID: webhookstate.NewID("mb"), Format: webhookstate.Mail, Created: now, Watch: d.ID, Owner: d.Owner,
		Mailbox: webhookstate.Mailbox{Address: address, Confirmed: confirmed, Key: rand.Text()},
	}
}

// Awaits reports whether another of the owner's watches waits for an address to confirm. One answer then does for both.
func (d *Draft) Awaits(address string) bool {
	return slices.ContainsFunc(d.Unconfirmed, func(other string) bool { return strings.EqualFold(other, address) })
}

// Changes selects the entries about what the terms name. used are the services that UsedBy stands for.
func (t Terms) Changes(used []catalog.ID) queries.Filter {
	return queries.Filter{Level: t.Level, IDs: slices.Concat(t.IDs, used), Under: t.Under}
}

// Deprecations selects, whatever their level, the edits that announce the end of what the terms name.
// A subsystem's or a member's end is that of its services too.
func (t Terms) Deprecations(used []catalog.ID) queries.Filter {
	var lineages []catalog.ID
	for _, id := range slices.Concat(t.IDs, used, t.Under) {
		lineages = append(lineages, annotation.Lineage(id)...)
	}
	slices.Sort(lineages)
	return queries.Filter{Deprecating: true, IDs: slices.Compact(lineages), Under: t.Under}
}

// Previews selects the breaking entries about the namesakes, in test environments, of what the terms name.
func (t Terms) Previews(used []catalog.ID, previews Previews) queries.Filter {
	filter := queries.Filter{Breaking: true}
	for _, id := range slices.Concat(t.IDs, used) {
		filter.IDs = append(filter.IDs, previews.InTest(id)...)
	}
	for _, root := range t.Under {
		filter.Under = append(filter.Under, previews.InTest(root)...)
	}
	return filter
}

// Filters gives the filters that together select all the entries that concern a watch. The list is never nil.
func (t Terms) Filters(used []catalog.ID, previews Previews) []queries.Filter {
	filters := []queries.Filter{t.Changes(used), t.Deprecations(used), t.Previews(used, previews)}
	// A filter that names nothing would select everything.
	return slices.DeleteFunc(filters, func(f queries.Filter) bool { return len(f.IDs)+len(f.Under) == 0 })
}

// Narrow limits a reader's filter to the entries that concern a watch.
func (t Terms) Narrow(filter queries.Filter, used []catalog.ID, previews Previews) queries.Filter {
	parts := t.Filters(used, previews)
	if len(t.UsedBy) == 0 {
		filter.AnyOf = parts
		return filter
	}
	// The store makes up for usage that was read late only where UsedBy is outermost. All else that the watch names stands beside it.
	outer := queries.Filter{UsedBy: t.UsedBy}
	for _, part := range parts {
		outer.IDs = append(outer.IDs, part.IDs...)
		outer.Under = append(outer.Under, part.Under...)
	}
	outer.IDs = slices.DeleteFunc(outer.IDs, func(id catalog.ID) bool { return slices.Contains(used, id) })
	outer.IDs = append(outer.IDs, t.IDs...)
	filter.AnyOf = append(parts, queries.Filter{Level: t.Level, UsedBy: t.UsedBy})
	outer.AnyOf = []queries.Filter{filter}
	return outer
}
