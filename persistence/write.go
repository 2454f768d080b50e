package persistence

import (
	"context"
	"encoding/json"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
)

type headRow struct {
	ID                 int
	Origin, Seq, Nonce int64
	Run                int64 `gorm:"column:last_run"`
	Time               micros
	// Revision is drawn anew in every transaction. It is random so that it also differs in a restored backup.
	Revision int64
}

func (headRow) TableName() string { return "head" }

// A writer is a transaction that has locked the head of the log. There is only one at a time, among all processes.
type writer struct {
	*gorm.DB
	head headRow
	// now is taken after the head is locked, and is always later than the last entry.
	now time.Time
}

// write runs do in a transaction that has locked the head of the log. It is the only way to add to the log.
func (s *Store) write(ctx context.Context, do func(*writer) error) error {
	if open, ok := ctx.Value(transactionKey{}).(*writer); ok { // inside Audited
		return do(open)
	}
	var before headRow
	w := &writer{}
	err := s.writer.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		w.DB = tx
		if err := tx.Clauses(clause.Locking{Strength: "UPDATE"}).Take(&w.head).Error; err != nil {
			return err
		}
		if s.engine.types().Postgres {
			if err := checkLock(ctx, tx); err != nil {
				return err
			}
		}
		w.now = max(microsOf(s.Now()), w.head.Time+1).time()
		before = w.head
		if err := do(w); err != nil {
			return err
		}
		w.head.Revision = rand.Int64()
		return tx.Save(&w.head).Error
	})
	if err != nil {
		return markOutage(err)
	}
	s.watch.advance(w.head.Seq)
	// PostgreSQL plans badly until it has analysed tables that have grown, which can take it a minute.
	// So analyse them each time that the log doubles.
	doubled := bits.Len64(uint64(w.head.Seq)) > bits.Len64(uint64(before.Seq))
	if doubled && w.head.Seq >= 4096 && s.engine.types().Postgres {
		s.writer.WithContext(ctx).Exec("ANALYZE (SKIP_LOCKED)") // if this fails, autovacuum does it later
	}
	return nil
}

// log numbers the changes and appends them. It also points each record at its latest entry, and updates search.
func (w *writer) log(changes []catalog.Change) error {
	if len(changes) == 0 {
		return nil
	}
	if err := w.presumeLevels(changes); err != nil {
		return err
	}
	if err := w.blankAuthors(changes); err != nil {
		return err
	}
	w.head.Nonce = rand.Int64()
	entries := make([]changeRow, len(changes))
	records := make([]recordRow, len(changes))
	states := make([]*catalog.Record, len(changes))
	for i := range changes {
		w.head.Seq++
		changes[i].Seq = w.head.Seq
		c, r := &changes[i], &changes[i].Data
		w.head.Time = max(w.head.Time, microsOf(c.Time))
		data, err := json.Marshal(r)
		if err != nil {
			return err
		}
		entries[i] = changeRow{
			Seq: c.Seq, Nonce: w.head.Nonce, Time: w.head.Time, Kind: c.Kind, ID: c.ID, Op: c.Op,
			Fields: strings.Join(c.Fields, ","), Breaking: c.Breaking, Level: c.Level, Author: c.Author,
			Active: r.Active(), Type: r.Type, Description: r.Description, Data: string(data),
		}
		records[i] = recordRow{
			ID: c.ID, Kind: c.Kind, Call: r.Source.Call, Subject: r.Source.Subject, Born: c.Seq, Seq: c.Seq, Active: r.Active(), Type: r.Type,
		}
		states[i] = r
	}
	if err := w.Create(entries).Error; err != nil {
		return err
	}
	if err := w.index(states); err != nil {
		return err
	}
	return saveRecords(w.DB, records)
}

// compare logs the differences between what is stored and what was seen.
func (w *writer) compare(seen catalog.Seen) ([]catalog.Change, error) {
	stored, err := w.concerned(seen)
	if err != nil {
		return nil, err
	}
	changes := catalog.Compare(stored, seen, w.now)
	if err := w.log(changes); err != nil {
		return nil, err
	}
	// An unchanged record can move to another source, for example when its provider starts to answer the REST listing.
	sources := make(map[catalog.ID]catalog.Source, len(seen.Records))
	for _, r := range slices.Backward(seen.Records) {
		sources[r.ID] = r.Source
	}
	for _, r := range stored {
		if source, ok := sources[r.ID]; ok && source != r.Source {
			if err := w.Model(&recordRow{ID: r.ID}).Updates(recordRow{Call: source.Call, Subject: source.Subject}).Error; err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// concerned loads the stored records that seen can change: those of its complete sources, those that it lists,
// and the services of the subsystems that it no longer lists.
func (w *writer) concerned(seen catalog.Seen) ([]catalog.Record, error) {
	var stored []catalog.Record
	loaded := map[catalog.ID]bool{}
	load := func(ids []catalog.ID, query func([]catalog.ID) queries.Query) error {
		slices.Sort(ids)
		return inBatches(slices.Compact(ids), func(batch []catalog.ID) error {
			return scanRecords(selectRecords(w.DB, query(batch)), func(r catalog.Record) error {
				if !loaded[r.ID] {
					loaded[r.ID] = true
					stored = append(stored, r)
				}
				return nil
			})
		})
	}
	subjects := convert(seen.Complete, func(s catalog.Source) catalog.ID { return s.Subject })
	if err := load(subjects, func(b []catalog.ID) queries.Query { return queries.Query{Subjects: b, Removed: true} }); err != nil {
		return nil, err
	}
	var others, absent []catalog.ID
	present := make(map[catalog.ID]bool, len(seen.Records))
	for _, r := range seen.Records {
		present[r.ID] = true
		if !loaded[r.ID] {
			others = append(others, r.ID)
		}
	}
	for _, r := range stored {
		if r.Kind == catalog.KindSubsystem && !present[r.ID] {
			absent = append(absent, r.ID)
		}
	}
	if err := load(others, func(b []catalog.ID) queries.Query { return queries.Query{IDs: b, Removed: true} }); err != nil {
		return nil, err
	}
	err := load(absent, func(b []catalog.ID) queries.Query { return queries.Query{Subjects: b} })
	return stored, err
}
