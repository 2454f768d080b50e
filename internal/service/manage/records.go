package manage

import (
	"context"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

type recordStore interface {
	Annotations(context.Context, catalog.ID) (annotation.Sheet, error)
	Annotate(context.Context, catalog.ID, annotation.Edit) (annotation.Sheet, error)
	Receive(ctx context.Context, writes []mirror.Write, asMirror bool) ([]mirror.Outcome, error)
	Redact(context.Context, *description.Reader, redaction.Request) (redaction.Act, error)
}

// Annotate edits a record's annotations, for any caller whose annotate scope covers it.
func (d *Desk) Annotate(ctx context.Context, id catalog.ID, edit annotation.Edit) (sheet annotation.Sheet, err error) {
	err = d.audited(ctx, access.ActionAnnotate, string(id), func(ctx context.Context, act *access.Act) error {
		before, err := d.Store.Annotations(ctx, id)
		if err != nil {
			return err
		}
		sheet, err = d.Store.Annotate(ctx, id, edit)
		noteChanges(act, fieldsOfAnnotations(before.Annotations), fieldsOfAnnotations(sheet.Annotations))
		return err
	})
	return sheet, err
}

func fieldsOfAnnotations(a catalog.Annotations) []field {
	return []field{
		{"title", a.Title}, {"notes", a.Notes}, {"contact", a.Contact}, {"tags", strings.Join(a.Tags, ", ")}, {"lifecycle", a.Lifecycle},
	}
}

// AnnotateMany takes a replicator's batch of annotations. The act names the records that were written; the change log has the values.
func (d *Desk) AnnotateMany(ctx context.Context, writes []mirror.Write) (outcomes []mirror.Outcome, err error) {
	err = d.audited(ctx, "annotate-many", "", func(ctx context.Context, act *access.Act) error {
		outcomes, err = d.Store.Receive(ctx, writes, false)
		var written []catalog.ID
		for i, outcome := range outcomes {
			if !outcome.Stale && len(outcome.Refused) == 0 && outcome.Error == "" {
				written = append(written, writes[i].ID)
			}
		}
		act.Object = access.Join(written)
		return err
	})
	return outcomes, err
}

// MayRedact says why nothing can be redacted here, or gives nil.
func (d *Desk) MayRedact() error {
	if d.Mirror {
		return errkind.New(errkind.ErrConflict, "this is a mirror: redact at its source, and the replicator brings the redaction here")
	}
	return nil
}

// Redact erases a description or a name for good. The store writes this act itself, in the
// transaction that erases, because the search before it is too long to hold up other writers.
func (d *Desk) Redact(ctx context.Context, request redaction.Request) (redaction.Act, error) {
	if err := d.MayRedact(); err != nil {
		return redaction.Act{}, err
	}
	return d.Store.Redact(ctx, d.Reader, request)
}
