package xrcatapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/fields"
)

// A position is a cursor of the feed. ofMirror is put in front of it if the end is a mirror that we write to. A new
// process then knows, from its first request on, to use the route that keeps the mirror fresh.
const ofMirror = "mirror "

// Changes reads the feed. From the start it reads the lists of records instead. An item's version is its latest seq.
func (e *End) Changes(ctx context.Context, since replicator.Position) (changes replicator.Changes, err error) {
	cursor, writing := strings.CutPrefix(string(since), ofMirror)
	if since == replicator.Start || since == replicator.Now {
		if _, err := e.Get(ctx, nil); err != nil {
			return changes, err
		}
		cursor = "now"
	}
	if e.terms.Accepts != "" {
		writing = e.terms.Accepts == mirror.Records
	}
	changes, err = e.feed(ctx, cursor, writing)
	if writing && answered(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusConflict) {
		changes, err = e.feed(ctx, cursor, false)
	}
	if err == nil && since == replicator.Start {
		changes.Whole = true
		changes.Refs, err = e.everything(ctx)
	}
	return changes, err
}

func (e *End) feed(ctx context.Context, cursor string, writing bool) (changes replicator.Changes, err error) {
	path, mark := "/v1/changes", ""
	if writing {
		path, mark = "/admin/mirror/changes", ofMirror
	}
	for more := true; more; {
		page, err := call[struct {
			Changes []struct {
				Seq      int64
				ID       replicator.Key
				Breaking bool
			}
			Cursor string
			More   bool
		}](ctx, e, path+"?limit=1000&since="+url.QueryEscape(cursor), nil)
		switch {
		case answered(err, http.StatusGone):
			return changes, replicator.ErrGone
		case err != nil:
			return changes, err
		case page.Cursor == "" || page.More && page.Cursor == cursor:
			return changes, errors.New(notXrcat)
		}
		for _, c := range page.Changes {
			changes.Refs = append(changes.Refs, replicator.Ref{Key: c.ID, Version: version(c.Seq), Breaking: c.Breaking})
		}
		cursor, more = page.Cursor, page.More
	}
	changes.Position = replicator.Position(mark + cursor)
	return changes, nil
}

func version(seq int64) string {
	if seq == 0 {
		return ""
	}
	return strconv.FormatInt(seq, 10)
}

func (e *End) everything(ctx context.Context) (refs []replicator.Ref, err error) {
	for _, list := range []string{"members", "subsystems", "services", "organizations", "servers"} {
		for after, more := "", true; more; {
			page, err := call[struct {
				Items []struct{ ID replicator.Key }
				Next  string
			}](ctx, e, "/v1/"+list+"?limit=1000&after="+url.QueryEscape(after), nil)
			if list == "servers" && answered(err, http.StatusUnauthorized, http.StatusForbidden) {
				break // servers need a scope of their own, which the token may lack
			}
			if err != nil {
				return nil, err
			}
			for _, item := range page.Items {
				refs = append(refs, replicator.Ref{Key: item.ID})
			}
			after, more = page.Next, page.Next != ""
		}
	}
	return refs, nil
}

// Get looks the items up in one request, which also tells what the end accepts from us.
func (e *End) Get(ctx context.Context, keys []replicator.Key) ([]replicator.Item, error) {
	var ids []catalog.ID
	for _, key := range keys {
		if _, err := catalog.ParseID(string(key)); err == nil { // no record has an invalid identifier
			ids = append(ids, catalog.ID(key))
		}
	}
	found, err := call[mirror.Found](ctx, e, "/v1/lookup", mirror.Lookup{IDs: ids})
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]mirror.Accepts{mirror.Records, mirror.Annotations, mirror.Nothing}, found.Accepts) {
		return nil, errors.New(notXrcat) // some other JSON must not pass for an empty catalogue
	}
	items := make([]replicator.Item, len(found.Items))
	for i, state := range found.Items {
		items[i] = fields.Item(state.Record, version(state.Seq))
		items[i].Author, items[i].Broke = state.Author, version(state.BreakingSeq)
		items[i].Fields[fields.Redacted] = redactions(state.Record.Redacted)
	}
	e.terms = mirror.Found{Mirror: found.Mirror, Accepts: found.Accepts}
	return items, nil
}

// redactions encodes a record's redactions in a fixed order, so that both ends give the same text.
func redactions(marks []catalog.Redaction) string {
	if len(marks) == 0 {
		return ""
	}
	text, _ := json.Marshal(slices.SortedFunc(slices.Values(marks), func(a, b catalog.Redaction) int { // plain data
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Description, b.Description))
	}))
	return string(text)
}

// Blob gives a description, checked against its digest.
func (e *End) Blob(ctx context.Context, name string) ([]byte, error) {
	body, err := e.send(ctx, "/v1/descriptions/"+url.PathEscape(name), "", nil)
	switch {
	case answered(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone):
		return nil, replicator.ErrNoBlob
	case err == nil && catalog.DigestOf(body) != catalog.Digest(name):
		return nil, fmt.Errorf("%w: its bytes changed on the way", replicator.ErrNoBlob)
	}
	return body, err
}
