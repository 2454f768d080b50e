package insight

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/grading"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// gradedAtOnce is how many old entries are graded in one commit. Their findings are in memory until then.
const gradedAtOnce = 250

// GradeOldEntries gives their levels to the entries that an earlier release or an import stored without one.
// It commits as it goes, so an interrupted call loses little, and it tells progress how many are left.
func (in *Insight) GradeOldEntries(ctx context.Context, progress func(left int64)) error {
	for {
		entries, left, err := in.store.Ungraded(ctx, gradedAtOnce)
		if err != nil || len(entries) == 0 {
			return err
		}
		progress(left)
		levels, made, err := in.grade(ctx, entries)
		if err != nil {
			return err
		}
		bySeq := map[int64]catalog.Level{}
		for i, entry := range entries {
			bySeq[entry.Seq] = levels[i]
			if levels[i] == catalog.LevelNone && !entry.Old.Active() { // coming back is news in itself
				bySeq[entry.Seq] = catalog.LevelInfo
			}
		}
		if err := in.store.Grade(ctx, bySeq, made); err != nil {
			return err
		}
	}
}

// GradeWrites sets the level of each write that changes a service of a mirror. A mirror can miss versions
// between two polls, so it judges from the state that it has, and not by the levels at its source.
func (in *Insight) GradeWrites(ctx context.Context, writes []mirror.Write) error {
	var ids []catalog.ID
	for _, write := range writes {
		if write.Record != nil && write.Seq != 0 && write.ID.Kind() == catalog.KindService {
			ids = append(ids, write.ID)
		}
	}
	states, err := in.store.States(ctx, ids, true)
	if err != nil || len(states) == 0 {
		return err
	}
	present := map[catalog.ID]mirror.State{}
	for _, state := range states {
		present[state.Record.ID] = state
	}
	var (
		transitions []verdict.Transition
		graded      []*mirror.Write
	)
	for i, write := range writes {
		state, known := present[write.ID]
		if !known || write.Record == nil || write.Seq != state.Seq {
			continue
		}
		facts, invalid := write.Facts()
		if invalid == nil {
			transitions = append(transitions, verdict.Transition{Old: state.Record, New: facts})
			graded = append(graded, &writes[i])
		}
	}
	ctx = access.AsAdministrator(ctx) // the replicate scope does not include reading descriptions
	levels, made, err := in.grade(ctx, transitions)
	if err != nil {
		return err
	}
	for i, write := range graded {
		write.Level = levels[i]
	}
	if len(made) == 0 {
		return nil
	}
	return in.store.Grade(ctx, nil, made)
}

// grade gives the level of each transition, and the comparisons that it had to make for them.
func (in *Insight) grade(ctx context.Context, transitions []verdict.Transition) ([]catalog.Level, []verdict.Comparison, error) {
	sharing := map[verdict.Pair][]int{}
	levels := make([]catalog.Level, len(transitions))
	for i, t := range transitions {
		if grading.NeedsComparison(t.Old.Service, t.New.Service) {
			pair := verdict.PairOf(t.Old.Service, t.New.Service)
			sharing[pair] = append(sharing[pair], i)
		} else {
			levels[i] = grading.Findings(t.Old, t.New, nil).Level()
		}
	}
	var (
		mu   sync.Mutex
		made []verdict.Comparison
	)
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for pair, indexes := range sharing {
		workers.Go(func() error {
			findings, err := in.store.Findings(ctx, pair)
			if errors.Is(err, errkind.ErrNotFound) {
				first := transitions[indexes[0]]
				var comparison verdict.Comparison
				comparison, err = in.library().Compare(ctx, first.Old.Service, first.New.Service)
				findings = comparison.Findings
				mu.Lock()
				made = append(made, comparison)
				mu.Unlock()
			}
			for _, i := range indexes {
				levels[i] = grading.Findings(transitions[i].Old, transitions[i].New, findings).Level()
			}
			return err
		})
	}
	err := workers.Wait()
	return levels, made, err
}
