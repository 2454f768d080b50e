package persistence

import (
	"context"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

type ungradedRow struct {
	Seq int64 `gorm:"primaryKey;autoIncrement:false"`
}

func (ungradedRow) TableName() string { return "ungraded" }

// presumeLevels gives a level to the entries that come without one, as those of an edit or an import do.
// An entry whose descriptions are still to be compared is a warning, and joins the ungraded.
func (w *writer) presumeLevels(changes []catalog.Change) error {
	var ungraded []ungradedRow
	for i := range changes {
		change := &changes[i]
		switch {
		case change.Level != "":
		case change.Breaking:
			change.Level = catalog.LevelBreaking
		case needsComparison(*change):
			change.Level = catalog.LevelWarning
			ungraded = append(ungraded, ungradedRow{Seq: w.head.Seq + int64(i) + 1})
		default:
			change.Level = catalog.LevelInfo
		}
	}
	if len(ungraded) == 0 {
		return nil
	}
	return w.Create(ungraded).Error
}

// needsComparison reports whether an entry's level depends on the state of its service before it.
// A redaction changes nothing that the provider offers.
func needsComparison(change catalog.Change) bool {
	if change.Kind != catalog.KindService || slices.Contains(change.Fields, "redacted") {
		return false
	}
	return change.Op == catalog.Restored && len(change.Fields) > 0 || slices.Contains(change.Fields, "description")
}

// Ungraded gives up to limit entries whose descriptions are still to be compared, oldest first, and how many there are in all.
// They come from an earlier release or an import. It is empty but for an administrator.
func (s *Store) Ungraded(ctx context.Context, limit int) (entries []verdict.Transition, total int64, err error) {
	if !access.From(ctx).Admin {
		return nil, 0, nil
	}
	var rows []struct {
		Seq      int64
		Old, New catalog.Record `gorm:"serializer:json"`
	}
	err = s.read(ctx).Raw(`
		SELECT c.seq, c.data AS "new",
		       (SELECT p.data FROM changes p WHERE p.id = c.id AND p.seq < c.seq ORDER BY p.seq DESC LIMIT 1) AS "old"
		FROM (SELECT seq FROM ungraded ORDER BY seq LIMIT ?) u JOIN changes c ON c.seq = u.seq`, limit).Scan(&rows).Error
	if err == nil && len(rows) > 0 {
		err = s.read(ctx).Model(&ungradedRow{}).Count(&total).Error
	}
	for _, row := range rows {
		entries = append(entries, verdict.Transition(row))
	}
	return entries, total, failed("read the entries without a level", err)
}

// Grade stores comparisons that entries of the log need, and gives ungraded entries their levels, by seq.
func (s *Store) Grade(ctx context.Context, levels map[int64]catalog.Level, comparisons []verdict.Comparison) error {
	rows := packComparisons(comparisons)
	seqs := map[catalog.Level][]int64{}
	for seq, level := range levels {
		seqs[level] = append(seqs[level], seq)
	}
	return failed("store levels", s.write(ctx, func(w *writer) error {
		for level, graded := range seqs {
			queued := "seq IN (SELECT seq FROM ungraded WHERE seq IN " + literals(graded) + ")"
			err := w.Exec("UPDATE changes SET level = ?, breaking = ? WHERE "+queued, level, level == catalog.LevelBreaking).Error
			if err != nil {
				return err
			}
			if err := w.Exec("DELETE FROM ungraded WHERE seq IN " + literals(graded)).Error; err != nil {
				return err
			}
		}
		return w.saveComparisons(rows)
	}))
}
