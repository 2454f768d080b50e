package report

import (
	"context"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// Uncollected is the subsystems that could not be listed, and the services whose descriptions could not be fetched.
type Uncollected struct {
	Known Known
	// Since is the start of the month's first run that is still on record.
	Since    time.Time
	Subjects []Failed
}

// Failed is the month's last failure of a subsystem or a service.
type Failed struct {
	runstate.Failure
	// Services counts those that it left unrefreshed, of the ones that the catalogue had as the month ended.
	Services int
}

func (s Sources) uncollected(ctx context.Context, from, until time.Time) (Uncollected, error) {
	if !access.From(ctx).Has(access.Operations) {
		return Uncollected{Known: Withheld}, nil
	}
	started, followsExpired, err := s.Store.FirstRunFrom(ctx, from)
	if err != nil || started.IsZero() || started.After(until) {
		return Uncollected{Known: Unknown}, err
	}
	u := Uncollected{Known: Complete, Since: started}
	if followsExpired {
		u.Known = Partial
	}
	failures, err := s.Store.FailedDuring(ctx, from, until)
	if err != nil {
		return u, err
	}
	for some := range slices.Chunk(failures, 200) {
		counted, err := s.countServices(ctx, some, until)
		if err != nil {
			return u, err
		}
		u.Subjects = append(u.Subjects, counted...)
	}
	slices.SortStableFunc(u.Subjects, func(a, b Failed) int { return b.Services - a.Services })
	return u, nil
}

func (s Sources) countServices(ctx context.Context, failures []runstate.Failure, at time.Time) ([]Failed, error) {
	subjects := make([]catalog.ID, len(failures))
	for i, f := range failures {
		subjects[i] = f.Subject
	}
	below, err := s.Store.Below(ctx, subjects, at)
	slices.Sort(below)
	services := map[catalog.ID]int{}
	for _, id := range slices.Compact(below) {
		services[id.Parent()]++
	}
	counted := make([]Failed, len(failures))
	for i, f := range failures {
		counted[i] = Failed{f, services[f.Subject]}
		if f.Subject.Kind() == catalog.KindService {
			counted[i].Services = 1
		}
	}
	return counted, err
}
