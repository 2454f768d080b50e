package main

import (
	"context"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/watch"
)

// demoWatch gives the administrator a watch on an instance, unless an earlier demo on this database has.
// It begins in the past, so that there is a mail to read at once.
func demoWatch(ctx context.Context, s *service, instance catalog.ID) error {
	ctx = access.AsAdministrator(ctx)
	kept, err := s.store.Watches(ctx)
	if err != nil || len(kept) > 0 {
		return err
	}
	desk := s.lister.Desk
	defer desk.Webhooks.Wake()
	made, err := desk.Watches.Create(ctx, watch.Spec{
		Name: "Everything that can break", Email: "integrator@example.org",
		Terms: watchstate.Terms{Under: []catalog.ID{instance}, Level: catalog.LevelWarning, Alerts: []watchstate.Alert{watchstate.Failures}},
	})
	if err != nil {
		return err
	}
	kept, err = s.store.Watches(ctx, made.ID)
	if err != nil {
		return err
	}
	start, err := s.store.Since(ctx, "")
	if err != nil {
		return err
	}
	_, err = s.store.EditWebhook(ctx, kept[0].Mail.ID, func(h *webhookstate.Hook) { h.Cursor = start.String() })
	return err
}
