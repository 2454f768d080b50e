package manage

import (
	"context"
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type holdStore interface {
	Confirm(ctx context.Context, token string) (runstate.Hold, error)
	Reject(ctx context.Context, token string) (runstate.Hold, error)
}

// Confirm believes a held removal, and asks for the run that carries it out if it still sees it. That run carries out no other.
func (d *Desk) Confirm(ctx context.Context, token string) (hold runstate.Hold, err error) {
	err = d.administer(ctx, "confirm-hold", "", func(ctx context.Context, act *access.Act) error {
		hold, err = d.Store.Confirm(ctx, token)
		if err != nil {
			return err
		}
		noteDecision(act, hold)
		scope, err := d.scopeOf(ctx, hold)
		if err != nil {
			return err
		}
		return d.queue(ctx, scope)
	})
	return hold, err
}

// Reject keeps a held removal's records for as long as the same removal is seen, until it is confirmed.
func (d *Desk) Reject(ctx context.Context, token string) (hold runstate.Hold, err error) {
	err = d.administer(ctx, "reject-hold", "", func(ctx context.Context, act *access.Act) error {
		hold, err = d.Store.Reject(ctx, token)
		noteDecision(act, hold)
		return err
	})
	return hold, err
}

func noteDecision(act *access.Act, hold runstate.Hold) {
	act.Object = string(hold.Subject)
	act.Changed(fmt.Sprintf("removal of %d records", hold.Removes.Total()), "held", string(hold.State()))
}

// scopeOf gives the smallest run that sees a hold again.
func (d *Desk) scopeOf(ctx context.Context, hold runstate.Hold) (catalog.ID, error) {
	if hold.Subject.Kind() == catalog.KindSubsystem || hold.Subject.Kind() == catalog.KindService {
		return hold.Subject.Subsystem().ID(), nil
	}
	known, err := d.Store.KnownInstances(ctx)
	if oneOfSeveral(known, hold.Subject) {
		return hold.Subject, err
	}
	return "", err
}

// oneOfSeveral reports whether an instance is collected beside others. A run of the only one is a run of everything.
func oneOfSeveral(known []runstate.KnownInstance, instance catalog.ID) bool {
	return len(known) > 1 && slices.ContainsFunc(known, func(k runstate.KnownInstance) bool { return k.Instance == instance })
}
