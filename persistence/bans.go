package persistence

import (
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

func loadBans(db *gorm.DB) (redaction.Bans, error) {
	var rows []redactionRow
	err := db.Omit("act").Find(&rows).Error
	return convert(rows, func(r redactionRow) *redaction.Ban { return r.Ban }), err
}

// Redacted reports whether a document has the same meaning as one that was redacted. doc must have its Body.
func (s *Store) Redacted(ctx context.Context, doc documents.Document) (bool, error) {
	bans, err := loadBans(s.read(ctx))
	for _, ban := range bans {
		forbidden, err := ban.Forbids(doc, func() ([]byte, error) { return doc.Body, nil })
		if forbidden || err != nil {
			return forbidden, err
		}
	}
	return false, failed("read redactions", err)
}

// extendBan adds to a ban every stored document with the banned meaning. A document that was fingerprinted under other
// noise rules must be read to tell, which is done only if reread is true.
func extendBan(db *gorm.DB, ban *redaction.Ban, reread bool) error {
	var rows []descriptionRow
	if err := db.Select("digest, fingerprint, rules, variant").Find(&rows).Error; err != nil {
		return err
	}
	for _, row := range rows {
		forbidden, err := ban.Forbids(row.document(), func() ([]byte, error) {
			if !reread {
				return nil, nil
			}
			if err := db.Select("body").Find(&row).Error; err != nil {
				return nil, err
			}
			return decompressor().DecodeAll(row.Body, nil)
		})
		if err != nil {
			return err
		}
		if forbidden {
			ban.Add(row.document())
		}
	}
	return nil
}

// withhold takes redacted content out of what a run is about to commit. It runs while the head of the log is locked, so
// it also catches content that was fetched before the redaction.
func (w *writer) withhold(seen catalog.Seen, docs []descriptionRow) (catalog.Seen, []descriptionRow, error) {
	var rows []redactionRow
	if len(seen.Records)+len(docs) == 0 {
		return seen, docs, nil
	}
	if err := w.Omit("act").Order("number").Find(&rows).Error; err != nil || len(rows) == 0 {
		return seen, docs, err
	}
	seen.Records = slices.Clone(seen.Records)
	seen.Breaking = slices.Clone(seen.Breaking)
	seen.Levels = maps.Clone(seen.Levels)
	for _, row := range rows {
		var allowed []descriptionRow
		var refused []catalog.Digest
		for _, doc := range docs {
			forbidden, err := row.Ban.Forbids(doc.document(), func() ([]byte, error) { return decompressor().DecodeAll(doc.Body, nil) })
			// Learn the document's present fingerprint, so that the ban also covers copies that differ only by today's
			// noise rules.
			if forbidden && row.Ban.Learn(doc.document()) {
				err = w.Model(&row).Select("ban").Updates(&row).Error
			}
			if err != nil {
				return seen, nil, err
			}
			if forbidden {
				refused = append(refused, doc.Digest)
			} else {
				allowed = append(allowed, doc)
			}
		}
		docs = allowed
		for i, r := range seen.Records {
			if slices.Contains(refused, r.Description) {
				r.Description = row.Ban.Digests[0]
			}
			blanked, had := row.Ban.Blank(r)
			seen.Records[i] = blanked
			if had {
				seen.Breaking = slices.DeleteFunc(seen.Breaking, func(id catalog.ID) bool { return id == r.ID })
				delete(seen.Levels, r.ID)
			}
		}
	}
	return seen, docs, nil
}

// blankAuthors keeps redacted names out of the authors of new entries.
func (w *writer) blankAuthors(changes []catalog.Change) error {
	if !slices.ContainsFunc(changes, func(c catalog.Change) bool { return c.Author != "" }) {
		return nil
	}
	bans, err := loadBans(w.DB)
	for i := range changes {
		changes[i].Author = redaction.BlankAuthor(changes[i].Author, bans.Quoted)
	}
	return err
}
