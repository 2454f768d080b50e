package persistence

import (
	"context"
	"errors"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type holdRow struct {
	Subject             catalog.ID   `gorm:"primaryKey"`
	Call                catalog.Call `gorm:"primaryKey"`
	Reason              runstate.HoldReason
	Records             []catalog.ID `gorm:"serializer:json"`
	Token               string
	Runs                int
	Since, GraceEnds    micros
	Confirmed, Rejected bool
}

func (holdRow) TableName() string { return "holds" }

func (r holdRow) hold() runstate.Hold {
	return runstate.Hold{
		Source: catalog.Source{Call: r.Call, Subject: r.Subject}, Reason: r.Reason, Records: r.Records, Token: r.Token, Runs: r.Runs,
		Since: r.Since.time(), GraceEnds: r.GraceEnds.time(), Confirmed: r.Confirmed, Rejected: r.Rejected,
	}
}

// Holds gives the removals that are held back, each with what it would remove and when.
func (s *Store) Holds(ctx context.Context) ([]runstate.Hold, error) {
	var rows []holdRow
	err := s.read(ctx).Where(covered(ctx, access.Operations, "subject")).Order("subject, call").Find(&rows).Error
	if err != nil {
		return nil, failed("read held removals", err)
	}
	holds, err := s.describeHolds(ctx, rows...)
	return holds, failed("read held removals", err)
}

// describeHolds works out what each hold would remove, and when.
func (s *Store) describeHolds(ctx context.Context, rows ...holdRow) ([]runstate.Hold, error) {
	upcoming, err := s.upcomingRuns(ctx)
	if err != nil {
		return nil, err
	}
	holds := convert(rows, holdRow.hold)
	for i := range holds {
		hold := &holds[i]
		hold.Forecast(upcoming[runstate.InstanceOf(hold.Subject)])
		hold.Removes, err = s.removedBy(ctx, *hold)
		if err != nil {
			return nil, err
		}
	}
	return holds, nil
}

// removedBy counts the records that go if a hold is carried out.
func (s *Store) removedBy(ctx context.Context, hold runstate.Hold) (counts runstate.Counts, err error) {
	if hold.Reason == runstate.CutOff { // the service only gets the shorter description
		return counts, nil
	}
	var subsystems []catalog.ID
	for _, id := range hold.Records {
		if id.Kind() == catalog.KindSubsystem {
			if hold.Call == catalog.GlobalConf { // the subsystem only loses its server
				continue
			}
			subsystems = append(subsystems, id)
		}
		counts.Add(id.Kind(), 1)
	}
	err = inBatches(subsystems, func(batch []catalog.ID) error {
		var services int64
		err := s.read(ctx).Table("records").Where("subject IN ? AND active", batch).Count(&services).Error
		counts.Services += int(services)
		return err
	})
	return counts, err
}

// Confirm lets the next run that sees the same removal carry it out. It overrides a rejection.
func (s *Store) Confirm(ctx context.Context, token string) (runstate.Hold, error) {
	return s.decide(ctx, token, true)
}

// Reject keeps a hold's records for as long as the same removal is seen. It overrides a confirmation that no run has carried out.
func (s *Store) Reject(ctx context.Context, token string) (runstate.Hold, error) {
	return s.decide(ctx, token, false)
}

var errNoSuchHold = errkind.New(errkind.ErrNotFound, "not found: it has been carried out, or runs now see another removal or none")

func (s *Store) decide(ctx context.Context, token string, confirmed bool) (runstate.Hold, error) {
	var rows []holdRow
	err := s.write(ctx, func(w *writer) error {
		if err := w.Where("token = ?", token).Find(&rows).Error; err != nil {
			return err
		}
		if len(rows) == 0 {
			return errNoSuchHold
		}
		rows[0].Confirmed, rows[0].Rejected = confirmed, !confirmed
		return w.Save(&rows[0]).Error
	})
	if err != nil {
		return runstate.Hold{}, failed("decide on a held removal", err)
	}
	holds, err := s.describeHolds(ctx, rows[0])
	if err != nil {
		return runstate.Hold{}, failed("decide on a held removal", err)
	}
	return holds[0], nil
}

var errRejectedMeanwhile = errors.New("an administrator rejected a removal that this run was about to carry out")

// saveHolds stores a run's holds. An administrator may have decided on one since the run read them, and that decision stands.
func (w *writer) saveHolds(u runstate.Update) error {
	if len(u.Holds)+len(u.Released) == 0 {
		return nil
	}
	var decided []holdRow
	if err := w.Omit("records").Where("confirmed OR rejected").Find(&decided).Error; err != nil {
		return err
	}
	decisions := map[string]holdRow{}
	for _, row := range decided {
		if row.Rejected && slices.Contains(u.CarriedOut, row.Token) {
			return errRejectedMeanwhile
		}
		decisions[row.Token] = row
	}
	for _, source := range u.Released {
		if err := w.Delete(&holdRow{Subject: source.Subject, Call: source.Call}).Error; err != nil {
			return err
		}
	}
	latest := lastOfEach(u.Holds, func(h runstate.Hold) catalog.Source { return h.Source })
	return upsert(w.DB, convert(latest, func(h runstate.Hold) holdRow {
		return holdRow{
			Subject: h.Subject, Call: h.Call, Reason: h.Reason, Records: h.Records, Token: h.Token, Runs: h.Runs,
			Since: microsOf(h.Since), GraceEnds: microsOf(h.GraceEnds),
			Confirmed: decisions[h.Token].Confirmed, Rejected: decisions[h.Token].Rejected,
		}
	}))
}
