package manage

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type instanceStore interface {
	KnownInstances(context.Context) ([]runstate.KnownInstance, error)
	SetAside(ctx context.Context, instance catalog.ID, aside bool) error
	Lock(ctx context.Context, name string) (held context.Context, release func(), err error)
	RepairClock(context.Context) (entries int, err error)
}

// SetAside says that an instance is no longer collected, so that it does not make the catalogue stale, or takes that back.
// Its records stay, and its failures, holds and breakers are closed.
func (d *Desk) SetAside(ctx context.Context, instance catalog.ID, aside bool) error {
	if _, err := catalog.ParseID(string(instance)); err != nil {
		return refused("%w", err)
	}
	action := "restore-instance"
	if aside {
		action = "set-aside-instance"
	}
	return d.administer(ctx, action, string(instance), func(ctx context.Context, _ *access.Act) error {
		return d.Store.SetAside(ctx, instance, aside)
	})
}

// RepairClock moves the times that a fast clock has put in the future back to now, and gives the number of entries that moved.
func (d *Desk) RepairClock(ctx context.Context) (entries int, err error) {
	_, release, err := d.Store.Lock(ctx, runstate.RunLock)
	if errors.Is(err, runstate.ErrBusy) {
		return 0, errkind.Mark(errkind.ErrConflict, err)
	}
	if err != nil {
		return 0, fmt.Errorf("repair the times: %w", err)
	}
	defer release()
	err = d.administer(ctx, "repair-clock", "change log", func(ctx context.Context, act *access.Act) error {
		entries, err = d.Store.RepairClock(ctx)
		act.Changed("entries in the future", strconv.Itoa(entries), "0")
		return err
	})
	return entries, err
}
