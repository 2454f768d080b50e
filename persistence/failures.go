package persistence

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type failureRow struct {
	ID, Run                          int64
	Call                             catalog.Call
	Subject, Server                  catalog.ID
	Open                             bool
	Fault                            faults.Fault `gorm:"serializer:json"`
	FirstSeen, LastSeen, LastSuccess micros
}

func (failureRow) TableName() string { return "failures" }

// failure gives the row as the caller of ctx may see it.
func (r failureRow) failure(ctx context.Context) runstate.Failure {
	grant := access.From(ctx)
	if !grant.Admin {
		r.Fault.Detail = ""
	}
	if !grant.Covers(access.Operations, r.Server) { // a subsystem can be hosted by another member
		r.Server = ""
	}
	return runstate.Failure{
		ID: r.ID, Run: r.Run, Question: runstate.Question{Source: catalog.Source{Call: r.Call, Subject: r.Subject}, Server: r.Server},
		Fault: r.Fault, FirstSeen: r.FirstSeen.time(), LastSeen: r.LastSeen.time(), LastSuccess: r.LastSuccess.time(),
	}
}

// Failures gives what is failing now. Only an administrator gets the other side's own text.
func (s *Store) Failures(ctx context.Context, q queries.FailureQuery) ([]runstate.Failure, error) {
	db := s.read(ctx).Where("open AND id > ?", q.After).Where(covered(ctx, access.Operations, "subject")).Order("id")
	if q.Under != "" {
		db = db.Where(under("subject", q.Under))
	}
	if q.Limit > 0 {
		db = db.Limit(q.Limit)
	}
	var rows []failureRow
	err := db.Find(&rows).Error
	return convert(rows, func(r failureRow) runstate.Failure { return r.failure(ctx) }), failed("read failures", err)
}

func questionOf(f runstate.Failure) runstate.Question { return f.Question }

// openFailures selects the open failures of some questions.
func (w *writer) openFailures(questions []runstate.Question) *gorm.DB {
	subjects := convert(questions, func(q runstate.Question) catalog.ID { return q.Subject })
	keys := convert(questions, func(q runstate.Question) []any { return []any{q.Subject, q.Call, q.Server} })
	return w.Model(&failureRow{}).Where("open AND subject IN ? AND (subject, call, server) IN ?", subjects, keys)
}

// dropRepeated deletes the open failures that are about to be stored again, so that rechecks do not fill the error log.
func (w *writer) dropRepeated(failures []runstate.Failure) error {
	return inBatches(convert(failures, questionOf), func(batch []runstate.Question) error {
		return w.openFailures(batch).Delete(&failureRow{}).Error
	})
}

// saveFailures closes the open failure of each question, and opens a new one where it failed again.
func (w *writer) saveFailures(run int64, failures []runstate.Failure, recovered []runstate.Question) error {
	failures = lastOfEach(failures, questionOf)
	err := inBatches(slices.Concat(recovered, convert(failures, questionOf)), func(batch []runstate.Question) error {
		return w.openFailures(batch).Update("open", false).Error
	})
	if err != nil || len(failures) == 0 {
		return err
	}
	return w.Create(convert(failures, func(f runstate.Failure) failureRow {
		if f.FirstSeen.IsZero() {
			f.FirstSeen = w.now
		}
		return failureRow{
			Run: run, Call: f.Call, Subject: f.Subject, Server: f.Server, Open: true, Fault: f.Fault,
			FirstSeen: microsOf(f.FirstSeen), LastSeen: microsOf(w.now), LastSuccess: microsOf(f.LastSuccess),
		}
	})).Error
}

// Health says which of the subsystems and services could not be refreshed. Healthy ones are
// left out, and so is the cause unless the caller may see failures.
func (s *Store) Health(ctx context.Context, records []catalog.Record) (map[catalog.ID]runstate.Health, error) {
	records = slices.DeleteFunc(slices.Clone(records), func(r catalog.Record) bool {
		return !r.Active() || r.Kind != catalog.KindService && r.Kind != catalog.KindSubsystem
	})
	troubles := map[catalog.Source]runstate.Health{}
	err := inBatches(records, func(batch []catalog.Record) error {
		var subjects []catalog.ID
		for _, r := range batch {
			subjects = append(subjects, r.ID, r.ID.Parent())
		}
		var failures []failureRow
		if err := s.read(ctx).Where("open AND server = '' AND subject IN ?", subjects).Find(&failures).Error; err != nil {
			return err
		}
		for _, f := range failures {
			status := runstate.Failing
			if f.Subject.Kind() == catalog.KindSubsystem && (f.Fault.Silences() || f.Fault.Class == faults.Down) {
				status = runstate.Unreachable
			}
			source := catalog.Source{Call: f.Call, Subject: f.Subject}
			troubles[source] = runstate.Health{Status: status, Since: f.FirstSeen.time(), Cause: f.Fault.Cause}
		}
		var holds []holdRow
		err := s.read(ctx).Omit("records").Where("call = ? AND subject IN ?", runstate.Hosting, subjects).Find(&holds).Error
		for _, h := range holds {
			const cause = "the subsystem is on no Security Server"
			troubles[h.hold().Source] = runstate.Health{Status: runstate.Unreachable, Since: h.Since.time(), Cause: cause}
		}
		return err
	})
	health := map[catalog.ID]runstate.Health{}
	for _, r := range records {
		for _, source := range bearingOn(r) {
			if h, troubled := troubles[source]; troubled {
				if !access.From(ctx).Covers(access.Operations, r.ID) {
					h.Cause = ""
				}
				health[r.ID] = h
				break
			}
		}
	}
	return health, failed("read health", err)
}

// bearingOn lists the sources whose trouble makes a record doubtful, the gravest first.
func bearingOn(r catalog.Record) []catalog.Source {
	if r.Kind == catalog.KindSubsystem {
		return []catalog.Source{
			{Call: runstate.Hosting, Subject: r.ID}, {Call: catalog.ListSOAP, Subject: r.ID}, {Call: catalog.ListREST, Subject: r.ID},
		}
	}
	return []catalog.Source{
		{Call: runstate.Hosting, Subject: r.ID.Parent()}, r.Source,
		{Call: catalog.GetWSDL, Subject: r.ID}, {Call: catalog.GetOpenAPI, Subject: r.ID},
	}
}
