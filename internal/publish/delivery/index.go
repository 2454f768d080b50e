package delivery

import (
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

// An interest is one of the filters by which a hook selects entries.
type interest struct {
	*watchstate.Subscription
	filter *queries.Filter
	// byUse is set if the filter names what a consumer calls.
	byUse bool
}

// interests finds those that name an identifier, in a time that does not grow with their number.
type interests struct {
	byID, byRoot map[catalog.ID][]interest
}

func (t *interests) add(subscription *watchstate.Subscription, filter queries.Filter, byUse bool) {
	if t.byID == nil {
		t.byID = map[catalog.ID][]interest{}
		t.byRoot = map[catalog.ID][]interest{}
	}
	added := interest{subscription, &filter, byUse}
	for _, id := range filter.IDs {
		t.byID[id] = append(t.byID[id], added)
	}
	for _, root := range filter.Under {
		t.byRoot[root] = append(t.byRoot[root], added)
	}
}

// naming gives the interests that name id, or something that it lies under.
func (t *interests) naming(id catalog.ID) []interest {
	found := slices.Concat(t.byID[id], t.byRoot[id], t.byRoot[access.Everything])
	for i := range len(id) {
		if id[i] == '/' || id[i] == ':' {
			found = append(found, t.byRoot[id[:i]]...)
		}
	}
	return found
}

// usageOf holds the services that each consumer calls.
type usageOf map[catalog.ID][]usage.Used

// An index says which hooks an entry or a record concerns.
type index struct {
	// The three fields follow the filters of watchstate.Terms. An administrator's webhook has only changes.
	changes, deprecations, previews interests
	environments                    watchstate.Previews
	// watches are the subscriptions that belong to a watch and can be sent to.
	watches []*watchstate.Subscription
}

// newIndex indexes hooks, with what was known at a time of who calls what.
func newIndex(subscriptions []watchstate.Subscription, calls usageOf, learnt time.Time, environments watchstate.Previews) *index {
	x := &index{environments: environments}
	for i := range subscriptions {
		s := &subscriptions[i]
		var used []catalog.ID
		for _, consumer := range consumersOf(*s) {
			for _, u := range calls[consumer] {
				if !u.Learnt.After(learnt) {
					used = append(used, u.Service)
				}
			}
		}
		switch {
		case s.Hook.Watch == "":
			x.addWebhook(s, used)
		case s.Hook.Format != webhookstate.Mail || s.Hook.Mailbox.Confirmed:
			x.watches = append(x.watches, s)
			x.addTerms(s, s.Watch.Terms, nil)
			if len(used) > 0 {
				x.addTerms(s, watchstate.Terms{Level: s.Watch.Level}, used)
			}
		}
	}
	return x
}

func consumersOf(s watchstate.Subscription) []catalog.ID {
	return slices.Concat(s.Hook.Filter.UsedBy, s.Watch.UsedBy)
}

func (x *index) addWebhook(s *watchstate.Subscription, used []catalog.ID) {
	filter := s.Hook.Filter
	if len(filter.IDs)+len(filter.Under)+len(filter.UsedBy) == 0 {
		filter.Under = queries.Roots{access.Everything}
	}
	filter.IDs = slices.Concat(filter.IDs, used)
	x.changes.add(s, filter, false)
}

func (x *index) addTerms(s *watchstate.Subscription, terms watchstate.Terms, used []catalog.ID) {
	byUse := len(used) > 0
	x.changes.add(s, terms.Changes(used), byUse)
	x.deprecations.add(s, terms.Deprecations(used), byUse)
	x.previews.add(s, terms.Previews(used, x.environments), byUse)
}

// A match is a message with the hook that it is for.
type match struct {
	*watchstate.Subscription
	message webhookstate.Message
}

// matches has at most one for each hook.
type matches map[string]match

// add keeps the first message for a hook. It is by use only if nothing else names the record.
func (m matches) add(in interest, message webhookstate.Message) {
	message.Hook = in.Hook.ID
	message.ByUse = in.byUse
	earlier, ok := m[in.Hook.ID]
	if !ok || earlier.message.ByUse && !in.byUse {
		m[in.Hook.ID] = match{in.Subscription, message}
	}
}

// match finds the hooks that an entry concerns. With anyLevel, a watch hears of it whatever level it asks for.
func (x *index) match(c catalog.Change, anyLevel bool) matches {
	found := matches{}
	changed := webhookstate.Message{Topic: webhookstate.Topic{Kind: webhookstate.Changed, Subject: c.ID}, Seq: c.Seq, Level: c.Level}
	for _, in := range x.changes.naming(c.ID) {
		if in.filter.Admits(c) || anyLevel && in.Hook.Watch != "" {
			found.add(in, changed)
		}
	}
	for _, in := range x.deprecations.naming(c.ID) {
		if in.filter.Admits(c) {
			found.add(in, changed)
		}
	}
	for _, in := range x.previews.naming(c.ID) {
		if in.filter.Admits(c) {
			preview := changed
			preview.Topic = webhookstate.Topic{Kind: webhookstate.Preview, Subject: x.production(in, c.ID), Detail: string(c.ID)}
			found.add(in, preview)
		}
	}
	return found
}

// production gives the namesake of a test service that an interest's watch covers.
func (x *index) production(in interest, test catalog.ID) catalog.ID {
	namesakes := x.environments.InProduction(test)
	for _, id := range namesakes {
		for _, other := range x.changes.naming(id) {
			if other.Subscription == in.Subscription {
				return id
			}
		}
	}
	return namesakes[0]
}

// belowLevel reports whether a watch names an entry's record, and would not hear of it because of its level.
func (x *index) belowLevel(c catalog.Change) bool {
	for _, in := range x.changes.naming(c.ID) {
		if in.Hook.Watch != "" && !in.filter.Admits(c) {
			return true
		}
	}
	return false
}

// concerning finds the watches that cover a record or something below it, and that ask for an alert if one is given.
func (x *index) concerning(topic webhookstate.Topic, alert watchstate.Alert) matches {
	found := matches{}
	for _, in := range x.deprecations.naming(topic.Subject) {
		if alert == "" || slices.Contains(in.Watch.Alerts, alert) {
			found.add(in, webhookstate.Message{Topic: topic})
		}
	}
	return found
}

// asking gives the watches that ask for an alert.
func (x *index) asking(alert watchstate.Alert) (found []*watchstate.Subscription) {
	for _, s := range x.watches {
		if slices.Contains(s.Watch.Alerts, alert) {
			found = append(found, s)
		}
	}
	return found
}
