// Package importer takes over from X-Road Catalog: it reads that program's database into an
// empty one of ours, and translates its settings. It never writes to the old database.
//
// Records are held in memory. Descriptions and error rows, which can be far larger, are streamed.
package importer

import (
	"context"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/legacydata"
)

const (
	// batch is the rows handed to the sink at a time.
	batch = 1000
	// sameRun is how far apart two stamps may be and still come from one run of the old collector.
	sameRun = time.Hour
)

// Options say how an old database is read.
type Options struct {
	// Zone is that of the old host.
	Zone   *time.Location
	Reader *description.Reader
	// CareOf keeps care-of names.
	CareOf bool
	// Progress, if set, is told of each stage's advance.
	Progress func(stage string, done, total int)
}

// A Store can be imported into.
type Store interface {
	Import(context.Context, func(legacydata.Sink) error) error
}

// Import copies all of source into store, or nothing.
func Import(ctx context.Context, source *Source, store Store, options Options) (Report, error) {
	j := &job{Options: options, ctx: ctx, source: source, report: Report{Profile: "default", Notes: []Note{}}}
	if j.Progress == nil {
		j.Progress = func(string, int, int) {}
	}
	err := store.Import(ctx, j.run)
	return j.report, err
}

// DryRun does all that Import does, but keeps nothing.
func DryRun(ctx context.Context, source *Source, options Options) (Report, error) {
	report, err := Import(ctx, source, nowhere{}, options)
	report.DryRun = true
	return report, err
}

type nowhere struct{}

func (nowhere) Import(_ context.Context, fill func(legacydata.Sink) error) error {
	return fill(nowhere{})
}
func (nowhere) Now() time.Time                            { return time.Now() }
func (nowhere) Documents([]documents.Document) error      { return nil }
func (nowhere) Log([]catalog.Change) error                { return nil }
func (nowhere) ExternalIDs([]legacydata.ExternalID) error { return nil }
func (nowhere) Errors([]legacydata.Error) error           { return nil }

// A job is one import.
type job struct {
	Options
	ctx    context.Context
	source *Source
	sink   legacydata.Sink
	// err is the first error in reading the records. Later steps then do nothing.
	err         error
	records     []catalog.Record
	externalIDs []legacydata.ExternalID
	report      Report
}

func (j *job) run(sink legacydata.Sink) error {
	j.sink = sink
	j.services(j.clients())
	if j.source.has("organization") {
		j.report.Profile = "fi"
		j.organizations()
		j.companies()
	}
	if j.err != nil {
		return j.err
	}
	j.checkRecords()
	if err := j.writeHistory(); err != nil {
		return err
	}
	j.report.ExternalIDs = len(j.externalIDs)
	if err := sink.ExternalIDs(j.externalIDs); err != nil {
		return err
	}
	return j.copyErrors()
}

func (j *job) add(record catalog.Record) {
	record = record.Tidy()
	j.records = append(j.records, record)
	j.report.count(record)
}

// checkRecords notes what is odd and yet imported as it is. Parents were added before their children.
func (j *job) checkRecords() {
	gone, now := map[catalog.ID]bool{}, j.sink.Now()
	for _, r := range j.records {
		if gone[r.ID] = !r.Active() || gone[r.ID.Parent()]; gone[r.ID] && r.Active() {
			j.report.note(underRemoved, r.ID, "")
		}
		if r.Created.After(r.Changed) || !r.Active() && r.Changed.After(r.Removed) || legacydata.Later(r.Changed, r.Removed).After(now) {
			j.report.note(oddStamps, r.ID, "")
		}
	}
}

func (j *job) writeHistory() error {
	steps, log := history(j.records, j.sink.Now()), entries{map[catalog.ID]bool{}}
	for some := range slices.Chunk(steps, batch) {
		if err := j.sink.Log(convert(some, log.of)); err != nil {
			return err
		}
		j.report.Changes += len(some)
		j.Progress("log entries", j.report.Changes, len(steps))
	}
	return nil
}
