package persistence

import (
	"context"
	"errors"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type answerRow struct {
	Subject catalog.ID   `gorm:"primaryKey"`
	Call    catalog.Call `gorm:"primaryKey"`
	Time    micros
	Version string
}

func (answerRow) TableName() string { return "answers" }

type holdRow struct {
	Subject   catalog.ID   `gorm:"primaryKey"`
	Call      catalog.Call `gorm:"primaryKey"`
	Reason    runstate.HoldReason
	Records   []catalog.ID `gorm:"serializer:json"`
	Token     string
	Runs      int
	Since     micros
	Confirmed bool
}

func (holdRow) TableName() string { return "holds" }

func (r holdRow) hold() runstate.Hold {
	return runstate.Hold{
		Source: catalog.Source{Call: r.Call, Subject: r.Subject}, Reason: r.Reason, Records: r.Records,
		Token: r.Token, Runs: r.Runs, Since: r.Since.time(), Confirmed: r.Confirmed,
	}
}

type breakerRow struct {
	Key      string `gorm:"primaryKey"`
	Failures int
	Opened   micros
	Tried    []catalog.ID `gorm:"serializer:json"`
}

func (breakerRow) TableName() string { return "breakers" }

// Memory gives what earlier runs left for the next.
func (s *Store) Memory(ctx context.Context) (runstate.Memory, error) {
	var answers []answerRow
	err1 := s.read(ctx).Find(&answers).Error
	failures, err2 := s.Failures(ctx, queries.FailureQuery{})
	holds, err3 := s.Holds(ctx)
	breakers, err4 := s.Breakers(ctx)
	m := runstate.Memory{
		Answers: make(map[catalog.Source]runstate.Answer, len(answers)), Failures: map[runstate.Question]runstate.Failure{},
		Holds: map[catalog.Source]runstate.Hold{}, Breakers: map[string]faults.Breaker{},
	}
	for _, a := range answers {
		source := catalog.Source{Call: a.Call, Subject: a.Subject}
		m.Answers[source] = runstate.Answer{Source: source, Time: a.Time.time(), Version: a.Version}
	}
	for _, f := range failures {
		m.Failures[f.Question] = f
	}
	for _, h := range holds {
		m.Holds[h.Source] = h
	}
	for _, b := range breakers {
		m.Breakers[b.Key] = b
	}
	return m, failed("read what the last run learnt", errors.Join(err1, err2, err3, err4))
}

// Holds gives the removals that are held back.
func (s *Store) Holds(ctx context.Context) ([]runstate.Hold, error) {
	var rows []holdRow
	err := s.read(ctx).Where(covered(ctx, access.Operations, "subject")).Order("subject, call").Find(&rows).Error
	return convert(rows, holdRow.hold), failed("read held removals", err)
}

// Confirm lets the next run that sees the same removal carry it out.
func (s *Store) Confirm(ctx context.Context, token string) (hold runstate.Hold, err error) {
	err = s.write(ctx, func(w *writer) error {
		var row holdRow
		if err := w.Where("token = ?", token).Take(&row).Error; err != nil {
			return err
		}
		row.Confirmed = true
		hold = row.hold()
		return w.Save(&row).Error
	})
	return hold, failed("confirm a held removal", err)
}

// Breakers gives those that have counted a failure.
func (s *Store) Breakers(ctx context.Context) ([]faults.Breaker, error) {
	var rows []breakerRow
	err := s.read(ctx).Order("key").Find(&rows).Error
	return convert(rows, func(r breakerRow) faults.Breaker {
		return faults.Breaker{Key: r.Key, Failures: r.Failures, Opened: r.Opened.time(), Tried: r.Tried}
	}), failed("read breakers", err)
}

// SaveBreaker stores what a call outside any run has learnt.
func (s *Store) SaveBreaker(ctx context.Context, b faults.Breaker) error {
	return failed("save a breaker", s.write(ctx, func(w *writer) error { return w.saveBreakers([]faults.Breaker{b}) }))
}

// remember stores the parts of an update that stay out of the change log.
func (w *writer) remember(run int64, u runstate.Update) error {
	latest := lastOfEach(u.Answers, func(a runstate.Answer) catalog.Source { return a.Source })
	answers := convert(latest, func(a runstate.Answer) answerRow {
		return answerRow{a.Subject, a.Call, microsOf(w.now), a.Version}
	})
	if err := upsert(w.DB, answers); err != nil {
		return err
	}
	if err := w.saveFailures(run, u.Failures, u.Recovered); err != nil {
		return err
	}
	if err := w.saveHolds(u.Holds, u.Released); err != nil {
		return err
	}
	return w.saveBreakers(u.Breakers)
}

func (w *writer) saveHolds(holds []runstate.Hold, released []catalog.Source) error {
	for _, source := range released {
		if err := w.Delete(&holdRow{Subject: source.Subject, Call: source.Call}).Error; err != nil {
			return err
		}
	}
	if len(holds) == 0 {
		return nil
	}
	var confirmed []string // perhaps since the run read them
	if err := w.Model(&holdRow{}).Where("confirmed").Pluck("token", &confirmed).Error; err != nil {
		return err
	}
	return upsert(w.DB, convert(lastOfEach(holds, func(h runstate.Hold) catalog.Source { return h.Source }), func(h runstate.Hold) holdRow {
		return holdRow{h.Subject, h.Call, h.Reason, h.Records, h.Token, h.Runs, microsOf(h.Since), slices.Contains(confirmed, h.Token)}
	}))
}

func (w *writer) saveBreakers(breakers []faults.Breaker) error {
	var rows []breakerRow
	var healthy []string
	for _, b := range lastOfEach(breakers, func(b faults.Breaker) string { return b.Key }) {
		if b.Failures == 0 {
			healthy = append(healthy, b.Key)
		} else {
			rows = append(rows, breakerRow{b.Key, b.Failures, microsOf(b.Opened), append([]catalog.ID{}, b.Tried...)})
		}
	}
	if err := inBatches(healthy, func(keys []string) error { return w.Where("key IN ?", keys).Delete(&breakerRow{}).Error }); err != nil {
		return err
	}
	return upsert(w.DB, rows)
}
