package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// Use is the month's calls. Usage is counted by days in UTC, so its month is that of UTC.
type Use struct {
	Known    Known
	Coverage usage.Coverage
	// Providers has the one with the most calls first.
	Providers []ProviderUse
}

// ProviderUse counts the calls to a member's services, who made them, and the services that got them.
type ProviderUse struct {
	Provider            catalog.ID
	Calls               int64
	Consumers, Services int
}

func (s Sources) use(ctx context.Context, from, until time.Time) (Use, error) {
	if s.Usage == nil {
		return Use{Known: Withheld}, nil
	}
	window := usage.Window{From: sameDate(from), To: sameDate(until)}
	use := Use{Known: Partial, Coverage: s.Usage.Coverage("", window)}
	if use.Coverage.Complete && !use.Coverage.Limited {
		use.Known = Complete
	}
	var err error
	use.Providers, err = s.useByProvider(ctx, window)
	if use.Coverage.Blank() && len(use.Providers) == 0 {
		use.Known = Unknown
	}
	return use, err
}

// sameDate is the day in UTC that has the date which a time reads in its own zone.
func sameDate(t time.Time) usage.Day {
	return usage.DayOf(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC))
}

// useByProvider relies on the order of uses, which is by service, so that a provider's come together.
func (s Sources) useByProvider(ctx context.Context, window usage.Window) ([]ProviderUse, error) {
	var (
		providers []ProviderUse
		consumers map[catalog.ID]bool
		previous  usage.Use
	)
	for {
		uses, err := s.Usage.Uses(ctx, usage.Query{Window: window, AfterService: previous.Service, AfterConsumer: previous.Consumer, Limit: batch})
		if err != nil {
			return nil, err
		}
		for _, use := range uses {
			if use.Service.Member() != previous.Service.Member() {
				providers = append(providers, ProviderUse{Provider: use.Service.Member().ID()})
				consumers = map[catalog.ID]bool{}
			}
			consumers[use.Consumer] = true
			provider := &providers[len(providers)-1]
			provider.Calls += use.Calls
			provider.Consumers = len(consumers)
			if use.Service != previous.Service {
				provider.Services++
			}
			previous = use
		}
		if len(uses) < batch {
			slices.SortStableFunc(providers, func(a, b ProviderUse) int { return cmp.Compare(b.Calls, a.Calls) })
			return providers, nil
		}
	}
}
