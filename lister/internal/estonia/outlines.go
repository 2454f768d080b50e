package estonia

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/errgroup"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/snapshots"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// An outline is what a snapshot shows of a description: a WSDL's operations, or an OpenAPI document's endpoints.
type outline struct {
	mediaType  string
	operations map[description.Operation]bool
	endpoints  []snapshots.Endpoint
}

func (o outline) has(code, version string) bool {
	return o.operations[description.Operation{Code: code, Version: version}]
}

// size is roughly the memory that an outline takes.
func (o outline) size() int {
	const overhead = 100
	size := overhead * (1 + len(o.operations) + len(o.endpoints))
	for _, e := range o.endpoints {
		size += len(e.Path) + len(e.Summary) + len(e.Description)
	}
	return size
}

// keptBytes bounds the outlines in memory. A national ecosystem's take about 2 MB.
const keptBytes = 32 << 20

// outlines keeps those last used, since every snapshot would otherwise parse every OpenAPI document.
type outlines struct {
	site *web.Site
	mu   sync.Mutex
	kept *simplelru.LRU[catalog.Digest, outline]
	size int
}

func newOutlines(site *web.Site) *outlines {
	o := &outlines{site: site}
	o.kept, _ = simplelru.NewLRU(keptBytes, func(_ catalog.Digest, old outline) { o.size -= old.size() }) // the size is positive
	return o
}

// of gives the outlines of the services' descriptions. One that is no longer stored is left out.
// They are read with every right, since a service's status depends on them: the caller must check who may see their content.
func (o *outlines) of(ctx context.Context, services []catalog.Record) (map[catalog.Digest]outline, error) {
	found, missing := o.lookUp(services)
	ctx = access.AsAdministrator(ctx)
	docs, err := o.site.Store.Documents(ctx, missing)
	if err != nil {
		return nil, err
	}
	made := make([]outline, len(docs))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for i, doc := range docs {
		workers.Go(func() (err error) {
			made[i], err = o.make(ctx, doc)
			if err == nil {
				o.keep(doc.Digest, made[i]) // at once, so that a caller who hangs up has not asked in vain
			}
			return err
		})
	}
	err = workers.Wait()
	for i, doc := range docs {
		found[doc.Digest] = made[i]
	}
	return found, err
}

func (o *outlines) lookUp(services []catalog.Record) (found map[catalog.Digest]outline, missing []catalog.Digest) {
	o.mu.Lock()
	defer o.mu.Unlock()
	found = map[catalog.Digest]outline{}
	for i := range services {
		digest := services[i].Description
		if kept, ok := o.kept.Get(digest); ok {
			found[digest] = kept
		} else if digest != "" {
			missing = append(missing, digest)
		}
	}
	slices.Sort(missing)
	return found, slices.Compact(missing)
}

func (o *outlines) keep(digest catalog.Digest, made outline) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept.Remove(digest)
	o.kept.Add(digest, made)
	o.size += made.size()
	for o.size > keptBytes {
		o.kept.RemoveOldest()
	}
}

// make outlines a stored document. One that cannot be parsed, or has just been redacted, has no operations.
func (o *outlines) make(ctx context.Context, doc documents.Document) (outline, error) {
	made := outline{mediaType: doc.MediaType}
	if doc.MediaType == "text/xml" {
		made.operations = map[description.Operation]bool{}
		for _, covered := range doc.Covers {
			code, version, _ := strings.Cut(covered, ":")
			made.operations[description.Operation{Code: code, Version: version}] = true
		}
		return made, nil
	}
	doc, err := o.site.Store.Description(ctx, doc.Digest)
	if err != nil && !errors.Is(err, errkind.ErrNotFound) {
		return made, err
	}
	parsed, unreadable := o.site.Reader.Read(doc.Body)
	if unreadable == nil {
		made.endpoints = snapshots.Endpoints(parsed)
	}
	return made, nil
}
