package persistence

import (
	"context"
	"maps"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// States returns records by their identifiers, removed ones too. With toWrite it returns the records that the caller
// may write as a replicator, instead of those that it may read.
func (s *Store) States(ctx context.Context, ids []catalog.ID, toWrite bool) ([]mirror.State, error) {
	grant, states := access.From(ctx), []mirror.State{}
	err := inBatches(ids, func(batch []catalog.ID) error {
		found, err := s.states(ctx, batch, toWrite)
		for _, state := range found {
			r := &state.Record
			if !toWrite && !grant.Covers(access.Descriptions, r.ID) {
				r.Service = catalog.Service{Type: r.Type, Endpoints: r.Endpoints}
			}
			if !toWrite || mirror.Covers(grant, *r) {
				states = append(states, state)
			}
		}
		return err
	})
	return states, failed("look up records", err)
}

// states reads one batch. If a commit comes between its queries it starts again, so that a record, its seq and its
// verdict belong to the same moment.
func (s *Store) states(ctx context.Context, ids []catalog.ID, all bool) ([]mirror.State, error) {
	seqs, err := latestSeqs(s.read(ctx), ids)
	if err != nil {
		return nil, err
	}
	db := s.read(ctx)
	if !all {
		db = db.Where(visible(ctx, "r"))
	}
	records, err := findRecords(db, queries.Query{IDs: ids, Removed: true})
	if err != nil {
		return nil, err
	}
	authors, err := lastAuthors(s.read(ctx), records)
	if err != nil {
		return nil, err
	}
	broke, err := seqsOf(s.read(ctx).Table("changes").Select("id, max(seq)").Where("breaking").Group("id"), ids)
	if err != nil {
		return nil, err
	}
	after, err := latestSeqs(s.read(ctx), ids)
	if err != nil {
		return nil, err
	}
	if !maps.Equal(seqs, after) {
		return s.states(ctx, ids, all)
	}
	return convert(records, func(r catalog.Record) mirror.State {
		return mirror.State{Record: r, Seq: seqs[r.ID], BreakingSeq: broke[r.ID], Author: authors[r.ID]}
	}), nil
}

func latestSeqs(db *gorm.DB, ids []catalog.ID) (map[catalog.ID]int64, error) {
	return seqsOf(db.Table("records").Select("id, seq"), ids)
}

// seqsOf limits a query of identifiers and seqs to ids, and returns its rows as a map.
func seqsOf(query *gorm.DB, ids []catalog.ID) (map[catalog.ID]int64, error) {
	var (
		id   catalog.ID
		seq  int64
		seqs = make(map[catalog.ID]int64, len(ids))
	)
	query = query.Session(&gorm.Session{})
	return seqs, inBatches(ids, func(batch []catalog.ID) error {
		return eachRow(query.Where("id IN ?", batch), func() { seqs[id] = seq }, &id, &seq)
	})
}

// KeepDescriptions stores descriptions for the records that a replicator is about to send.
func (s *Store) KeepDescriptions(ctx context.Context, docs []documents.Document) error {
	rows := pack(docs)
	return failed("store descriptions", s.write(ctx, func(w *writer) error { return saveDescriptions(w.DB, rows, nil) }))
}

// Receive makes a replicator's writes in one commit. Harvested facts are accepted only if asMirror is true, and then
// the replicate scope also allows annotating.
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
			err = w.noteReplication(len(in.entries))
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
		err = s.write(ctx, func(w *writer) error { return w.noteReplication(0) })
	}
	return failed("note a replicator's poll", err)
}

// noteReplication records one day of replication as one run, so that a mirror's freshness is judged as a collector's
// is.
func (w *writer) noteReplication(changes int) error {
	var run runRow
	err := goodRuns(w.DB).Where("id = ? AND calls = 0 AND started > ?", w.head.Run, microsOf(w.now.Add(-24*time.Hour))).Find(&run).Error
	if err != nil {
		return err
	}
	if run.ID == 0 {
		w.head.Run++
		run = runRow{ID: w.head.Run, Status: runstate.OK, Started: microsOf(w.now)}
	}
	run.Finished = microsOf(w.now)
	run.Changes += changes
	return upsert(w.DB, []runRow{run})
}
