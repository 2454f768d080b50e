package persistence

import (
	"context"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/queries"
)

const (
	importSetting = "import"
	// importedCall marks the rows of the failures table that came from X-Road Catalog's error log.
	importedCall catalog.Call = "import"
)

type externalIDRow struct {
	Type                               catalog.ServiceType
	ID                                 string
	Service                            catalog.ID
	Listed                             bool
	Digest                             catalog.Digest
	Created, Changed, Fetched, Removed micros
}

func (externalIDRow) TableName() string { return "external_ids" }

// An errorRow is a row of the failures table, as the old interfaces' error log reads it. An imported row is closed,
// belongs to no run, and carries the original inside its fault.
type errorRow struct {
	ID, Run                          int64
	Call                             catalog.Call
	Subject, Server                  catalog.ID
	Open                             bool
	Fault                            errorFault `gorm:"serializer:json"`
	FirstSeen, LastSeen, LastSuccess micros
}

type errorFault struct {
	faults.Fault
	Imported *legacydata.Error `json:"imported,omitempty"`
}

func (errorRow) TableName() string { return "failures" }

// inheritIDs stores external ids. An import may call it any number of times.
func (w *writer) inheritIDs(ids []legacydata.ExternalID) error {
	if len(ids) == 0 {
		return nil
	}
	return w.Create(convert(ids, func(e legacydata.ExternalID) externalIDRow {
		return externalIDRow{
			e.Type, e.ID, e.Service, e.Listed, e.Digest,
			microsOf(e.Created), microsOf(e.Changed), microsOf(e.Fetched), microsOf(e.Removed),
		}
	})).Error
}

// inheritErrors stores error rows under their own ids, which must be above 0. An import may
// call it any number of times. They expire as other failures do.
func (w *writer) inheritErrors(errs []legacydata.Error) error {
	if len(errs) == 0 {
		return nil
	}
	fault := faults.Fault{Class: faults.Transient, Blame: faults.BlameUnknown, Cause: "X-Road Catalog logged an error"}
	return w.Create(convert(errs, func(e legacydata.Error) errorRow {
		at := microsOf(e.Created)
		return errorRow{ID: e.ID, Call: importedCall, Subject: e.Subject(), Fault: errorFault{fault, &e}, FirstSeen: at, LastSeen: at}
	})).Error
}

// sealImport is an import's last step, after its log entries, ids and errors. It stores the time of the import, and
// makes the ids of new failures continue above the highest imported one.
func (w *writer) sealImport() error {
	if w.Name() == "postgres" {
		err := w.Exec("SELECT setval(pg_get_serial_sequence('failures', 'id'), max(id)) FROM failures HAVING max(id) > 0").Error
		if err != nil {
			return err
		}
	}
	seal := legacydata.Import{Time: w.now, Latest: w.now, Seq: w.head.Seq, Fetched: legacydata.Fetched{}}
	note := func(table legacydata.Table, changed, fetched time.Time) {
		seal.Latest = legacydata.Later(seal.Latest, changed)
		seal.Fetched.Note(table, fetched)
	}
	err := scanRecords(selectRecords(w.DB, queries.Query{Removed: true}), func(r catalog.Record) error {
		note(legacydata.TableOf(r.Kind, r.Source.Call), r.Changed, r.Fetched)
		return nil
	})
	if err != nil {
		return err
	}
	var latest []externalIDRow
	if err := w.Select("type, max(changed) AS changed, max(fetched) AS fetched").Group("type").Find(&latest).Error; err != nil {
		return err
	}
	for _, row := range latest {
		note(legacydata.Table(row.Type), row.Changed.time(), row.Fetched.time())
	}
	return upsert(w.DB, []settingRow[legacydata.Import]{{importSetting, seal}})
}

// Imported says when the catalogue was imported. It is zero if it never was.
func (s *Store) Imported(ctx context.Context) (legacydata.Import, error) {
	seal, err := setting[legacydata.Import](s.read(ctx), importSetting)
	return seal, failed("read the time of the import", err)
}
