// Package ckan makes a CKAN site one end of the replicator, through its Action API. Members are organisations,
// subsystems are datasets, and services are resources. It touches only the objects that it made or was told to adopt,
// and only its own fields in them.
package ckan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/replicator"
)

// An End is one site.
type End struct {
	site, token string
	adopt       bool
	client      *http.Client
	// ids gives CKAN's id for each member and subsystem. It is nil until the site has been listed.
	ids map[catalog.ID]string
}

// New takes the site's http or https address. With adopt, an organisation, dataset or resource
// that someone else made is taken over when a record with its X-Road codes arrives.
func New(site, token string, adopt bool) *End {
	return &End{site: strings.TrimRight(site, "/"), token: token, adopt: adopt, client: &http.Client{
		Timeout:       2 * time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Changes lists everything whenever anything changed, since CKAN's search reports no
// deletion and its organisations have no stamp. The position is a fingerprint of the site.
func (e *End) Changes(ctx context.Context, since replicator.Position) (replicator.Changes, error) {
	var changes replicator.Changes
	organizations, err := e.organizations(ctx)
	if err != nil {
		return changes, err
	}
	var stamps []string
	err = e.search(ctx, params{"fq": e.filter(), "fl": []string{"id", "metadata_modified"}}, func(o *object) {
		stamps = append(stamps, o.get("id")+o.get("metadata_modified"))
	})
	if err != nil {
		return changes, err
	}
	for _, o := range organizations {
		if id := e.record(&o, catalog.KindMember); id != "" {
			stamps = append(stamps, o.get("id")+item(id, &o).Version)
		}
	}
	slices.Sort(stamps)
	changes.Position = replicator.Position(fingerprint(slices.Compact(stamps)))
	if since == changes.Position || since == replicator.Now {
		return changes, nil
	}
	changes.Whole = true
	changes.Refs, err = e.list(ctx, organizations)
	return changes, err
}

func (e *End) filter() string {
	if e.adopt {
		return ""
	}
	return `+` + keyManaged + `:"true"`
}

// record returns the record that an organisation or a dataset stands for, or "" if xrcat neither manages nor may adopt
// it.
func (e *End) record(o *object, kind catalog.Kind) catalog.ID {
	if o.get(keyID) == "" && e.adopt {
		return o.claimed(kind)
	}
	return o.marked(kind)
}

// list names every object that xrcat manages on the site, and stores CKAN's ids for them.
func (e *End) list(ctx context.Context, organizations []object) ([]replicator.Ref, error) {
	type found struct {
		id, rank string
		refs     []replicator.Ref
	}
	best := map[catalog.ID]found{}
	consider := func(o *object, kind catalog.Kind) {
		id := e.record(o, kind)
		// Two objects can stand for one record, for example after a copy. Prefer the one that xrcat manages, and then
		// the older.
		f := found{id: o.get("id"), rank: fmt.Sprint(o.get(keyID) == "", cmp.Or(o.get("metadata_created"), o.get("created")))}
		other, taken := best[id]
		if id == "" || taken && other.rank < f.rank {
			return
		}
		if o.get(keyID) != "" {
			f.refs = append(f.refs, replicator.Ref{Key: replicator.Key(id), Version: item(id, o).Version})
		}
		for _, r := range slices.Backward(o.Resources) {
			if service := r.marked(catalog.KindService); service.Parent() == id {
				f.refs = append(f.refs, replicator.Ref{Key: replicator.Key(service), Version: item(service, &r).Version})
			}
		}
		best[id] = f
	}
	for _, o := range organizations {
		consider(&o, catalog.KindMember)
	}
	if err := e.search(ctx, params{"fq": e.filter()}, func(o *object) { consider(o, catalog.KindSubsystem) }); err != nil {
		return nil, err
	}
	if e.ids == nil { // known ids stay, since the search index can lag
		e.ids = map[catalog.ID]string{}
	}
	var refs []replicator.Ref
	for id, f := range best {
		e.ids[id] = f.id
		refs = append(refs, f.refs...)
	}
	return refs, nil
}

// search visits every matching dataset at least once. A page can be shorter than was asked for. A write between two
// pages can shift a dataset out of sight; the count then does not add up, and the search starts again.
func (e *End) search(ctx context.Context, p params, visit func(*object)) error {
	p["sort"], p["rows"], p["include_private"], p["include_drafts"] = "id asc", 1000, true, true
	for range 3 {
		seen, counts := map[string]bool{}, map[int]bool{}
		for start := 0; ; {
			var page struct {
				Count   int
				Results []object
			}
			p["start"] = start
			if err := e.call(ctx, "package_search", p, &page); err != nil {
				return err
			}
			for _, o := range page.Results {
				seen[o.get("id")] = true
				visit(&o)
			}
			counts[page.Count] = true
			start += len(page.Results)
			if start >= page.Count || len(page.Results) == 0 {
				break
			}
		}
		if len(counts) == 1 && counts[len(seen)] {
			return nil
		}
	}
	return errors.New("package_search: the datasets keep shifting between pages; the next poll will try again")
}

func (e *End) organizations(ctx context.Context) (all []object, _ error) {
	for {
		var page []object
		p := params{
			"all_fields": true, "include_extras": true, "include_dataset_count": false, "sort": "name asc", "limit": 1000, "offset": len(all),
		}
		if err := e.call(ctx, "organization_list", p, &page); err != nil || len(page) == 0 {
			return all, err
		}
		if len(all) > 0 && page[0].get("id") == all[0].get("id") {
			return nil, errors.New("organization_list: the site ignores the offset")
		}
		all = append(all, page...)
	}
}

// noun returns the first word of CKAN's actions on a member's or a subsystem's object.
func noun(id catalog.ID) string {
	if id.Kind() == catalog.KindMember {
		return "organization"
	}
	return "package"
}

// show reads an organisation or a dataset from CKAN's database, or gives nil.
func (e *End) show(ctx context.Context, id catalog.ID, idOrName string) (*object, error) {
	var o object
	err := e.call(ctx, noun(id)+"_show", params{"id": idOrName}, &o)
	if unseen(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &o, nil
}

// A finder looks up the objects of records. It keeps the last dataset, so that consecutive services cost one request.
type finder struct {
	*End
	last    catalog.ID
	dataset *object
}

// find gives a record's object, or nil.
func (f *finder) find(ctx context.Context, id catalog.ID) (*object, error) {
	if f.ids == nil {
		organizations, err := f.organizations(ctx)
		if err == nil {
			_, err = f.list(ctx, organizations)
		}
		if err != nil {
			return nil, err
		}
	}
	if id.Kind() == catalog.KindService {
		if f.last != id.Parent() {
			if _, err := f.find(ctx, id.Parent()); err != nil {
				return nil, err
			}
		}
		if f.dataset == nil {
			return nil, nil
		}
		return f.dataset.resource(id, f.adopt), nil
	}
	var o *object
	if known := f.ids[id]; known != "" {
		var err error
		o, err = f.show(ctx, id, known)
		if err != nil {
			return nil, err
		}
		if o != nil && (o.deleted() || f.record(o, id.Kind()) != id) {
			o = nil
		}
	}
	f.last, f.dataset = id, o
	return o, nil
}

// Get is part of replicator.End. What CKAN has deleted is absent.
func (e *End) Get(ctx context.Context, keys []replicator.Key) (items []replicator.Item, _ error) {
	f := finder{End: e}
	for _, key := range slices.Sorted(slices.Values(keys)) {
		o, err := f.find(ctx, catalog.ID(key))
		if err != nil {
			return nil, err
		}
		if o != nil {
			items = append(items, item(catalog.ID(key), o))
		}
	}
	return items, nil
}

// Blob is part of replicator.End. A file in CKAN is never taken for a harvested description.
func (*End) Blob(context.Context, string) ([]byte, error) { return nil, replicator.ErrNoBlob }
