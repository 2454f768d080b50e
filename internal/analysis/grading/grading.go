// Package grading says what a change of a stored service means for its clients. The collector, the lister,
// a mirror and an upgrade all judge through it, so an entry's level agrees with its findings.
package grading

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/analysis/imports"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/redaction"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// timeLimit ends a comparison that the limits on its size have not. What it has found by then stands.
const timeLimit = 2 * time.Minute

// ErrUnreadable is the error of a stored description that cannot be parsed, as after --max-depth was lowered.
var ErrUnreadable = errkind.New(errkind.ErrInvalid, "the description cannot be analysed")

// Bodies gives the bytes of a stored document, or errkind.ErrNotFound.
type Bodies func(ctx context.Context, digest catalog.Digest) ([]byte, error)

// A Library parses and compares stored descriptions.
type Library struct {
	Reader *description.Reader
	Bodies Bodies
}

// Imports gives the stored copy of a service's imports. It is empty if the service has none.
func (l Library) Imports(ctx context.Context, digest catalog.Digest) (documents.Imports, error) {
	if digest == "" {
		return documents.Imports{}, nil
	}
	body, err := l.Bodies(ctx, digest)
	if err != nil {
		return documents.Imports{}, err
	}
	stored, err := documents.ParseImports(body)
	if err != nil {
		return stored, ErrUnreadable
	}
	return stored, nil
}

// Load parses a service's description with the imports that were stored with it.
func (l Library) Load(ctx context.Context, service catalog.Service) (*description.Document, error) {
	document, _, err := l.load(ctx, service, "")
	return document, err
}

// load is Load, but takes the files that the service's own imports lack from those named by spare.
func (l Library) load(ctx context.Context, service catalog.Service, spare catalog.Digest) (*description.Document, imports.Found, error) {
	body, err := l.Bodies(ctx, service.Description)
	if err != nil {
		return nil, imports.Found{}, err
	}
	own, ownErr := l.Imports(ctx, service.Imports)
	others, othersErr := l.Imports(ctx, spare)
	if err := errors.Join(ownErr, othersErr); err != nil {
		return nil, imports.Found{}, err
	}
	document, found, err := imports.Load(ctx, l.Reader, body, imports.Stored(l.Reader, own), imports.Stored(l.Reader, others))
	if err != nil && ctx.Err() == nil {
		err = errkind.New(ErrUnreadable, "%v: %v", ErrUnreadable, err)
	}
	return document, found, err
}

// Compare compares two versions of a description. Its error is that of ctx or of the store:
// a version that is gone or cannot be parsed gives a finding that says so.
func (l Library) Compare(ctx context.Context, old, changed catalog.Service) (verdict.Comparison, error) {
	findings, err := l.compare(ctx, old, changed)
	comparison := verdict.Comparison{Pair: verdict.PairOf(old, changed), Findings: findings, Provisional: err != nil}
	switch {
	case errors.Is(err, errkind.ErrNotFound):
		comparison.Findings = NoLongerStored()
	case errors.Is(err, ErrUnreadable):
		comparison.Findings = contract.Unavailable("The description changed, and one of the two versions cannot be analysed.")
	case err != nil:
		return comparison, err
	}
	return comparison, nil
}

func (l Library) compare(ctx context.Context, old, changed catalog.Service) (findings verdict.Findings, err error) {
	defer func() {
		if recover() != nil { // a provider's document must not be able to stop a harvest or a lister
			err = ErrUnreadable
		}
	}()
	// If a file could be read for the first time and the description is the same, then only xrcat's
	// knowledge has changed. The old version is given that file too, so that it shows as no difference.
	var spare catalog.Digest
	if old.Description == changed.Description {
		spare = changed.Imports
	}
	before, found, err := l.load(ctx, old, spare)
	if err != nil {
		return nil, err
	}
	after, err := l.Load(ctx, changed)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	findings, _ = contract.Compare(limited, before, after) // at the time limit, the findings name what was left
	for _, unread := range found.Unread {
		if unread.Kept {
			findings = append(findings, contract.ImportRead(unread.Location))
		}
	}
	return verdict.Merge(findings), ctx.Err()
}

// NeedsComparison reports whether [Findings] needs the comparison of two states' descriptions.
func NeedsComparison(old, changed catalog.Service) bool {
	return old.Description != "" && changed.Description != "" && old.Contract() != changed.Contract()
}

// Findings says what going from one state of a service to another means for its clients, and for no other
// service that shares its description. compared is the findings of [Library.Compare], if those are needed.
func Findings(old, changed catalog.Record, compared verdict.Findings) verdict.Findings {
	id := changed.ID.Service()
	described := compared.For(id.Code, id.Version)
	switch {
	case len(described) == 0 && len(compared) > 0:
		described = contract.Elsewhere()
	case old.Description != "" && changed.Description != "", old.Description == changed.Description:
	case changed.Description == "" && erased(changed, old.Description): // a mirror hears of a redaction: the provider changed nothing
	case isRedacted(old) || isRedacted(changed):
		described = NoLongerStored()
	case old.Description == "":
		described = contract.Described()
	default:
		described = contract.Undescribed()
	}
	return verdict.Merge(contract.Listing(old.Service, changed.Service), described)
}

// erased reports whether a record is marked with the redaction of a description.
func erased(r catalog.Record, digest catalog.Digest) bool {
	return slices.ContainsFunc(r.Redacted, func(mark catalog.Redaction) bool { return mark.Description == digest })
}

// isRedacted reports whether a state lacks a description because it was erased.
func isRedacted(r catalog.Record) bool {
	return r.Description == "" && slices.ContainsFunc(r.Redacted, func(m catalog.Redaction) bool { return m.Field == redaction.Description })
}

// NoLongerStored stands in for the findings between two versions of which one has been redacted.
func NoLongerStored() verdict.Findings {
	return contract.Unavailable("The description changed, and one of the two versions is no longer stored.")
}
