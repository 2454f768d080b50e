// Package insight answers what takes more than a look-up: what a description offers, why an
// entry of the log breaks clients, and how the catalogue has moved over time. Everything is
// read with the caller's context, so it shows no more than the caller may see.
package insight

import (
	"context"
	"errors"
	"fmt"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/analysis/grading"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// Store is the catalogue. What is absent, redacted or not the caller's to see is errkind.ErrNotFound.
type Store interface {
	Description(ctx context.Context, digest catalog.Digest) (documents.Document, error)
	DescriptionHead(ctx context.Context, digest catalog.Digest) (documents.Head, error)
	Findings(ctx context.Context, pair verdict.Pair) (verdict.Findings, error)
	KeepComparison(ctx context.Context, comparison verdict.Comparison, ofEntry bool) error
	Ungraded(ctx context.Context, limit int) ([]verdict.Transition, int64, error)
	Grade(ctx context.Context, levels map[int64]catalog.Level, comparisons []verdict.Comparison) error
	States(ctx context.Context, ids []catalog.ID, toWrite bool) ([]mirror.State, error)
	Records(ctx context.Context, q queries.Query) ([]catalog.Record, error)
	Latest(ctx context.Context, before int64, filter queries.Filter, limit int) ([]catalog.Change, error)
	Steps(ctx context.Context, span queries.Span, yield func(queries.Step)) error
}

// An Insight is safe for concurrent use, and costs nothing to make: all that have the same
// reader share their analyses. What it gives is shared too, and must not be modified.
type Insight struct {
	store  Store
	reader *description.Reader
}

// New gives the insight into a store.
func New(store Store, reader *description.Reader) *Insight { return &Insight{store, reader} }

// Errors beside the store's.
var (
	// ErrUnreadable is that of a stored description which cannot be parsed, as after --max-depth was lowered.
	ErrUnreadable = grading.ErrUnreadable
	// ErrBadQuestion marks an error that the caller can put right.
	ErrBadQuestion = errkind.New(errkind.ErrInvalid, "this cannot be answered")
)

func badQuestionf(format string, args ...any) error {
	return errkind.New(ErrBadQuestion, format, args...)
}

// An Offer is what its description says of one service.
type Offer struct {
	// Contract is nil if there is no description, or none that the caller may see.
	Contract *contract.Contract
	// Operation is a SOAP service's own.
	Operation *contract.Operation
	Warnings  []string
}

// Offer looks a service up in its description. It is empty for any other record.
func (in *Insight) Offer(ctx context.Context, service catalog.Record) (offer Offer, err error) {
	if service.Description == "" || !access.From(ctx).Covers(access.Descriptions, service.ID) {
		return offer, nil
	}
	offer.Contract, err = in.Contract(ctx, service.Contract())
	switch {
	case errors.Is(err, errkind.ErrNotFound):
		return Offer{Warnings: []string{"The description is no longer stored."}}, nil
	case errors.Is(err, ErrUnreadable):
		return Offer{Warnings: []string{"The description cannot be analysed."}}, nil
	case err != nil:
		return offer, err
	}
	id := service.ID.Service()
	if offer.Contract.Format == description.WSDL {
		offer.Operation, _ = offer.Contract.Operation(id.Code, id.Version)
		if offer.Operation == nil {
			offer.Warnings = append(offer.Warnings, lacking(offer.Contract, id))
		}
	}
	offer.Warnings = append(offer.Warnings, offer.Contract.Warnings...)
	for _, name := range offer.Contract.Unresolved {
		offer.Warnings = append(offer.Warnings, fmt.Sprintf("The description refers to %s, which was not read. Changes in it are not judged.", name))
	}
	return offer, nil
}

func lacking(c *contract.Contract, id catalog.ServiceID) string {
	for _, operation := range c.Operations {
		switch {
		case operation.Name != id.Code:
		case id.Version == "":
			return fmt.Sprintf("The WSDL has the operation %s only with a version, and the service has none.", id.Code)
		default:
			return fmt.Sprintf("The WSDL has the operation %s, but not in version %s.", id.Code, id.Version)
		}
	}
	return fmt.Sprintf("The WSDL has no operation %s.", id.Code)
}
