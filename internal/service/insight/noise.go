package insight

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/noise"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

const (
	// noiseWindow is how lately a description must have changed to count as still changing.
	noiseWindow = 8 * 24 * time.Hour
	// noiseEntries is how many of the latest entries are looked through, and noiseSuspects how many descriptions are read.
	noiseEntries  = 1000
	noiseSuspects = 25
)

// noisePatterns holds, for two versions of a description, the patterns that would make them the same.
var noisePatterns = newCache[[]string](1 << 20)

// A Noise is a pattern for --noise, with some of the services whose descriptions keep changing only in what it matches.
type Noise struct {
	Pattern  string
	Services []catalog.ID
}

// Flag gives the pattern as it is typed in a shell.
func (n Noise) Flag() string { return "--noise '" + strings.ReplaceAll(n.Pattern, "'", `'\''`) + "'" }

// Noise finds descriptions whose last two changes were only in what looks like a time. It reads a bounded sample
// of the latest changes. Once a pattern is set, its descriptions stop changing and others get their turn.
func (in *Insight) Noise(ctx context.Context, now time.Time) ([]Noise, error) {
	latest, err := in.store.Latest(ctx, 0, queries.Filter{Kind: catalog.KindService}, noiseEntries)
	if err != nil {
		return nil, err
	}
	services := map[string][]catalog.ID{}
	for _, id := range noiseSuspectsAmong(latest, now) {
		patterns, err := in.noiseOf(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, pattern := range patterns {
			services[pattern] = append(services[pattern], id)
		}
	}
	var found []Noise
	for _, pattern := range slices.Sorted(maps.Keys(services)) {
		found = append(found, Noise{pattern, services[pattern]})
	}
	return found, nil
}

// noiseSuspectsAmong picks one service for each description that has lately changed without breaking.
func noiseSuspectsAmong(latest []catalog.Change, now time.Time) (suspects []catalog.ID) {
	seen := map[catalog.Digest]bool{"": true}
	for _, change := range latest {
		if len(suspects) == noiseSuspects || now.Sub(change.Time) > noiseWindow {
			break
		}
		harmless := !change.Breaking && slices.Equal(change.Fields, []string{"description"})
		if harmless && !seen[change.Data.Description] && !slices.Contains(suspects, change.ID) {
			seen[change.Data.Description] = true
			suspects = append(suspects, change.ID)
		}
	}
	return suspects
}

// noiseOf gives the patterns that explain both of a service's last two changes of description.
func (in *Insight) noiseOf(ctx context.Context, id catalog.ID) ([]string, error) {
	if !access.From(ctx).Covers(access.Descriptions, id) {
		return nil, nil
	}
	history, err := in.store.Latest(ctx, 0, queries.History(id), 10)
	if err != nil {
		return nil, err
	}
	var versions []catalog.Digest
	for _, change := range history {
		versions = append(versions, change.Data.Description)
	}
	versions = slices.Compact(versions)
	if len(versions) < 3 || slices.Contains(versions[:3], "") {
		return nil, nil
	}
	last, err := in.noiseBetween(ctx, versions[1], versions[0])
	if err != nil || len(last) == 0 {
		return nil, err
	}
	before, err := in.noiseBetween(ctx, versions[2], versions[1])
	if err != nil || len(before) == 0 {
		return nil, err
	}
	return last, nil
}

func (in *Insight) noiseBetween(ctx context.Context, older, newer catalog.Digest) ([]string, error) {
	k := key{reader: in.reader, pair: verdict.Pair{Old: older, New: newer}}
	return noisePatterns.derive(ctx, k, func(ctx context.Context) (weighed[[]string], error) {
		found := weighed[[]string]{weight: 256}
		var parsed []*description.Document
		for _, digest := range []catalog.Digest{older, newer} {
			stored, err := in.store.Description(ctx, digest)
			if errors.Is(err, errkind.ErrNotFound) {
				return found, nil
			}
			if err != nil {
				return found, err
			}
			document, unreadable := in.reader.Read(stored.Body)
			if unreadable == nil {
				parsed = append(parsed, document)
			}
		}
		if len(parsed) == 2 && parsed[0].Fingerprint != parsed[1].Fingerprint { // else --noise has the pattern already
			found.value = noise.Patterns(parsed[0], parsed[1])
		}
		return found, nil
	})
}
