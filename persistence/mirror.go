package persistence

import (
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/access"
	"github.com/xrcat/xrcat/internal/annotation"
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
	err := s.write(ctx, func(w *writer) error {
		in := &intake{writer: w, grant: access.From(ctx), asMirror: asMirror, copy: mirror.Copy{}}
		err := in.load(writes)
		for i := 0; i < len(writes) && err == nil; i++ {
			outcomes[i], err = in.take(writes[i])
		}
		if err == nil {
			err = w.log(in.entries)
		}
		if err == nil && asMirror {
			err = w.heard(len(in.entries))
		}
		return err
	})
	return outcomes, failed("store what a replicator sent", err)
}

// An intake gathers the entries of one batch of writes.
type intake struct {
	*writer
	grant    access.Grant
	asMirror bool
	copy     mirror.Copy
	seqs     map[catalog.ID]int64
	// described holds those of the batch's descriptions that are stored.
	described map[catalog.Digest]bool
	entries   []catalog.Change
}

// load reads the records that writes name, their parents, and what is below those to be removed.
func (in *intake) load(writes []mirror.Write) (err error) {
	var (
		ids     []catalog.ID
		digests []catalog.Digest
		queries []ops.Query
	)
	for _, write := range writes {
		if _, err := catalog.ParseID(string(write.ID)); err != nil {
			continue // take says why
		}
		if ids = append(ids, write.ID); write.Record == nil {
			continue
		}
		if facts, err := write.Facts(); err == nil {
			ids, digests = append(ids, write.ID.Parent()), append(digests, facts.Description)
		}
		if kind := write.ID.Kind(); write.Removed && (kind == catalog.KindMember || kind == catalog.KindSubsystem) {
			queries = append(queries, ops.Query{Under: write.ID})
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for batch := range slices.Chunk(ids, batchSize) {
		queries = append(queries, ops.Query{IDs: batch, Removed: true})
	}
	for _, q := range queries {
		if err := scanRecords(selectRecords(in.DB, q), func(r catalog.Record) error { in.copy[r.ID] = r; return nil }); err != nil {
			return err
		}
	}
	if in.seqs, err = latestSeqs(in.DB, ids); err != nil {
		return err
	}
	var digest catalog.Digest
	in.described = map[catalog.Digest]bool{"": true}
	return inBatches(digests, func(batch []catalog.Digest) error {
		return eachRow(in.Table("descriptions").Select("digest").Where("digest IN ?", batch), func() { in.described[digest] = true }, &digest)
	})
}

// take makes one write. Its error is the database's.
func (in *intake) take(write mirror.Write) (mirror.Outcome, error) {
	old, known := in.copy[write.ID]
	facts, edited, refused := in.check(write, old, known)
	parent, hasParent := in.copy[write.ID.Parent()]
	switch {
	case len(refused) > 0:
		return mirror.Outcome{Refused: refused}, nil
	case write.Seq != in.seqs[write.ID]:
		return mirror.Outcome{Stale: true}, nil
	case !known && (write.Record == nil || write.Removed):
		return mirror.Outcome{Error: "there is no such record"}, nil
	case write.Record != nil && !write.Removed && write.ID.Parent() != "" && (!hasParent || !parent.Active()):
		return mirror.Outcome{Error: "its parent is missing or removed: send that first"}, nil
	case !in.described[facts.Description] && facts.Description != old.Description:
		return mirror.Outcome{Missing: facts.Description}, nil
	}
	annotate := func() {
		record := in.copy[write.ID]
		in.add(in.annotate(&record, edited, write.Annotations.By(in.grant.Client)))
		in.copy[write.ID] = record
	}
	// A reader of the log meets an edit after the record's creation, and before its removal.
	if write.Removed {
		annotate()
	}
	if write.Record != nil {
		in.add(in.copy.Take(facts, write.Removed, write.Breaking, in.now))
	}
	annotate()
	var outcome mirror.Outcome
	if write.Annotations.Verbatim(edited) {
		outcome.Seq = in.seqs[write.ID]
	}
	return outcome, in.notify(write.ID, write.Notices)
}

// check gives what a write asks for, or the rules that it breaks.
func (in *intake) check(write mirror.Write, old catalog.Record, known bool) (facts catalog.Record, edited catalog.Annotations, refused annotation.Refusal) {
	refused = annotation.Refusal{}
	copies := in.asMirror && (!known || mirror.Covers(in.grant, old))
	if write.Record == nil {
		copies = copies && mirror.Covers(in.grant, catalog.Record{ID: write.ID})
	} else {
		var err error
		facts, err = write.Facts()
		switch copies = copies && mirror.Covers(in.grant, facts); {
		case err != nil:
			refused[mirror.WholeRecord] = err.Error()
		case !in.asMirror:
			refused[mirror.WholeRecord] = mirror.NotAMirror
		case !copies:
			refused[mirror.WholeRecord] = mirror.NoScope
		}
	}
	var cannot error
	switch {
	case !copies && !in.grant.Covers(access.Annotate, write.ID):
		cannot = annotation.ErrForbidden
	case !annotation.Takes(write.ID.Kind()):
		cannot = annotation.ErrKind
	case !copies && !old.Active():
		cannot = annotation.ErrRemoved
	}
	edited, err := write.Annotations.Apply(old.Annotations)
	if broken, ok := errors.AsType[annotation.Refusal](err); ok {
		for field, rule := range broken {
			refused[field] = rule
		}
	}
	if cannot != nil {
		for _, field := range write.Annotations.Fields() {
			refused[field] = cannot.Error()
		}
		if write.Record == nil && len(refused) == 0 {
			refused[mirror.WholeRecord] = cannot.Error()
		}
	}
	return facts, edited, refused
}

// add queues entries, and notes the numbers that the log will give them.
func (in *intake) add(changes []catalog.Change) {
	for _, change := range changes {
		in.entries = append(in.entries, change)
		in.seqs[change.ID] = in.head.Seq + int64(len(in.entries))
	}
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
