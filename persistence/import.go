package persistence

import (
	"context"
	"errors"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/snapshots"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// Import lets fill write an old system's history into an empty database, in one transaction.
func (s *Store) Import(ctx context.Context, fill func(legacydata.Sink) error) error {
	return s.writeIntoEmpty(ctx, func(w *writer) error {
		if err := fill(importSink{w}); err != nil {
			return err
		}
		return w.sealImport()
	})
}

// ImportSnapshots is Import for the files of Estonia's collector.
func (s *Store) ImportSnapshots(ctx context.Context, fill func(snapshots.Sink) error) error {
	return s.writeIntoEmpty(ctx, func(w *writer) error { return fill(importSink{w}) })
}

func (s *Store) writeIntoEmpty(ctx context.Context, do func(*writer) error) error {
	return s.write(ctx, func(w *writer) error {
		if s.engine.types().Postgres {
			// The old database can keep fill waiting far longer than a harvest's commit may.
			if err := w.Exec("SET LOCAL idle_in_transaction_session_timeout = '1h'").Error; err != nil {
				return err
			}
		}
		var failures []int64
		if err := w.Table("failures").Limit(1).Pluck("id", &failures).Error; err != nil {
			return err
		}
		if w.head.Seq > 0 || w.head.Run > 0 || len(failures) > 0 {
			return errors.New("the database is not empty: give --db a new SQLite file, or a PostgreSQL database that xrcat has not collected or imported into")
		}
		return do(w)
	})
}

type importSink struct{ w *writer }

func (s importSink) Now() time.Time { return s.w.now }

func (s importSink) Documents(docs []documents.Document) error {
	return failed("store descriptions", saveDescriptions(s.w.DB, pack(docs), nil))
}

func (s importSink) Log(changes []catalog.Change) error {
	return failed("store the history", s.w.log(changes))
}

func (s importSink) Comparisons(comparisons []verdict.Comparison) error {
	return failed("store findings", s.w.saveComparisons(packComparisons(comparisons)))
}

func (s importSink) Archive(archive snapshots.Archive) error {
	return failed("store the times and links of snapshots", s.w.archive(archive))
}

func (s importSink) ExternalIDs(ids []legacydata.ExternalID) error {
	return failed("store external ids", s.w.inheritIDs(ids))
}

func (s importSink) Errors(rows []legacydata.Error) error {
	return failed("store error rows", s.w.inheritErrors(rows))
}
