// Package usagesync decides what to ask a source of usage, and what its answers are known to cover.
//
// Each page commits with the place where it ended, so a reading that is repeated or killed counts nothing twice and skips nothing.
// What could not be read is left out of the coverage, and a later run asks for it again.
package usagesync

import (
	"context"
	"sync"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// closedTime is how much of the latest time a Security Server does not serve yet.
const closedTime = time.Minute

// A Source gives one page, whole, or an error.
type Source interface {
	Ask(context.Context, usage.Question) (usage.Page, error)
}

// Config says how usage is read. In the zero Config it is neither read nor expired.
type Config struct {
	// Reader is zero if usage is not read.
	Reader usage.Reader
	// KeepDays is how many days of counts are kept.
	KeepDays int
	// ServerDays is how long Security Servers are taken to keep their records, which they cannot be asked.
	ServerDays int
}

// Call names the source in the record of failures.
func (c Config) Call() catalog.Call {
	if c.Reader.Source == usage.OpenData {
		return usage.OpenDataCall
	}
	return usage.MonitoringCall
}

// Store is what a reading needs of the database.
type Store interface {
	Now() time.Time
	Latest(ctx context.Context, before int64, filter queries.Filter, limit int) ([]catalog.Change, error)
	Description(context.Context, catalog.Digest) (documents.Document, error)

	BeginUsage(ctx context.Context, run int64, reader usage.Reader) (usage.Progress, error)
	CommitUsage(ctx context.Context, run int64, reading usage.Reading) error
	ExpireUsage(ctx context.Context, first usage.Day) error
}

// A Sync is one run's reading of usage.
type Sync struct {
	Config
	Store        Store
	Descriptions *description.Reader
	Run          int64
	// Ask has a worker put a question to the source.
	Ask func(context.Context, usage.Question) (usage.Page, *faults.Fault)

	operations sync.Map // of func() (*usage.Operations, error), by service
}

// Outcomes holds the fault of each Security Server that failed. The key "" stands for the source as a whole.
type Outcomes map[catalog.ID]*faults.Fault

var errNoServers = &faults.Fault{
	Class: faults.Ours, Blame: faults.BlameUs, Cause: "usage cannot be read, because no Security Server is known",
	Remedy: "Our server must serve the global configuration, which names them: xrcat doctor checks that. Or use --usage opendata=URL.",
}

// Read deletes the counts that are too old, and reads what is new. It asks the servers only if the source is their monitoring.
func (s *Sync) Read(ctx context.Context, servers []catalog.ID) Outcomes {
	if s.KeepDays > 0 {
		if err := s.Store.ExpireUsage(ctx, s.oldestKept()); err != nil {
			return Outcomes{"": notStored(err)}
		}
	}
	if s.Reader.Source == "" {
		return nil
	}
	progress, err := s.Store.BeginUsage(ctx, s.Run, s.Reader)
	if err != nil {
		return Outcomes{"": notStored(err)}
	}
	if s.Reader.Source == usage.OpenData {
		if fault := s.readOpenData(ctx, progress.Published); fault != nil {
			return Outcomes{"": fault}
		}
		return nil
	}
	if len(servers) == 0 {
		return Outcomes{"": errNoServers}
	}
	return s.readServers(ctx, servers, progress.Next)
}

func (s *Sync) oldestKept() usage.Day { return usage.Before(s.Store.Now(), s.KeepDays).From }

// firstDay is where a first reading begins.
func (s *Sync) firstDay() usage.Day { return usage.Before(s.Store.Now(), s.Reader.Days).From }

func notStored(err error) *faults.Fault {
	return &faults.Fault{
		Class: faults.Ours, Blame: faults.BlameUs, Reason: faults.Setup, Cause: "usage could not be stored",
		Remedy: "Check the database. The next run reads the same calls again.", Detail: err.Error(),
	}
}

func (s *Sync) ask(ctx context.Context, q usage.Question) (usage.Page, *faults.Fault) {
	q.Operations = func(service catalog.ID) (*usage.Operations, error) { return s.operationsOf(ctx, service) }
	return s.Ask(ctx, q)
}

func (s *Sync) commit(ctx context.Context, page usage.Page, span usage.Span) *faults.Fault {
	reading := usage.Reading{Span: span, Tally: page.Tally, FailuresHidden: page.FailuresHidden}
	if err := s.Store.CommitUsage(ctx, s.Run, reading); err != nil {
		return notStored(err)
	}
	return nil
}
