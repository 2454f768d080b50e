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
	Body                          []byte

	index *search.Index
}

func (descriptionRow) TableName() string { return "descriptions" }

func (r descriptionRow) document() documents.Document {
	return documents.Document{
		Digest: r.Digest, MediaType: r.MediaType, Fingerprint: r.Fingerprint, Rules: r.Rules, Covers: r.Covers, Variant: r.Variant,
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

// Description gives a document with its bytes as they were received, or errkind.ErrNotFound.
func (s *Store) Description(ctx context.Context, digest catalog.Digest) (documents.Document, error) {
	db := s.read(ctx).Where("digest = ?", digest)
	if !access.From(ctx).Whole(access.Descriptions) {
		const usedByCovered = "EXISTS (SELECT 1 FROM changes c WHERE c.description = digest AND c.description <> '' AND ?)"
		db = db.Where(usedByCovered, covered(ctx, access.Descriptions, "c.id"))
	}
	var row descriptionRow
	err := db.Take(&row).Error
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
			Body: compressor().EncodeAll(d.Body, nil), index: d.Index,
		}
	})
}

// saveDescriptions stores and indexes the rows that are new, and updates the fingerprints in reread. The head must be locked.
func saveDescriptions(tx *gorm.DB, rows []descriptionRow, reread []documents.Document) error {
	// One that is stored already may have been erased from the index, and must stay out.
	var unindexed []descriptionRow
	err := inBatches(rows, func(batch []descriptionRow) error {
		var stored []catalog.Digest
		digests := convert(batch, func(r descriptionRow) catalog.Digest { return r.Digest })
		err := tx.Model(&descriptionRow{}).Where("digest IN ?", digests).Pluck("digest", &stored).Error
		for _, row := range batch {
			if row.index != nil && !slices.Contains(stored, row.Digest) {
				unindexed = append(unindexed, row)
			}
		}
		return err
	})
	if err == nil {
		err = indexDescriptions(tx, unindexed)
	}
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(rows, 32) {
		if err := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(batch).Error; err != nil {
			return err
		}
	}
	for _, d := range reread {
		err := tx.Model(&descriptionRow{Digest: d.Digest}).Select("fingerprint", "rules", "variant").
			Updates(descriptionRow{Fingerprint: d.Fingerprint, Rules: d.Rules, Variant: d.Variant}).Error
		if err != nil {
			return err
		}
	}
	return nil
}
