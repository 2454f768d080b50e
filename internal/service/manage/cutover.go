package manage

import (
	"cmp"
	"context"
	"fmt"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/cutoverplan"
)

type cutoverStore interface {
	EditRouting(context.Context, func(*cutoverplan.Table) error) (cutoverplan.Table, error)
	ResetCutoverReport(context.Context, cutoverplan.Client) error
}

// SetRoute says which system answers a client of X-Road Catalog. Both are checked as a person typed them.
func (d *Desk) SetRoute(ctx context.Context, client, route string) (cutoverplan.Table, error) {
	return d.reroute(ctx, "set-cutover-route", client, func(t *cutoverplan.Table) error { return t.Set(client, route, d.Store.Now()) })
}

// UnsetRoute deletes a client's row, so that the next wider one applies.
func (d *Desk) UnsetRoute(ctx context.Context, client string) (cutoverplan.Table, error) {
	return d.reroute(ctx, "delete-cutover-route", client, func(t *cutoverplan.Table) error { return t.Unset(client, d.Store.Now()) })
}

func (d *Desk) reroute(ctx context.Context, action, client string, edit func(*cutoverplan.Table) error) (cutoverplan.Table, error) {
	var table cutoverplan.Table
	name, err := cutoverplan.ParseClient(client)
	if err != nil {
		return table, err
	}
	err = d.administer(ctx, action, string(name), func(ctx context.Context, act *access.Act) error {
		var before cutoverplan.Route
		table, err = d.Store.EditRouting(ctx, func(t *cutoverplan.Table) error {
			before = t.RouteOf(name)
			return edit(t)
		})
		act.Changed("route", string(before), string(table.RouteOf(name)))
		return err
	})
	return table, err
}

// ResetCutoverReport forgets what was counted for a client or, with "", for all.
func (d *Desk) ResetCutoverReport(ctx context.Context, client string) error {
	name, err := cutoverplan.ParseClient(client)
	if err != nil && client != "" {
		return fmt.Errorf("client: %w", err)
	}
	return d.administer(ctx, "reset-cutover-report", cmp.Or(string(name), "every client"), func(ctx context.Context, _ *access.Act) error {
		return d.Store.ResetCutoverReport(ctx, name)
	})
}
