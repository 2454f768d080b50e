package persistence

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

type watchRow struct {
	ID          string `gorm:"primaryKey"`
	Owner, Name string
	Created     micros
	FeedKey     string
	Terms       watchstate.Terms `gorm:"serializer:json"`
}

func (watchRow) TableName() string { return "watches" }

func (r watchRow) watch() watchstate.Watch {
	return watchstate.Watch{ID: r.ID, Owner: r.Owner, Name: r.Name, Created: r.Created.time(), FeedKey: r.FeedKey, Terms: r.Terms}
}

type addressBookRow struct {
	Owner     string                 `gorm:"primaryKey"`
	Addresses watchstate.AddressBook `gorm:"serializer:json"`
}

func (addressBookRow) TableName() string { return "address_books" }

// Watches gives the caller's own watches with the ids, or all of them, oldest first.
func (s *Store) Watches(ctx context.Context, ids ...string) ([]watchstate.Watch, error) {
	watches, err := findWatches(s.read(ctx), access.From(ctx).Client, ids...)
	return watches, failed("read watches", err)
}

func findWatches(db *gorm.DB, owner string, ids ...string) ([]watchstate.Watch, error) {
	condition := gorm.Expr("owner = ?", owner)
	if len(ids) > 0 {
		condition = gorm.Expr("? AND id IN ?", condition, ids)
	}
	var rows []watchRow
	if err := db.Where(condition).Order("created, id").Find(&rows).Error; err != nil {
		return nil, err
	}
	watches := convert(rows, watchRow.watch)
	byID := map[string]*watchstate.Watch{}
	for i := range watches {
		byID[watches[i].ID] = &watches[i]
	}
	hooks, err := findHooks(db, gorm.Expr("watch IN (SELECT id FROM watches WHERE ?)", condition))
	for _, h := range hooks {
		switch watch := byID[h.Watch]; {
		case watch == nil: // it was made between the two reads
		case h.Format == webhookstate.Mail:
			watch.Mail = &h
		default:
			watch.Webhook = &h
		}
	}
	return watches, err
}

// WatchOwner says whose a watch is, or gives errkind.ErrNotFound. Only an administrator is told.
func (s *Store) WatchOwner(ctx context.Context, id string) (string, error) {
	var row watchRow
	err := s.read(ctx).Select("owner").Where("? AND id = ?", access.From(ctx).Admin, id).Take(&row).Error
	return row.Owner, failed("find the watch", err)
}

// EditWatch changes one of the caller's watches or, with an empty id, makes one. Nothing is stored if edit fails.
func (s *Store) EditWatch(ctx context.Context, id string, edit func(*watchstate.Draft) error) (saved watchstate.Watch, err error) {
	owner := access.From(ctx).Client
	err = s.write(ctx, func(w *writer) error {
		draft, err := w.draftWatch(owner, id)
		if err != nil {
			return failed("read the watch", err)
		}
		before := draft.Watch
		draft.Webhook = copyOf(before.Webhook)
		draft.Mail = copyOf(before.Mail)
		if err := edit(&draft); err != nil {
			return err
		}
		saved, err = w.saveWatch(before, draft)
		return failed("store the watch", err)
	})
	return saved, err
}

func copyOf(h *webhookstate.Hook) *webhookstate.Hook {
	if h == nil {
		return nil
	}
	return new(*h)
}

func (w *writer) draftWatch(owner, id string) (watchstate.Draft, error) {
	draft := watchstate.Draft{Watch: watchstate.Watch{ID: webhookstate.NewID("w"), Owner: owner, Created: w.now}}
	if id != "" {
		found, err := findWatches(w.DB, owner, id)
		if err != nil {
			return draft, err
		}
		if len(found) == 0 {
			return draft, errkind.ErrNotFound
		}
		draft.Watch = found[0]
	}
	book := addressBookRow{Addresses: watchstate.AddressBook{}}
	if err := w.Where("owner = ?", owner).Find(&book).Error; err != nil {
		return draft, err
	}
	draft.Addresses = book.Addresses
	var unconfirmed []webhookRow
	err := w.Select("mailbox").Where(`watch IN (SELECT id FROM watches WHERE owner = ?) AND format = ? AND mailbox NOT LIKE '%"confirmed":true%'`,
		owner, webhookstate.Mail).Find(&unconfirmed).Error
	if err != nil {
		return draft, err
	}
	draft.Unconfirmed = convert(unconfirmed, func(r webhookRow) string { return r.Mailbox.Address })
	err = w.Raw("SELECT count(*) FROM watches WHERE owner = ? AND id <> ?", owner, id).Scan(&draft.Others).Error
	return draft, err
}

func (w *writer) saveWatch(before watchstate.Watch, draft watchstate.Draft) (watchstate.Watch, error) {
	row := watchRow{draft.ID, draft.Owner, draft.Name, microsOf(draft.Created), draft.FeedKey, draft.Terms}
	if err := upsert(w.DB, []watchRow{row}); err != nil {
		return before, err
	}
	if err := upsert(w.DB, []addressBookRow{{draft.Owner, draft.Addresses}}); err != nil {
		return before, err
	}
	if err := w.replaceHook(before.Webhook, draft.Webhook); err != nil {
		return before, err
	}
	if err := w.replaceHook(before.Mail, draft.Mail); err != nil {
		return before, err
	}
	if draft.AskToConfirm {
		if err := w.queue(webhookstate.Message{Topic: webhookstate.Topic{Hook: draft.Mail.ID, Kind: webhookstate.Confirm}}); err != nil {
			return before, err
		}
	}
	saved, err := findWatches(w.DB, draft.Owner, draft.ID)
	if err != nil {
		return before, err
	}
	return saved[0], nil
}

// replaceHook stores what has become of one of a watch's hooks. Either may be nil.
func (w *writer) replaceHook(before, after *webhookstate.Hook) error {
	if before != nil && after != nil && before.ID == after.ID {
		return w.saveHook(*before, *after)
	}
	if before != nil {
		if err := w.deleteHooks(gorm.Expr("id = ?", before.ID)); err != nil {
			return err
		}
	}
	if after != nil {
		return w.startHook(*after)
	}
	return nil
}

// DeleteWatch forgets one of the caller's watches with all that waits for it, or gives errkind.ErrNotFound.
func (s *Store) DeleteWatch(ctx context.Context, id string) error {
	condition := gorm.Expr("id = ? AND owner = ?", id, access.From(ctx).Client)
	return failed("delete the watch", s.write(ctx, func(w *writer) error {
		if err := w.Where(condition).Take(&watchRow{}).Error; err != nil {
			return err
		}
		return w.deleteWatches(condition)
	}))
}

func (w *writer) deleteWatches(condition clause.Expr) error {
	if err := w.deleteHooks(gorm.Expr("watch IN (SELECT id FROM watches WHERE ?)", condition)); err != nil {
		return err
	}
	return w.Where(condition).Delete(&watchRow{}).Error
}

// forgetWatcher deletes all that a client kept, so that a later client of the same name inherits nothing.
func (w *writer) forgetWatcher(owner string) error {
	if err := w.deleteWatches(gorm.Expr("owner = ?", owner)); err != nil {
		return err
	}
	return w.Delete(&addressBookRow{Owner: owner}).Error
}

// Subscriptions gives the hooks with the ids, or all, each with its watch. Only an administrator sees any.
// It leaves out the hooks' cursors and next messages, and the watches' hooks.
func (s *Store) Subscriptions(ctx context.Context, ids ...string) ([]watchstate.Subscription, error) {
	condition := gorm.Expr("?", access.From(ctx).Admin)
	if len(ids) > 0 {
		condition = gorm.Expr("? AND id IN ?", condition, ids)
	}
	var hooks []webhookRow
	if err := s.read(ctx).Where(condition).Order("created, id").Find(&hooks).Error; err != nil {
		return nil, failed("read the webhooks", err)
	}
	var watches []watchRow
	if err := s.read(ctx).Where("id IN (SELECT watch FROM webhooks WHERE ?)", condition).Find(&watches).Error; err != nil {
		return nil, failed("read watches", err)
	}
	byID := make(map[string]watchstate.Watch, len(watches))
	for _, row := range watches {
		byID[row.ID] = row.watch()
	}
	var subscriptions []watchstate.Subscription
	for _, row := range hooks {
		watch, found := byID[row.Watch]
		if found || row.Watch == "" { // a watch can be deleted between the two reads
			subscriptions = append(subscriptions, watchstate.Subscription{Hook: row.hook(), Watch: watch})
		}
	}
	return subscriptions, nil
}

// WatchedSubsystems gives the subsystems that watches name by ids or used_by, the most watched first.
// A service stands for its subsystem. Only an administrator sees any.
func (s *Store) WatchedSubsystems(ctx context.Context) ([]catalog.ID, error) {
	var rows []watchRow
	if err := s.read(ctx).Select("terms").Where("?", access.From(ctx).Admin).Find(&rows).Error; err != nil {
		return nil, failed("read watches", err)
	}
	watchers := map[catalog.ID]int{}
	used := map[catalog.ID][]catalog.ID{}
	for _, row := range rows {
		named := row.Terms.IDs
		for _, consumer := range row.Terms.UsedBy {
			if _, known := used[consumer]; !known {
				services, err := s.UsedServices(ctx, []catalog.ID{consumer})
				if err != nil {
					return nil, err
				}
				used[consumer] = usage.Services(services)
			}
			named = append(named, used[consumer]...)
		}
		for _, subsystem := range subsystemsOf(named) {
			watchers[subsystem]++
		}
	}
	return slices.SortedFunc(maps.Keys(watchers), func(a, b catalog.ID) int {
		return cmp.Or(cmp.Compare(watchers[b], watchers[a]), cmp.Compare(a, b))
	}), nil
}

// subsystemsOf gives, each once, the subsystems that ids name or whose services they name.
func subsystemsOf(ids []catalog.ID) (subsystems []catalog.ID) {
	for _, id := range ids {
		if id.Kind() == catalog.KindService {
			id = id.Parent()
		}
		if id.Kind() == catalog.KindSubsystem {
			subsystems = append(subsystems, id)
		}
	}
	slices.Sort(subsystems)
	return slices.Compact(subsystems)
}

// Sunsets gives the active records whose annotations have a sunset.
func (s *Store) Sunsets(ctx context.Context) ([]catalog.Record, error) {
	annotated := s.read(ctx).Where(visible(ctx, "r")).Where(`c.data LIKE '%"sunset":"%'`)
	records, err := findRecords(annotated, queries.Query{})
	return records, failed("read the sunsets", err)
}
