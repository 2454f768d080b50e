package ckan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/fields"
)

// An itemError fails one record. Other errors can mean that the whole site is out of order.
type itemError struct{ error }

func (e itemError) Unwrap() error { return e.error }

// A change is one write, with the object that it is made to.
type change struct {
	replicator.Write
	id catalog.ID
	// old is the object as it is now. It is empty if there is none yet.
	old *object
	// whole says that every field is to be set, as on a new or a restored object.
	whole bool
}

func (c change) sets(field string) bool { return c.whole || slices.Contains(c.Changed, field) }

// Apply is part of replicator.End. CKAN has no conditional write, so each object is read
// and compared just before it is written.
func (e *End) Apply(ctx context.Context, writes []replicator.Write, from replicator.Blobs) ([]replicator.Result, error) {
	results := make([]replicator.Result, len(writes))
	w := writer{finder: finder{End: e}, from: from}
	for i, write := range writes {
		w.warning = ""
		version, err := w.apply(ctx, write)
		_, oneItem := errors.AsType[itemError](err)
		if err != nil && !oneItem && (status(err) == 0 || status(err) == http.StatusForbidden) {
			return nil, err
		}
		results[i] = replicator.Result{Version: version, Refused: refusedFields(write, err), Warning: w.warning}
		if results[i].Refused == nil {
			results[i].Err = err
		}
	}
	return results, nil
}

// places maps each annotation of a dataset to the key under which CKAN reports that it is invalid.
var places = map[string]string{fields.Title: "title", fields.Notes: "notes", fields.Contact: "maintainer", fields.Tags: "tags"}

// refusedFields returns the annotations that CKAN refused under the site's own rules.
func refusedFields(w replicator.Write, err error) (refused map[string]string) {
	r, _ := errors.AsType[*refusal](err)
	for _, field := range w.Changed {
		if invalid(err, places[field]) && w.Fields[field] != "" {
			if refused == nil {
				refused = map[string]string{}
			}
			refused[field] = "CKAN does not allow it: " + r.about(places[field])
		}
	}
	return refused
}

// A writer makes one batch of writes.
type writer struct {
	finder
	from replicator.Blobs
	// digest and body keep the last description, since consecutive services often share one WSDL.
	digest string
	body   []byte
	// storesNoFiles is true once the site has dropped an upload. The rest of the batch then skips its uploads.
	storesNoFiles bool
	// warning is what the present write has left out.
	warning string
}

func (w *writer) apply(ctx context.Context, write replicator.Write) (version string, err error) {
	c := change{Write: write, id: catalog.ID(write.Key)}
	c.old, err = w.find(ctx, c.id)
	if err != nil {
		return "", err
	}
	if c.old != nil {
		version = item(c.id, c.old).Version
	}
	var made *object
	switch {
	case version != c.Version:
		return "", itemError{replicator.ErrStale}
	case c.Removed && (c.old == nil || c.old.get(keyID) == ""):
		return version, nil
	case c.Removed && c.id.Kind() == catalog.KindService:
		return "", w.removeResource(ctx, c)
	case c.Removed && c.sets(replicator.Presence):
		return "", w.remove(ctx, c)
	case c.id.Kind() == catalog.KindService:
		made, err = w.saveResource(ctx, c)
	case c.old == nil:
		made, err = w.create(ctx, c)
	default:
		made, err = w.save(ctx, c, "_patch", params{"id": c.old.get("id")})
	}
	if err != nil {
		return "", err
	}
	// If the site changed what it was given, no version is reported, so that the next poll sees it.
	got := item(c.id, made)
	for _, field := range held[c.id.Kind()] {
		if got.Fields[field] != c.Fields[field] {
			return "", nil
		}
	}
	return got.Version, nil
}

// create makes an organisation or a dataset, or restores the one that was deleted.
// CKAN keeps the fields and resources of a deleted one, but not its memberships.
func (w *writer) create(ctx context.Context, c change) (*object, error) {
	p := params{}
	if parent := c.id.Parent(); parent != "" {
		owner, err := w.find(ctx, parent)
		if err != nil {
			return nil, err
		}
		if owner == nil {
			return nil, itemError{fmt.Errorf("there is no organisation for %s yet", parent)}
		}
		p["owner_org"] = owner.get("id")
	}
	c.whole = true
	for _, name := range slices.Concat([]string{w.ids[c.id]}, names(c.id)) {
		if name == "" {
			continue
		}
		var err error
		c.old, err = w.show(ctx, c.id, name)
		switch {
		case err != nil:
			return nil, err
		case c.old == nil && name != w.ids[c.id]:
			c.old = &object{}
			p["name"] = name
			made, err := w.save(ctx, c, "_create", p)
			if !invalid(err, "name") { // a CKAN group can have taken the name
				return made, err
			}
			delete(p, "name")
		case c.old == nil || c.old.marked(c.id.Kind()) != c.id:
		case c.old.deleted():
			p["id"], p["state"] = c.old.get("id"), "active"
			return w.save(ctx, c, "_patch", p)
		default: // the search index had missed it
			w.ids[c.id] = c.old.get("id")
			return nil, itemError{replicator.ErrStale}
		}
	}
	return nil, itemError{fmt.Errorf("the names %q are taken: free one of them", names(c.id))}
}

// save writes an organisation or a dataset. It sends no resources, so CKAN keeps them.
func (w *writer) save(ctx context.Context, c change, verb string, p params) (*object, error) {
	f, id := c.Fields, c.id.Subsystem()
	removed := ""
	if c.Removed {
		removed = "true"
	}
	extras := []extra{
		{keyID, string(c.id)}, {keyManaged, "true"}, {keyInstance, id.Member.Instance}, {keyClass, id.Member.Class},
		{keyMember, id.Member.Code}, {keyRedacted, f[fields.Redacted]}, {keyNotices, notices(c.old, c.Write, today())},
		{keyRemoved, removed},
	}
	notes := "description"
	if c.id.Kind() == catalog.KindMember {
		p["title"] = defaultTitle(c.id, f)
	} else {
		notes = "notes"
		p["title"] = cmp.Or(f[fields.Title], defaultTitle(c.id, f))
		extras = append(extras, extra{keySubsystem, id.Code}, extra{keyName, f[fields.Name]},
			extra{keyDefaultTitle, defaultTitle(c.id, f)}, extra{keyLifecycle, f[fields.Lifecycle]})
		if c.sets(fields.Contact) {
			p["maintainer"] = f[fields.Contact]
		}
		if c.sets(fields.Tags) {
			tags, others := writeTags(c.old, f[fields.Tags])
			p["tags"] = tags
			extras = append(extras, extra{keyOtherTags, others})
		}
	}
	if c.rewritesNotes(notes) {
		p[notes] = toMarkdown(f[fields.Notes])
	}
	var made object
	if err := w.call(ctx, noun(c.id)+verb, c.old.withExtras(p, extras), &made); err != nil {
		return nil, err
	}
	w.ids[c.id] = made.get("id")
	w.last, w.dataset = c.id, &made
	return &made, nil
}

// rewritesNotes reports whether the notes must be written. If CKAN's say the same already they stay, with their
// Markdown.
func (c change) rewritesNotes(key string) bool {
	return c.sets(fields.Notes) && fromMarkdown(c.old.get(key)) != c.Fields[fields.Notes]
}

func today() string { return time.Now().UTC().Format(time.DateOnly) }

func (w *writer) remove(ctx context.Context, c change) error {
	target := params{"id": c.old.get("id")}
	var ours, others bool
	if c.id.Kind() == catalog.KindMember {
		err := w.search(ctx, params{"fq": fmt.Sprintf("+owner_org:%q", c.old.get("id"))}, func(o *object) {
			mine := o.marked(catalog.KindSubsystem).Parent() == c.id
			ours, others = ours || mine, others || !mine
		})
		if err != nil {
			return err
		}
		if ours {
			return itemError{errors.New("its datasets are not all removed yet")}
		}
	}
	// An organisation that holds other people's datasets is only marked as removed. Deleting it would fail, or orphan
	// them.
	if _, err := w.save(ctx, c, "_patch", maps.Clone(target)); err != nil || others {
		return err
	}
	w.last = ""
	return w.call(ctx, noun(c.id)+"_delete", target, nil)
}
