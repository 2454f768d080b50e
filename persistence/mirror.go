package persistence

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/access"
	"github.com/xrcat/xrcat/internal/mirror"
	"github.com/xrcat/xrcat/internal/ops"
)

// States gives records by their identifiers, removed ones too. To a caller who is to write
// them here it gives just those that it may write, whatever else it may see.
func (s *Store) States(ctx context.Context, ids []catalog.ID, toWrite bool) ([]mirror.State, error) {
	grant, states := access.From(ctx), []mirror.State{}
	err := inBatches(ids, func(batch []catalog.ID) error {
		// The numbers are read first: one that is behind its record only makes a write stale.
		seqs, err := latestSeqs(s.read(ctx), batch)
		if err != nil {
			return err
		}
		db := s.read(ctx)
		if !toWrite {
			db = db.Where(visible(ctx, "r"))
		}
		records, err := findRecords(db, ops.Query{IDs: batch, Removed: true})
		if err != nil {
			return err
		}
		authors, err := lastAuthors(s.read(ctx), records)
		for _, r := range records {
			if !toWrite && !grant.Covers(access.Descriptions, r.ID) {
				r.Service = catalog.Service{Type: r.Type, Endpoints: r.Endpoints}
			}
			if seqs[r.ID] > 0 && (!toWrite || mirror.Covers(grant, r)) {
				states = append(states, mirror.State{Record: r, Seq: seqs[r.ID], Author: authors[r.ID]})
			}
		}
		return err
	})
	return states, failed("look up records", err)
}

func latestSeqs(db *gorm.DB, ids []catalog.ID) (map[catalog.ID]int64, error) {
	var (
		id   catalog.ID
		seq  int64
		seqs = make(map[catalog.ID]int64, len(ids))
	)
	return seqs, inBatches(ids, func(batch []catalog.ID) error {
		return eachRow(db.Table("records").Select("id, seq").Where("id IN ?", batch), func() { seqs[id] = seq }, &id, &seq)
	})
}

// KeepDescriptions stores descriptions for the records that a replicator is about to send.
func (s *Store) KeepDescriptions(ctx context.Context, docs []ops.Document) error {
	rows := pack(docs)
	return failed("store descriptions", s.write(ctx, func(w *writer) error { return saveDescriptions(w.DB, rows, nil) }))
}

// Receive makes a replicator's writes in one commit. Only as a mirror does it take harvested
// facts, and then the replicate scope also stands for annotate.
func (s *Store) Receive(ctx context.Context, writes []mirror.Write, asMirror bool) ([]mirror.Outcome, error) {
	outcomes := make([]mirror.Outcome, len(writes))
	in := &intake{grant: access.From(ctx), asMirror: asMirror, copy: mirror.Copy{}}
	err := s.write(ctx, func(w *writer) error {
		in.writer = w
		err := in.load(writes)
		for i := 0; i < len(writes) && err == nil; i++ {
			outcomes[i], err = in.take(writes[i])
		}
		if err == nil {
			err = w.log(in.entries)
		}
		for i := 0; i < len(in.unredacted) && err == nil; i++ {
			err = in.erase(in.unredacted[i])
		}
		if err == nil && asMirror {
			err = w.heard(len(in.entries))
		}
		return err
	})
	if err == nil && len(in.unredacted) > 0 {
		s.scrub(context.WithoutCancel(ctx))
	}
	return outcomes, failed("store what a replicator sent", err)
}

// Polled notes, at most once a minute, that a replicator is keeping this mirror in step.
func (s *Store) Polled(ctx context.Context) error {
	var recent int64
	err := goodRuns(s.read(ctx)).Where("finished > ?", microsOf(s.Now().Add(-time.Minute))).Count(&recent).Error
	if err == nil && recent == 0 {
		err = s.write(ctx, func(w *writer) error { return w.heard(0) })
	}
	return failed("note a replicator's poll", err)
}

// heard keeps a day of replication as one run, so that a mirror's freshness is told like any other.
func (w *writer) heard(changes int) error {
	var run runRow
	err := goodRuns(w.DB).Where("id = ? AND calls = 0 AND started > ?", w.head.Run, microsOf(w.now.Add(-24*time.Hour))).Find(&run).Error
	if err != nil {
		return err
	}
	if run.ID == 0 {
		w.head.Run++
		run = runRow{ID: w.head.Run, Status: ops.OK, Started: microsOf(w.now)}
	}
	run.Finished, run.Changes = microsOf(w.now), run.Changes+changes
	return upsert(w.DB, []runRow{run})
}
