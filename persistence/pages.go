package persistence

import (
	"context"
	"slices"
	"sync"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// keptPages bounds the pages of the log that are kept for the readers who follow it side by side.
const keptPages = 16

// pages keeps the pages of the log that were read since its head last moved. A redaction moves the head too.
type pages struct {
	mu   sync.Mutex
	head queries.Cursor
	read map[pageKey]func() (queries.Page, error)
}

type pageKey struct {
	after  queries.Cursor
	filter string // its Key
	limit  int
}

// share reads a page once for all the callers who may see everything.
func (p *pages) share(
	ctx context.Context, head queries.Cursor, key pageKey, read func(context.Context) (queries.Page, error),
) (queries.Page, error) {
	grant := access.From(ctx)
	if !grant.Whole(access.Catalog) || !grant.Whole(access.Operations) || !grant.Whole(access.Descriptions) {
		return read(ctx)
	}
	p.mu.Lock()
	if p.head != head || len(p.read) >= keptPages || p.read == nil {
		p.head = head
		p.read = map[pageKey]func() (queries.Page, error){}
	}
	once := p.read[key]
	if once == nil {
		once = sync.OnceValues(func() (queries.Page, error) { return read(context.WithoutCancel(ctx)) })
		p.read[key] = once
	}
	p.mu.Unlock()
	page, err := once()
	if err != nil {
		p.mu.Lock()
		delete(p.read, key)
		p.mu.Unlock()
	}
	page.Changes = slices.Clone(page.Changes)
	return page, err
}
