package insight

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/analysis/grading"
	"github.com/xrcat/xrcat/internal/analysis/textdiff"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

var (
	// analyses are weighed by the bytes of their descriptions, whose trees take a few times as much.
	analyses        = newCache[analysis](12 << 20)
	textDifferences = newCache[textdiff.Diff](8 << 20)
)

// An analysis has no contract if the description cannot be parsed. That outcome is kept too.
type analysis struct {
	contract   *contract.Contract
	unreadable error
}

func (in *Insight) library() grading.Library {
	return grading.Library{Reader: in.reader, Bodies: func(ctx context.Context, digest catalog.Digest) ([]byte, error) {
		stored, err := in.store.Description(ctx, digest)
		return stored.Body, err
	}}
}

// Contract gives what a description offers. Given the digest of a service's imports, it includes what those define.
func (in *Insight) Contract(ctx context.Context, digest catalog.Digest) (*contract.Contract, error) {
	// The store is asked every time, since it decides who may see what, and what is redacted.
	stored, err := in.store.DescriptionHead(ctx, digest)
	if err != nil {
		return nil, err
	}
	service := catalog.Service{Description: digest}
	if stored.ImportedBy != "" {
		service = catalog.Service{Description: stored.ImportedBy, Imports: digest}
	}
	k := key{in.reader, verdict.Pair{New: digest}}
	a, err := analyses.derive(ctx, k, func(ctx context.Context) (weighed[analysis], error) {
		size, err := in.size(ctx, service)
		if err != nil {
			return weighed[analysis]{}, err
		}
		document, err := in.library().Load(ctx, service)
		if errors.Is(err, ErrUnreadable) {
			return weighed[analysis]{value: analysis{unreadable: err}}, nil
		}
		if err != nil {
			return weighed[analysis]{}, err
		}
		return weighed[analysis]{analysis{contract: contract.Analyse(document)}, size}, nil
	})
	if err != nil {
		return nil, err
	}
	return a.contract, a.unreadable
}

// size gives the bytes of a description and its imports, without reading them.
func (in *Insight) size(ctx context.Context, service catalog.Service) (int, error) {
	own, err := in.store.DescriptionHead(ctx, service.Description)
	if err != nil || service.Imports == "" {
		return own.Size, err
	}
	imported, err := in.store.DescriptionHead(ctx, service.Imports)
	return own.Size + imported.Size, err
}

// TextDifference gives the lines that differ between two versions of a description and its imports.
// Versions that are too large for that are not even read. One that is redacted is errkind.ErrNotFound.
func (in *Insight) TextDifference(ctx context.Context, old, changed catalog.Service) (textdiff.Diff, error) {
	for _, service := range []catalog.Service{old, changed} {
		size, err := in.size(ctx, service)
		if err != nil {
			return textdiff.Diff{}, err
		}
		if size > textdiff.MaxBytes {
			return textdiff.Diff{TooLarge: true}, nil
		}
	}
	k := key{in.reader, verdict.PairOf(old, changed)}
	return textDifferences.derive(ctx, k, func(ctx context.Context) (weighed[textdiff.Diff], error) {
		before, oldErr := in.text(ctx, old)
		after, newErr := in.text(ctx, changed)
		if err := errors.Join(oldErr, newErr); err != nil {
			return weighed[textdiff.Diff]{}, err
		}
		diff := textdiff.Compare(before, after)
		return weighed[textdiff.Diff]{diff, diff.Size()}, nil
	})
}

// text gives a description in lines, followed by each file that it imports under a line with its location.
func (in *Insight) text(ctx context.Context, service catalog.Service) (string, error) {
	body, bodyErr := in.library().Bodies(ctx, service.Description)
	imported, importsErr := in.library().Imports(ctx, service.Imports)
	parts := []string{textdiff.Readable(body)}
	for _, location := range slices.Sorted(maps.Keys(imported.Files)) {
		parts = append(parts, "=== "+location+" ===", textdiff.Readable([]byte(imported.Files[location])))
	}
	return strings.Join(parts, "\n"), errors.Join(bodyErr, importsErr)
}
