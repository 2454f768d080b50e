package main

import (
	"context"
	"crypto/rand"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/persistence"
)

// demoWatch gives the administrator a watch on an instance, unless an earlier demo on this database has.
// The watch begins in the past, so that there is a mail to read at once.
func demoWatch(ctx context.Context, store *persistence.Store, instance catalog.ID) error {
	ctx = access.AsAdministrator(ctx)
	kept, err := store.Watches(ctx)
	if err != nil || len(kept) > 0 {
		return err
	}
	start, err := store.Since(ctx, "")
	if err != nil {
		return err
	}
	_, err = store.EditWatch(ctx, "", func(draft *watchstate.Draft) error {
		draft.Name = "Everything that can break"
		draft.FeedKey = rand.Text()
		draft.Terms = watchstate.Terms{
			Under: []catalog.ID{instance}, Level: catalog.LevelWarning, Alerts: []watchstate.Alert{watchstate.Failures},
			Digest: watchstate.EachRun, Language: "en",
		}
		draft.SetMailbox("integrator@example.org", true, store.Now())
		draft.Mail.Cursor = start.String()
		return nil
	})
	return err
}
