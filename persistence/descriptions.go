package persistence

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/search"
)

type descriptionRow struct {
	Digest                        catalog.Digest `gorm:"primaryKey"`
	MediaType, Fingerprint, Rules string
	Covers                        []string `gorm:"serializer:json"`
	Variant                       catalog.Digest
	Locations                     []string           `gorm:"serializer:json"`
	Unread                        []documents.Unread `gorm:"serializer:json"`
	ImportedBy                    catalog.Digest
	Body                          []byte

	index *search.Index
}

func (descriptionRow) TableName() string { return "descriptions" }

func (r descriptionRow) document() documents.Document {
	return documents.Document{
		Digest: r.Digest, MediaType: r.MediaType, Fingerprint: r.Fingerprint, Rules: r.Rules, Covers: r.Covers, Variant: r.Variant,
		Locations: r.Locations, Unread: r.Unread, ImportedBy: r.ImportedBy,
	}
}

// Descriptions shrink to a tenth or less, which also shortens every commit that holds one.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

// readable selects a document if the caller may read it. A copy of imports goes with its description.
func (s *Store) readable(ctx context.Context, digest catalog.Digest) *gorm.DB {
	db := s.read(ctx).Model(&descriptionRow{}).Where("digest = ?", digest)
	if access.From(ctx).Whole(access.Descriptions) {
		return db
	}
	const usedByCovered = "EXISTS (SELECT 1 FROM changes c WHERE c.description IN (digest, imported_by) AND c.description <> '' AND ?)"
	return db.Where(usedByCovered, covered(ctx, access.Descriptions, "c.id"))
}

// DescriptionHead gives a document's size and kind without unpacking it, or errkind.ErrNotFound.
func (s *Store) DescriptionHead(ctx context.Context, digest catalog.Digest) (documents.Head, error) {
	var (
		row   descriptionRow
		frame zstd.Header
	)
	err := s.readable(ctx, digest).Select(fmt.Sprintf("imported_by, substr(body, 1, %d) AS body", zstd.HeaderMaxSize)).Take(&row).Error
	if err == nil && len(row.Body) > 0 {
		err = frame.Decode(row.Body)
	}
	head := documents.Head{Size: int(frame.FrameContentSize), ImportedBy: row.ImportedBy}
	return head, failed(fmt.Sprintf("read description %s", digest), err)
}

// Description gives a document with its bytes as they were received, or errkind.ErrNotFound.
func (s *Store) Description(ctx context.Context, digest catalog.Digest) (documents.Document, error) {
	var row descriptionRow
	err := s.readable(ctx, digest).Take(&row).Error
	doc := row.document()
	if err == nil {
		doc.Body, err = decompressor().DecodeAll(row.Body, nil)
	}
	return doc, failed(fmt.Sprintf("read description %s", digest), err)
}

// Documents gives what is known of stored descriptions, without their bytes. It is for the collector.
func (s *Store) Documents(ctx context.Context, digests []catalog.Digest) ([]documents.Document, error) {
	var docs []documents.Document
	err := inBatches(digests, func(batch []catalog.Digest) error {
		var rows []descriptionRow
		err := s.read(ctx).Omit("body").Where("digest IN ?", batch).Find(&rows).Error
		docs = append(docs, convert(rows, descriptionRow.document)...)
		return err
	})
	return docs, failed("read descriptions", err)
}

// pack compresses documents. Callers do it before they lock the head, so that other writers do not wait for it.
func pack(docs []documents.Document) []descriptionRow {
	docs = lastOfEach(docs, func(d documents.Document) catalog.Digest { return d.Digest })
	return convert(docs, func(d documents.Document) descriptionRow {
		return descriptionRow{
			Digest: d.Digest, MediaType: d.MediaType, Fingerprint: d.Fingerprint, Rules: d.Rules, Covers: d.Covers, Variant: d.Variant,
			Locations: d.Locations, Unread: d.Unread, ImportedBy: d.ImportedBy, Body: compressor().EncodeAll(d.Body, nil), index: d.Index,
		}
	})
}

// storedDigests says which of the digests name a stored document.
func storedDigests(db *gorm.DB, digests []catalog.Digest) (map[catalog.Digest]bool, error) {
	var digest catalog.Digest
	stored := map[catalog.Digest]bool{}
	err := inBatches(digests, func(batch []catalog.Digest) error {
		return eachRow(db.Table("descriptions").Select("digest").Where("digest IN ?", batch), func() { stored[digest] = true }, &digest)
	})
	return stored, err
}

// saveDescriptions stores and indexes the rows that are new, and updates what is known of those in reread. The head must be locked.
func saveDescriptions(tx *gorm.DB, rows []descriptionRow, reread []documents.Document) error {
	var digests []catalog.Digest
	for _, row := range rows {
		digests = append(digests, row.Digest)
		if row.ImportedBy != "" {
			digests = append(digests, row.ImportedBy)
		}
	}
	stored, err := storedDigests(tx, digests)
	if err != nil {
		return err
	}
	var unindexed []descriptionRow
	for _, row := range rows {
		if row.index != nil && !stored[row.Digest] { // a stored one may have been erased from the index, and must stay out
			unindexed = append(unindexed, row)
		}
		stored[row.Digest] = true
	}
	if err := indexDescriptions(tx, unindexed); err != nil {
		return err
	}
	// The imports of a description that is redacted stay out with it.
	rows = slices.DeleteFunc(slices.Clone(rows), func(row descriptionRow) bool { return row.ImportedBy != "" && !stored[row.ImportedBy] })
	for batch := range slices.Chunk(rows, 32) {
		if err := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(batch).Error; err != nil {
			return err
		}
	}
	for _, d := range reread {
		err := tx.Model(&descriptionRow{Digest: d.Digest}).Select("fingerprint", "rules", "variant", "locations", "unread").
			Updates(descriptionRow{Fingerprint: d.Fingerprint, Rules: d.Rules, Variant: d.Variant, Locations: d.Locations, Unread: d.Unread}).Error
		if err != nil {
			return err
		}
	}
	return nil
}
