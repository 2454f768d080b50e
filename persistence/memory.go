package persistence

import (
	"context"
	"errors"

	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type answerRow struct {
	Subject catalog.ID   `gorm:"primaryKey"`
	Call    catalog.Call `gorm:"primaryKey"`
	Time    micros
	Version string
	// FirstTime is zero for a source that answered before the database had this column.
	FirstTime micros
}

func (answerRow) TableName() string { return "answers" }

// Memory gives what earlier runs left for the next.
func (s *Store) Memory(ctx context.Context) (runstate.Memory, error) {
	var answers []answerRow
	err1 := s.read(ctx).Find(&answers).Error
	failures, err2 := s.Failures(ctx, queries.FailureQuery{})
	var holds []holdRow
	err3 := s.read(ctx).Find(&holds).Error
	breakers, err4 := s.Breakers(ctx)
	instances, err5 := s.KnownInstances(ctx)
	m := runstate.Memory{
		Answers: make(map[catalog.Source]runstate.Answer, len(answers)), Failures: map[runstate.Question]runstate.Failure{},
		Holds: map[catalog.Source]runstate.Hold{}, Breakers: map[string]faults.Breaker{}, Instances: instances,
	}
	for _, a := range answers {
		source := catalog.Source{Call: a.Call, Subject: a.Subject}
		m.Answers[source] = runstate.Answer{Source: source, Time: a.Time.time(), Version: a.Version}
	}
	for _, f := range failures {
		m.Failures[f.Question] = f
	}
	for _, hold := range convert(holds, holdRow.hold) {
		m.Holds[hold.Source] = hold
	}
	for _, b := range breakers {
		m.Breakers[b.Key] = b
	}
	return m, failed("read what the last run learnt", errors.Join(err1, err2, err3, err4, err5))
}

// remember stores the parts of an update that stay out of the change log.
func (w *writer) remember(run runstate.Run, u runstate.Update) error {
	latest := lastOfEach(u.Answers, func(a runstate.Answer) catalog.Source { return a.Source })
	answers := convert(latest, func(a runstate.Answer) answerRow {
		return answerRow{a.Subject, a.Call, microsOf(w.now), a.Version, microsOf(w.now)}
	})
	keepFirst := clause.OnConflict{
		Columns: []clause.Column{{Name: "subject"}, {Name: "call"}}, DoUpdates: clause.AssignmentColumns([]string{"time", "version"}),
	}
	if err := inBatches(answers, func(rows []answerRow) error { return w.Clauses(keepFirst).Create(rows).Error }); err != nil {
		return err
	}
	if run.Trigger == runstate.Recheck {
		if err := w.dropRepeated(u.Failures); err != nil {
			return err
		}
	}
	if err := w.saveFailures(run.ID, u.Failures, u.Recovered); err != nil {
		return err
	}
	return w.saveHolds(u)
}
