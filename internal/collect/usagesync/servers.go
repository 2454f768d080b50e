package usagesync

import (
	"context"
	"sync"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// readServers reads every server side by side, as far as the pool lets them.
func (s *Sync) readServers(ctx context.Context, servers []catalog.ID, next map[catalog.ID]time.Time) Outcomes {
	asking, stop := context.WithCancel(ctx)
	defer stop()
	var (
		readers  sync.WaitGroup
		mu       sync.Mutex
		outcomes = Outcomes{}
	)
	for _, server := range servers {
		readers.Go(func() {
			fault := s.readServer(asking, server, next[server])
			mu.Lock()
			defer mu.Unlock()
			switch {
			case fault == nil || asking.Err() != nil:
			case fault.Reason == faults.Setup: // every other server would fail alike
				outcomes[""] = fault
				stop()
			default:
				outcomes[server] = fault
			}
		})
	}
	readers.Wait()
	return outcomes
}

// readServer reads one server's pages in order, from where its last reading ended. The first fault ends it for this run.
func (s *Sync) readServer(ctx context.Context, server catalog.ID, next time.Time) *faults.Fault {
	q := usage.Question{Server: server, From: next, To: s.Store.Now().Add(-closedTime).Truncate(time.Second)}
	if next.IsZero() {
		q.From = s.firstDay().Start()
	}
	q.From = latest(q.From, s.oldestKept().Start())
	// retained is true once a record has shown that the server still keeps the time that is being read.
	retained := false
	for q.From.Before(q.To) {
		page, fault := s.ask(ctx, q)
		if fault != nil || page.TooEarly {
			return fault
		}
		q.Fields = page.Fields
		if page.AskAgain {
			continue
		}
		span := usage.Span{Server: server, From: q.From, To: page.Next, Sight: page.Sight, Asker: s.Reader.Asker}
		if !retained {
			span.From = latest(q.From, s.retainedFrom(page))
		}
		if fault := s.commit(ctx, page, span); fault != nil {
			return fault
		}
		if page.Records == 0 { // only a full page has more behind it
			return nil
		}
		q.From, retained = page.Next, true
	}
	return nil
}

// retainedFrom is the time from which a server is known to have kept its records.
// A server answers for an earlier time with no records and no warning, so that time is unknown and not empty.
func (s *Sync) retainedFrom(page usage.Page) time.Time {
	assumed := s.Store.Now().AddDate(0, 0, -s.ServerDays).Truncate(time.Second)
	if page.Records > 0 && page.Oldest.Before(assumed) {
		return page.Oldest
	}
	return assumed
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
