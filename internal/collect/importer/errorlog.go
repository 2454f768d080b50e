package importer

import (
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/legacydata"
)

// sameMoment is how near a failed listing must be to a removal to cast doubt on it. The old
// collector makes the other protocol's call in between.
const sameMoment = 2 * time.Minute

type errorRow struct {
	legacydata.Error
	RowID    int64     `json:"id"`
	Time     time.Time `json:"created"`
	Instance *string   `json:"x_road_instance"`
}

// copyErrors streams the error log, and notes the removals that a failure may have caused.
func (j *job) copyErrors() error {
	const table = "error_log"
	total, err := j.source.count(j.ctx, table)
	if err != nil {
		return err
	}
	removed := j.removals()
	var held []legacydata.Error
	size := 0
	flush := func() error {
		rows := held
		held, size, j.report.Errors = nil, 0, j.report.Errors+len(rows)
		j.Progress("error rows", j.report.Errors, max(total, 1))
		return j.sink.Errors(rows)
	}
	err = scan(j.ctx, j.source, table, "", func(r errorRow) error {
		e := r.Error
		if e.ID, e.Created, e.Instance = r.RowID, r.Time.UTC(), r.Instance; e.ID < 1 {
			j.report.note(skipped, "", "%s row %d: its id is below 1", table, e.ID)
			return nil
		}
		j.doubt(removed, e)
		if held, size = append(held, e), size+len(e.Message); len(held) < batch && size < heldBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// removals gives removed services by their subsystem, and removed members under no identifier.
func (j *job) removals() map[catalog.ID][]*catalog.Record {
	removed := map[catalog.ID][]*catalog.Record{}
	for i := range j.records {
		if r := &j.records[i]; !r.Active() && (r.Kind == catalog.KindService || r.Kind == catalog.KindMember) {
			removed[r.ID.Parent()] = append(removed[r.ID.Parent()], r)
		}
	}
	return removed
}

// doubt notes, once, each record that was removed as its listing failed.
func (j *job) doubt(removed map[catalog.ID][]*catalog.Record, e legacydata.Error) {
	var subject catalog.ID
	switch {
	case strings.HasPrefix(e.Message, "Error when fetching listClients"):
	case strings.HasPrefix(e.Message, "Fetch of ") && (e.ServiceCode == nil || *e.ServiceCode == "") && e.Subject() != "":
		subject = e.Subject()
	default:
		return
	}
	removed[subject] = slices.DeleteFunc(removed[subject], func(r *catalog.Record) bool {
		near := r.Removed.Sub(e.Created).Abs() <= sameMoment
		if near {
			j.report.note(doubtfulRemoval, r.ID, "error row %d", e.ID)
		}
		return near
	})
}
