package persistence

import (
	"slices"

	"github.com/xrcat/xrcat/catalog"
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
