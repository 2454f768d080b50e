package persistence

import (
	"context"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// FailedDuring gives the last failure in a span of each subsystem and service that had any, in the order of their identifiers.
// FirstSeen is that of its earliest failure in the span.
func (s *Store) FailedDuring(ctx context.Context, from, until time.Time) ([]runstate.Failure, error) {
	calls := []catalog.Call{catalog.ListSOAP, catalog.ListREST, catalog.GetWSDL, catalog.GetOpenAPI}
	spans := s.read(ctx).Table("failures").Select("max(id) AS id, min(first_seen) AS first_seen").
		Where("last_seen <= ? AND (last_seen >= ? OR open) AND call IN ?", microsOf(until), microsOf(from), calls).
		Where(covered(ctx, access.Operations, "subject")).Group("subject")
	var rows []failureRow
	err := s.read(ctx).Table("(?) spans", spans).Joins("JOIN failures f ON f.id = spans.id").
		Select("f.id, f.run, f.call, f.subject, f.server, f.fault, spans.first_seen, f.last_seen, f.last_success").
		Order("f.subject").Find(&rows).Error
	return convert(rows, func(r failureRow) runstate.Failure { return r.failure(ctx) }), failed("read failures", err)
}

// FirstRunFrom gives the start of the first run on record that began at a time or after it. It is zero if there is none.
// followsExpired says that the run before that one has expired, so that it may not have been the first.
func (s *Store) FirstRunFrom(ctx context.Context, from time.Time) (started time.Time, followsExpired bool, err error) {
	var (
		start   micros
		expired bool
	)
	first := s.read(ctx).Raw(`SELECT r.started, r.id > 1 AND NOT EXISTS (SELECT 1 FROM runs earlier WHERE earlier.id < r.id)
		FROM runs r WHERE r.started >= ? ORDER BY r.id LIMIT 1`, microsOf(from))
	err = eachRow(first, func() {}, &start, &expired)
	return start.time(), expired, failed("read runs", err)
}
