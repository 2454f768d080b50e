package persistence

import (
	"context"
	"slices"
	"sync"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/ops"
)

// keptPages bounds the pages of the log that are kept for the readers who follow it side by side.
const keptPages = 16

// pages are those read at one head of the log. Whatever rewrites history also moves the head.
type pages struct {
	mu   sync.Mutex
	head ops.Cursor
	read map[pageKey]func() (ops.Page, error)
}

type pageKey struct {
	after  ops.Cursor
	filter ops.Filter
	limit  int
}

// share reads a page once for all the callers who may see everything.
func (p *pages) share(ctx context.Context, head ops.Cursor, key pageKey, read func(context.Context) (ops.Page, error)) (ops.Page, error) {
	if grant := access.From(ctx); !grant.Whole(access.Catalog) || !grant.Whole(access.Operations) || !grant.Whole(access.Descriptions) {
		return read(ctx)
	}
	p.mu.Lock()
	if p.head != head || len(p.read) >= keptPages || p.read == nil {
		p.head, p.read = head, map[pageKey]func() (ops.Page, error){}
	}
	once := p.read[key]
	if once == nil {
		once = sync.OnceValues(func() (ops.Page, error) { return read(context.WithoutCancel(ctx)) })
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
