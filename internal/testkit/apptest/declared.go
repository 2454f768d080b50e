package apptest

import (
	"context"
	"log/slog"
	"strings"
	"testing"
)

// strictLog fails a test whose lister answers with a status that its OpenAPI document does not declare.
// So every story holds the document to what the routes really give.
type strictLog struct {
	slog.Handler
	t testing.TB
}

func (l strictLog) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn || l.Handler.Enabled(ctx, level)
}

func (l strictLog) Handle(ctx context.Context, record slog.Record) error {
	if strings.Contains(record.Message, "does not declare this status") {
		var details []slog.Attr
		record.Attrs(func(a slog.Attr) bool {
			details = append(details, a)
			return true
		})
		l.t.Errorf("%s: %v; add it to ownStatuses in lister/internal/web", record.Message, details)
	}
	if !l.Handler.Enabled(ctx, record.Level) {
		return nil
	}
	return l.Handler.Handle(ctx, record)
}
