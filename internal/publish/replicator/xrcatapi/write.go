package xrcatapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/fields"
)

const notHarvested = "harvested facts can only come from a collector"

// Apply sends the writes in one request. Those whose descriptions the end lacks are sent
// again once it has them.
func (e *End) Apply(ctx context.Context, writes []replicator.Write, from replicator.Blobs) ([]replicator.Result, error) {
	if e.terms.Accepts == "" {
		if _, err := e.Get(ctx, nil); err != nil {
			return nil, err
		}
	}
	// Refusing field by field would have every annotation at the source undone, for a missing token.
	if _, xrcat := from.(*End); xrcat && e.terms.Mirror && e.terms.Accepts == mirror.Nothing {
		return nil, errors.New("the mirror takes nothing from this caller: give the replicator a token with the replicate scope there")
	}
	results := make([]replicator.Result, len(writes))
	var batch []*parcel
	for i, w := range writes {
		if results[i].Refused = e.refusals(w, from); len(results[i].Refused) > 0 {
			continue
		}
		p := &parcel{changed: w.Changed, result: &results[i]}
		if p.write, results[i].Err = translate(w); results[i].Err == nil {
			batch = append(batch, p)
		}
	}
	if err := e.post(ctx, batch); err != nil {
		return nil, err
	}
	for range 2 { // the end asks first for a description, and then for its imports
		batch = slices.DeleteFunc(batch, func(p *parcel) bool { return p.missing == "" })
		if err := e.carry(ctx, batch, from); err != nil {
			return nil, err
		}
		batch = slices.DeleteFunc(batch, func(p *parcel) bool { return p.undeliverable })
		if err := e.post(ctx, batch); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// A parcel is a write on its way.
type parcel struct {
	write   mirror.Write
	changed []string
	result  *replicator.Result
	// missing is the description that the end asked for, and undeliverable says that it cannot have it.
	missing       catalog.Digest
	undeliverable bool
}

// refusals are those that follow from the end's terms, and need no request.
func (e *End) refusals(w replicator.Write, from replicator.Blobs) map[string]string {
	// Another xrcat vouches for its facts, and for the absence of a record. A CKAN site cannot.
	_, vouched := from.(*End)
	refused := map[string]string{}
	for _, field := range w.Changed {
		switch {
		case fields.Annotation(field):
			if e.terms.Accepts == mirror.Nothing {
				refused[field] = "the replicator may only read the other catalogue: its token lacks the annotate scope"
			}
		case !vouched && len(w.Facts) == 0:
			refused[field] = notHarvested
		case !e.terms.Mirror:
			refused[field] = mirror.NotAMirror
		case e.terms.Accepts != mirror.Records:
			refused[field] = mirror.NoScope
		}
	}
	return refused
}

func translate(w replicator.Write) (mirror.Write, error) {
	record, err := fields.Record(w)
	if marks := w.Fields[fields.Redacted]; err == nil && marks != "" {
		err = json.Unmarshal([]byte(marks), &record.Redacted)
	}
	seq, _ := strconv.ParseInt(w.Version, 10, 64) // empty is 0
	out, a := mirror.Write{ID: record.ID, Seq: seq, Breaking: w.Breaking}, record.Annotations
	record.Annotations, a.Tags = catalog.Annotations{}, append([]string{}, a.Tags...)
	for _, field := range w.Changed {
		switch field {
		case fields.Title:
			out.Annotations.Title = &a.Title
		case fields.Notes:
			out.Annotations.Notes = &a.Notes
		case fields.Contact:
			out.Annotations.Contact = &a.Contact
		case fields.Tags:
			out.Annotations.Tags = &a.Tags
		case fields.Lifecycle:
			out.Annotations.Lifecycle = &a.Lifecycle
		case fields.Sunset:
			out.Annotations.Sunset = &a.Sunset
		case fields.Successor:
			out.Annotations.Successor = new(string(a.Successor))
		default:
			out.Record, out.Removed = &record, w.Removed
		}
	}
	out.Annotations.Author = w.Author
	for _, n := range w.Notices {
		if fields.Annotation(n.Field) {
			out.Notices = append(out.Notices, annotation.Notice{Field: n.Field, Value: n.Value, Refused: n.Refused, Reason: n.Reason, Author: n.Author})
		}
	}
	return out, err
}

// post sends parcels and fills in their results. A batch too large is sent in halves.
func (e *End) post(ctx context.Context, batch []*parcel) error {
	if len(batch) == 0 {
		return nil
	}
	path, body := "/admin/annotations", mirror.Batch{}
	if e.terms.Accepts == mirror.Records {
		path = "/admin/mirror/records"
	}
	for _, p := range batch {
		body.Writes = append(body.Writes, p.write)
	}
	reply, err := call[mirror.Outcomes](ctx, e, path, body)
	if tooLarge(err) {
		if len(batch) == 1 {
			*batch[0].result = replicator.Result{Err: err}
			return nil
		}
		if err := e.post(ctx, batch[:len(batch)/2]); err != nil {
			return err
		}
		return e.post(ctx, batch[len(batch)/2:])
	}
	if err != nil {
		return err
	} else if len(reply.Results) != len(batch) {
		return errors.New(notXrcat)
	}
	for i, outcome := range reply.Results {
		batch[i].settle(outcome)
	}
	return nil
}

func (p *parcel) settle(o mirror.Outcome) {
	result := replicator.Result{Version: version(o.Seq)}
	switch p.missing = o.Missing; {
	case o.Stale:
		result.Err = replicator.ErrStale
	case o.Missing != "":
		result.Err = fmt.Errorf("description %s has not arrived", o.Missing)
	case o.Error != "":
		result.Err = errors.New(o.Error)
	case len(o.Refused) > 0:
		result.Refused = o.Refused
		for _, field := range p.changed {
			if reason, refused := o.Refused[mirror.WholeRecord]; refused && !fields.Annotation(field) {
				result.Refused[field] = reason
			}
		}
	}
	*p.result = result
}
