// Package estonia takes over from Estonia's catalogue collector: it replays that program's folder of
// snapshots into an empty database of ours, and translates its settings. It never writes to the folder.
//
// The present state of the catalogue is held in memory. Snapshots and descriptions are read one at a time.
package estonia

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/snapshots"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// A Store can be imported into.
type Store interface {
	ImportSnapshots(context.Context, func(snapshots.Sink) error) error
}

// Import replays all of source into store, or nothing.
func Import(ctx context.Context, source *Source, store Store, options importer.Options) (Report, error) {
	if options.Progress == nil {
		options.Progress = func(string, int, int) {}
	}
	report := newReport()
	err := store.ImportSnapshots(ctx, func(sink snapshots.Sink) error {
		return newReplay(sink, options, report).run(ctx, source)
	})
	return *report, err
}

// DryRun does all that Import does, but keeps nothing.
func DryRun(ctx context.Context, source *Source, options importer.Options) (Report, error) {
	report, err := Import(ctx, source, nowhere{}, options)
	report.DryRun = true
	return report, err
}

type nowhere struct{}

func (nowhere) ImportSnapshots(_ context.Context, fill func(snapshots.Sink) error) error {
	return fill(nowhere{})
}
func (nowhere) Now() time.Time                         { return time.Now() }
func (nowhere) Documents([]documents.Document) error   { return nil }
func (nowhere) Comparisons([]verdict.Comparison) error { return nil }
func (nowhere) Log([]catalog.Change) error             { return nil }
func (nowhere) Archive(snapshots.Archive) error        { return nil }

func (r *replay) run(ctx context.Context, source *Source) error {
	files := source.inOrder(r.Zone, r.report)
	var lastProblem error
	for i, file := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		subsystems, err := file.folder.read(file.name, r.report)
		if err != nil {
			lastProblem = fmt.Errorf("%s: %w", file.path(), err)
			r.report.note(unreadableSnapshot, "", "%v", lastProblem)
		} else if err := r.take(ctx, file, subsystems); err != nil {
			return err
		}
		r.Progress("snapshots", i+1, len(files))
	}
	if len(r.providers) == 0 {
		return errors.Join(errors.New("no snapshot lists a subsystem: give --from the collector's output_path"), lastProblem)
	}
	for _, folder := range source.folders {
		if err := r.shelf.keepTheRest(ctx, folder); err != nil {
			return err
		}
	}
	return r.finish()
}
