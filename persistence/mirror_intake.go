package persistence

import (
	"errors"
	"maps"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

// An intake checks one batch of a replicator's writes, and gathers their log entries.
type intake struct {
	*writer
	grant    access.Grant
	asMirror bool
	copy     mirror.Copy
	seqs     map[catalog.ID]int64
	// documents holds the batch's descriptions and imports that are already stored. For a copy of imports, the value is
	// the description that it belongs to.
	documents map[catalog.Digest]catalog.Digest
	entries   []catalog.Change
	bans      redaction.Bans
	// unredacted holds the records that gained a redaction in this batch, as they were before it.
	unredacted []catalog.Record
}

// load reads the records that the writes name, their parents, and everything below the records that are to be removed.
func (in *intake) load(writes []mirror.Write) (err error) {
	var (
		ids     []catalog.ID
		digests []catalog.Digest
		lookups []queries.Query
	)
	for _, write := range writes {
		if _, err := catalog.ParseID(string(write.ID)); err != nil {
			continue // take reports the bad identifier
		}
		ids = append(ids, write.ID)
		if write.Record == nil {
			continue
		}
		if facts, err := write.Facts(); err == nil {
			ids = append(ids, write.ID.Parent())
			digests = append(digests, facts.Description, facts.Imports)
		}
		kind := write.ID.Kind()
		if write.Removed && (kind == catalog.KindMember || kind == catalog.KindSubsystem) {
			lookups = append(lookups, queries.Query{Under: write.ID})
		}
	}
	in.bans, err = loadBans(in.DB)
	if err != nil {
		return err
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for batch := range slices.Chunk(ids, batchSize) {
		lookups = append(lookups, queries.Query{IDs: batch, Removed: true})
	}
	for _, q := range lookups {
		if err := scanRecords(selectRecords(in.DB, q), func(r catalog.Record) error { in.copy[r.ID] = r; return nil }); err != nil {
			return err
		}
	}
	in.seqs, err = latestSeqs(in.DB, ids)
	if err != nil {
		return err
	}
	var digest, importedBy catalog.Digest
	in.documents = map[catalog.Digest]catalog.Digest{}
	return inBatches(digests, func(batch []catalog.Digest) error {
		stored := in.Table("descriptions").Select("digest, imported_by").Where("digest IN ?", batch)
		return eachRow(stored, func() { in.documents[digest] = importedBy }, &digest, &importedBy)
	})
}

// missing names the document that a record needs and the mirror lacks, if there is one.
func (in *intake) missing(facts, old catalog.Record) catalog.Digest {
	_, stored := in.documents[facts.Description]
	switch {
	case !stored && facts.Description != old.Description && facts.Description != "":
		return facts.Description
	case facts.Imports != "" && in.documents[facts.Imports] != facts.Description && facts.Contract() != old.Contract():
		return facts.Imports
	}
	return ""
}

// take makes one write. A refusal is part of the outcome, and an error means that the database failed.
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
	case in.missing(facts, old) != "":
		return mirror.Outcome{Missing: in.missing(facts, old)}, nil
	}
	annotate := func() {
		record := in.copy[write.ID]
		in.add(in.annotate(&record, edited, write.Annotations.By(in.grant.Client)))
		in.copy[write.ID] = record
	}
	// In the log, an edit must come after the record's creation and before its removal.
	if write.Removed {
		annotate()
	}
	if write.Record != nil {
		in.add(in.copy.Take(facts, write, in.now))
	}
	annotate()
	if len(in.copy[write.ID].Redacted) > len(old.Redacted) {
		old.ID = write.ID
		in.unredacted = append(in.unredacted, old)
	}
	var outcome mirror.Outcome
	if write.Annotations.Verbatim(edited) {
		outcome.Seq = in.seqs[write.ID]
	}
	return outcome, in.notify(write.ID, write.Notices, in.bans.Quoted)
}

// check returns the facts and annotations that a write asks for, and the reasons to refuse it, if any.
func (in *intake) check(write mirror.Write, old catalog.Record, known bool) (
	facts catalog.Record, edited catalog.Annotations, refused annotation.Refusal,
) {
	refused = annotation.Refusal{}
	// copies is true if the caller may write this record as a mirror's replicator.
	copies := in.asMirror && (!known || mirror.Covers(in.grant, old))
	if write.Record == nil {
		copies = copies && mirror.Covers(in.grant, catalog.Record{ID: write.ID})
	} else {
		var err error
		facts, err = write.Facts()
		copies = copies && mirror.Covers(in.grant, facts)
		switch {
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
	broken, _ := errors.AsType[annotation.Refusal](err)
	maps.Copy(refused, broken)
	maps.Copy(refused, in.bans.Refusal(write.Annotations, catalog.Record{ID: write.ID, Annotations: edited}))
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

// erase applies a record's new redactions to its history. A caller whose scope is only a part of the catalogue can
// erase only descriptions that this record has had.
func (in *intake) erase(old catalog.Record) error {
	r := in.copy[old.ID]
	if !in.grant.Whole(access.Replicate) {
		var had []catalog.Digest
		if err := in.Model(&changeRow{}).Where("id = ?", r.ID).Distinct().Pluck("description", &had).Error; err != nil {
			return err
		}
		r.Redacted = slices.DeleteFunc(slices.Clone(r.Redacted), func(m catalog.Redaction) bool {
			return m.Field == redaction.Description && !slices.Contains(had, m.Description)
		})
	}
	return in.followRedactions(old, r)
}

// add queues entries, and notes the numbers that the log will give them.
func (in *intake) add(changes []catalog.Change) {
	for _, change := range changes {
		in.entries = append(in.entries, change)
		in.seqs[change.ID] = in.head.Seq + int64(len(in.entries))
	}
}
