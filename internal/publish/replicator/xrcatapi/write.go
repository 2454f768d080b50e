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

// Apply sends the writes in one request. If the end lacks a write's description, Apply uploads that and sends the write
// again.
func (e *End) Apply(ctx context.Context, writes []replicator.Write, from replicator.Blobs) ([]replicator.Result, error) {
	if e.terms.Accepts == "" {
		if _, err := e.Get(ctx, nil); err != nil {
			return nil, err
		}
	}
	// A mirror that takes nothing means a missing token. Stop here: refusing each field would undo every annotation at the source.
	_, fromXrcat := from.(*End)
	if fromXrcat && e.terms.Mirror && e.terms.Accepts == mirror.Nothing {
		return nil, errors.New("the mirror takes nothing from this caller: give the replicator a token with the replicate scope there")
	}
	results := make([]replicator.Result, len(writes))
	var batch []*parcel
	for i, w := range writes {
		results[i].Refused = e.refusals(w, from)
		if len(results[i].Refused) > 0 {
			continue
		}
		p := &parcel{changed: w.Changed, result: &results[i]}
		p.write, results[i].Err = translate(w)
		if results[i].Err == nil {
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

// A parcel is a write that is being sent, with the place for its result.
type parcel struct {
	write   mirror.Write
	changed []string
	result  *replicator.Result
	// missing is the description that the end asked for. undeliverable is true if that cannot be fetched or sent.
	missing       catalog.Digest
	undeliverable bool
}

// refusals returns the fields that the end is known not to accept from us, without asking it.
func (e *End) refusals(w replicator.Write, from replicator.Blobs) map[string]string {
	// Only another xrcat can vouch for harvested facts, and for the absence of a record. A CKAN site cannot.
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

// translate turns a replicator's write into the form that xrcat's API takes.
func translate(w replicator.Write) (mirror.Write, error) {
	record, err := fields.Record(w)
	marks := w.Fields[fields.Redacted]
	if err == nil && marks != "" {
		err = json.Unmarshal([]byte(marks), &record.Redacted)
	}
	seq, _ := strconv.ParseInt(w.Version, 10, 64) // an empty version gives 0
	out := mirror.Write{ID: record.ID, Seq: seq, Breaking: w.Breaking}
	a := record.Annotations
	a.Tags = append([]string{}, a.Tags...) // an empty list clears the tags, and null would not
	record.Annotations = catalog.Annotations{}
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
			notice := annotation.Notice{Field: n.Field, Value: n.Value, Refused: n.Refused, Reason: n.Reason, Author: n.Author}
			out.Notices = append(out.Notices, notice)
		}
	}
	return out, err
}

// post sends parcels and fills in their results. A batch that is too large is sent in two halves.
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
	}
	if len(reply.Results) != len(batch) {
		return errors.New(notXrcat)
	}
	for i, outcome := range reply.Results {
		batch[i].settle(outcome)
	}
	return nil
}

// settle turns the end's outcome into the parcel's result.
func (p *parcel) settle(o mirror.Outcome) {
	result := replicator.Result{Version: version(o.Seq)}
	p.missing = o.Missing
	switch {
	case o.Stale:
		result.Err = replicator.ErrStale
	case o.Missing != "":
		result.Err = fmt.Errorf("description %s has not arrived", o.Missing)
	case o.Error != "":
		result.Err = errors.New(o.Error)
	case len(o.Refused) > 0:
		result.Refused = o.Refused
		reason, refused := o.Refused[mirror.WholeRecord]
		for _, field := range p.changed {
			if refused && !fields.Annotation(field) {
				result.Refused[field] = reason
			}
		}
	}
	*p.result = result
}
