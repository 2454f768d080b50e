package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

// maxNotices is how many messages a letter spells out. It counts the rest.
const maxNotices = 50

// A Letter is what one delivery says. It holds only what the hook's owner may see at that moment.
type Letter struct {
	watchstate.Subscription
	// Notices are in the order of the queue. A webhook's letter has one.
	Notices []Notice
	// More counts the messages that are not spelled out. They are no graver than those that are.
	More     int
	Language *i18n.Language
	Timezone *time.Location
	// Origin is what makes a path of the lister absolute.
	Origin string
}

// A Notice is a message with the facts that it tells of.
type Notice struct {
	webhookstate.Message
	// Link is the page with the proof.
	Link string

	// Change and Findings are set for an entry of the log.
	Change   *catalog.Change
	Findings verdict.Findings
	// Provider is the name of the subject's member, and Contact the nearest one that its annotations give.
	Provider, Contact string
	Deprecation       annotation.Deprecation
	// Failure is set for a subject that is still failing, and Hold for a removal that is still held.
	Failure *runstate.Failure
	Hold    *runstate.Hold
}

// A writer makes notices with one owner's rights.
type writer struct {
	*Service
	grant access.Grant
	// records are the messages' subjects and what lies above them, as far as the owner may see.
	records map[catalog.ID]catalog.Record
	// used are the services that the watch covers by used_by, with what lies above them.
	used map[catalog.ID]bool
}

// write reads what messages tell of. It leaves out those that the hook's owner may not see now.
func (s *Service) write(ctx context.Context, to watchstate.Subscription, messages []webhookstate.Message) (Letter, error) {
	letter := Letter{Subscription: to, Language: s.Messages.Match(to.Watch.Language), Timezone: s.Timezone, Origin: s.Origin}
	grant, err := s.grantFor(ctx, to.Hook)
	if err != nil || !grant.Has(access.Watch) {
		return letter, err
	}
	ctx = access.With(ctx, grant)
	w := writer{Service: s, grant: grant}
	if err := w.load(ctx, to.Watch, messages); err != nil {
		return letter, err
	}
	shown := slices.DeleteFunc(slices.Clone(messages), func(m webhookstate.Message) bool { return !w.mayShow(m) })
	slices.SortStableFunc(shown, func(a, b webhookstate.Message) int { return cmp.Compare(gravity(b), gravity(a)) })
	for i, message := range shown {
		if len(letter.Notices) == maxNotices {
			letter.More = len(shown) - i
			break
		}
		notice, err := w.notice(ctx, message)
		if errors.Is(err, errkind.ErrNotFound) {
			continue
		}
		if err != nil {
			return letter, err
		}
		letter.Notices = append(letter.Notices, notice)
	}
	slices.SortFunc(letter.Notices, func(a, b Notice) int { return cmp.Compare(a.Number, b.Number) })
	return letter, nil
}

// grantFor gives the rights of a hook's owner as they are now. An owner who is gone has none.
func (s *Service) grantFor(ctx context.Context, h webhookstate.Hook) (access.Grant, error) {
	if h.Watch == "" {
		return access.Administrator(), nil
	}
	grant, err := s.GrantOf(ctx, h.Owner)
	if errors.Is(err, errkind.ErrNotFound) {
		return access.Grant{}, nil
	}
	return grant, err
}

// gravity ranks messages for a letter that cannot spell them all out.
func gravity(m webhookstate.Message) int {
	switch {
	case m.Level == catalog.LevelBreaking && m.Kind == webhookstate.Changed:
		return 3
	case m.Level == catalog.LevelBreaking:
		return 2
	case m.Level == catalog.LevelWarning || m.Seq == 0:
		return 1
	}
	return 0
}

// load reads the records that the messages are about, and what the watch covers by use.
func (w *writer) load(ctx context.Context, watch watchstate.Watch, messages []webhookstate.Message) error {
	var ids []catalog.ID
	for _, m := range messages {
		ids = append(ids, annotation.Lineage(m.Subject)...)
		if m.Kind == webhookstate.Preview {
			ids = append(ids, catalog.ID(m.Detail))
		}
	}
	slices.Sort(ids)
	w.records = map[catalog.ID]catalog.Record{}
	for batch := range slices.Chunk(slices.Compact(ids), queries.MaxNamed) {
		records, err := w.Store.Records(ctx, queries.Query{IDs: batch, Removed: true})
		if err != nil {
			return err
		}
		for _, r := range records {
			w.records[r.ID] = r
		}
	}
	if !slices.ContainsFunc(messages, func(m webhookstate.Message) bool { return m.ByUse }) {
		return nil
	}
	used, err := w.Store.UsedServices(ctx, watch.UsedBy)
	w.used = map[catalog.ID]bool{}
	for _, service := range usage.Services(used) {
		for _, id := range annotation.Lineage(service) {
			w.used[id] = true
		}
	}
	return err
}

func (w *writer) mayShow(m webhookstate.Message) bool {
	if m.ByUse && !w.used[m.Subject] {
		return false
	}
	_, seen := w.records[m.Subject]
	switch m.Kind {
	case webhookstate.Confirm:
		return true
	case webhookstate.Stale, webhookstate.Fresh, webhookstate.Held:
		return w.grant.Admin
	case webhookstate.Failing, webhookstate.Recovered:
		return w.grant.Covers(access.Operations, m.Subject)
	case webhookstate.Preview:
		_, testSeen := w.records[catalog.ID(m.Detail)]
		return seen && testSeen
	}
	return seen
}

// notice gives errkind.ErrNotFound for a message that has nothing true left to tell.
func (w *writer) notice(ctx context.Context, m webhookstate.Message) (Notice, error) {
	n := Notice{Message: m, Link: w.Origin + "/status"}
	var lineage []catalog.Record
	for _, id := range annotation.Lineage(m.Subject) {
		lineage = append(lineage, w.records[id])
		n.Contact = cmp.Or(n.Contact, w.records[id].Annotations.Contact)
	}
	n.Provider = w.records[m.Subject.Member().ID()].Name
	n.Deprecation = annotation.DeprecationOf(lineage...)
	var err error
	switch m.Kind {
	case webhookstate.Changed, webhookstate.Preview:
		err = w.addEntry(ctx, &n)
	case webhookstate.Sunset:
		n.Link = w.page(m.Subject)
		n.Deprecation = annotation.DeprecationOf(lineage[0])
		if n.Deprecation.Sunset == "" {
			err = errkind.ErrNotFound
		}
	case webhookstate.Failing, webhookstate.Recovered:
		n.Link = w.page(m.Subject)
		err = w.addFailure(ctx, &n)
	case webhookstate.Held:
		n.Link = w.Origin + "/manage/holds"
		err = w.addHold(ctx, &n)
	}
	return n, err
}

func (w *writer) page(id catalog.ID) string {
	path := url.URL{Path: fmt.Sprintf("/%ss/%s", id.Kind(), id)}
	return w.Origin + path.EscapedPath()
}

func (w *writer) addEntry(ctx context.Context, n *Notice) error {
	change, _, err := w.Store.Change(ctx, n.Seq)
	if err != nil {
		return err
	}
	if n.Kind == webhookstate.Preview {
		coming, err := w.Judge.Foreshadows(ctx, change.ID, n.Subject)
		if err != nil {
			return err
		}
		if !coming {
			return errkind.ErrNotFound
		}
	}
	n.Change = &change
	n.Link = fmt.Sprintf("%s/changes/%d", w.Origin, change.Seq)
	n.Findings, err = w.Judge.Explain(ctx, change)
	return err
}

func (w *writer) addFailure(ctx context.Context, n *Notice) error {
	if n.Kind == webhookstate.Recovered {
		if !w.records[n.Subject].Active() { // its failure ended because it is no longer asked
			return errkind.ErrNotFound
		}
		return nil
	}
	failures, err := w.Store.Failures(ctx, queries.FailureQuery{Under: n.Subject})
	i := slices.IndexFunc(failures, func(f runstate.Failure) bool { return f.Subject == n.Subject && stopsCollecting(f) })
	if i >= 0 {
		n.Failure = &failures[i]
	}
	return err
}

func (w *writer) addHold(ctx context.Context, n *Notice) error {
	holds, err := w.Store.Holds(ctx)
	i := slices.IndexFunc(holds, func(h runstate.Hold) bool { return h.Token == n.Detail })
	if i >= 0 {
		n.Hold = &holds[i]
	}
	return err
}
