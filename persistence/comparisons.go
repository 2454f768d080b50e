package persistence

import (
	"context"
	"encoding/json"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// keptAsked is how many comparisons are kept that readers asked for, and that no entry of the log needs.
const keptAsked = 10_000

type comparisonRow struct {
	OldVersion catalog.Digest `gorm:"primaryKey"`
	NewVersion catalog.Digest `gorm:"primaryKey"`
	Asked      micros
	Findings   []byte
}

func (comparisonRow) TableName() string { return "comparisons" }

// A storedFinding adds the scope that a finding's own JSON leaves out.
type storedFinding struct {
	verdict.Finding
	StoredScope verdict.Scope `json:"scope,omitempty"`
}

// Findings gives the stored comparison of two versions of a description, or errkind.ErrNotFound.
func (s *Store) Findings(ctx context.Context, pair verdict.Pair) (verdict.Findings, error) {
	var row comparisonRow
	mayRead := func(digest catalog.Digest) *gorm.DB { return s.readable(ctx, digest).Select("1") }
	err := s.read(ctx).Where("old_version = ? AND new_version = ?", pair.Old, pair.New).
		Where("EXISTS (?) AND EXISTS (?)", mayRead(pair.Old), mayRead(pair.New)).Take(&row).Error
	if err != nil {
		return nil, failed("read findings", err)
	}
	var stored []storedFinding
	text, err := decompressor().DecodeAll(row.Findings, nil)
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	findings := convert(stored, func(f storedFinding) verdict.Finding {
		f.Scope = f.StoredScope
		return f.Finding
	})
	return findings, failed("read findings", err)
}

// KeepComparison stores a comparison that was made for a reader. It stays for good if an entry of the log needs it.
// Otherwise it gives way to later ones, so that readers cannot fill the database.
func (s *Store) KeepComparison(ctx context.Context, comparison verdict.Comparison, ofEntry bool) error {
	rows := packComparisons([]verdict.Comparison{comparison})
	if len(rows) == 0 {
		return nil
	}
	return failed("store findings", s.write(ctx, func(w *writer) error {
		if ofEntry {
			return w.saveComparisons(rows)
		}
		rows[0].Asked = microsOf(w.now)
		if err := w.saveComparisons(rows); err != nil {
			return err
		}
		const oldestKept = "SELECT asked FROM comparisons WHERE asked > 0 ORDER BY asked DESC LIMIT 1 OFFSET ?"
		return w.Exec("DELETE FROM comparisons WHERE asked > 0 AND asked < ("+oldestKept+")", keptAsked-1).Error
	}))
}

// packComparisons compresses those that are to be stored. Callers do it before they lock the head.
func packComparisons(comparisons []verdict.Comparison) []comparisonRow {
	lasting := slices.DeleteFunc(slices.Clone(comparisons), func(c verdict.Comparison) bool { return c.Provisional })
	lasting = lastOfEach(lasting, func(c verdict.Comparison) verdict.Pair { return c.Pair })
	return convert(lasting, func(c verdict.Comparison) comparisonRow {
		stored := convert(c.Findings, func(f verdict.Finding) storedFinding { return storedFinding{f, f.Scope} })
		text, _ := json.Marshal(stored) // plain data
		return comparisonRow{OldVersion: c.Old, NewVersion: c.New, Findings: compressor().EncodeAll(text, nil)}
	})
}

// saveComparisons stores the rows whose two versions are both stored. Findings quote their descriptions,
// so those of a version that was redacted while they were being made must stay out.
func (w *writer) saveComparisons(rows []comparisonRow) error {
	var versions []catalog.Digest
	for _, row := range rows {
		versions = append(versions, row.OldVersion, row.NewVersion)
	}
	stored, err := storedDigests(w.DB, versions)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row comparisonRow) bool { return !stored[row.OldVersion] || !stored[row.NewVersion] })
	if len(rows) == 0 {
		return nil
	}
	// A row that an entry needs is never replaced, so that the entry's findings stay as they were first given.
	unlessOfEntry := clause.OnConflict{
		Columns: []clause.Column{{Name: "old_version"}, {Name: "new_version"}}, UpdateAll: true,
		Where: clause.Where{Exprs: []clause.Expression{gorm.Expr("comparisons.asked > 0")}},
	}
	return w.Clauses(unlessOfEntry).Create(rows).Error
}

// eraseDerived deletes the imports that were stored with descriptions, and the findings about any of them.
func (w *writer) eraseDerived(descriptions []catalog.Digest) error {
	const versions = "(SELECT digest FROM descriptions WHERE digest IN @erased OR imported_by IN @erased AND imported_by <> '')"
	erased := map[string]any{"erased": descriptions}
	if err := w.Exec("DELETE FROM comparisons WHERE old_version IN "+versions+" OR new_version IN "+versions, erased).Error; err != nil {
		return err
	}
	return w.Exec("DELETE FROM descriptions WHERE imported_by IN ? AND imported_by <> ''", descriptions).Error
}
