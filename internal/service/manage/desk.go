// Package manage has one method for each administrative operation. The command, the API and the
// portal all call it, and it checks the order, makes the change and writes the audit entry.
// Orders go through the database, so they work alike beside the collector and in another process.
package manage

import (
	"context"
	"fmt"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/publish/webhook"
)

// Store is where orders are kept. Each file declares the part that it uses.
type Store interface {
	Now() time.Time
	// Audited commits a change together with the act that it gives. Calls with the change's context join its transaction.
	Audited(ctx context.Context, change func(context.Context) (access.Act, error)) error

	runStore
	holdStore
	instanceStore
	clientStore
	sessionStore
	cutoverStore
	recordStore
}

// Collector is a collector in this process. It is told of a new tuning at once, while others poll the database.
type Collector interface {
	Tune(stored runstate.Tuning)
	Pools() ([]runstate.PoolMeasures, runstate.Limits)
}

// A Desk takes orders.
type Desk struct {
	Store Store
	// Collector is nil in a process that does not collect.
	Collector Collector

	// The lister sets the rest, which no command needs.
	Webhooks *webhook.Service
	Watches  *watch.Service
	Reader   *description.Reader
	Mirror   bool
}

// ErrRefused marks an order that cannot be carried out as given.
var ErrRefused = errkind.New(errkind.ErrInvalid, "refused")

func refused(format string, values ...any) error {
	return fmt.Errorf("%w: %w", ErrRefused, fmt.Errorf(format, values...))
}

var errNotAdministrator = errkind.New(errkind.ErrForbidden, "only the administrator may do this")

// A change does an operation's work, and adds to its act what it learns on the way: the id of
// something new, and the old and new values. It must put no secret there.
type change func(ctx context.Context, act *access.Act) error

// administer carries out an operation that is the administrator's alone.
func (d *Desk) administer(ctx context.Context, action, object string, do change) error {
	if !access.From(ctx).Admin {
		return errNotAdministrator
	}
	return d.audited(ctx, action, object, do)
}

// audited carries out an operation that checks its caller's rights itself. If it fails, nothing is changed or recorded.
func (d *Desk) audited(ctx context.Context, action, object string, do change) error {
	return d.Store.Audited(ctx, func(ctx context.Context) (access.Act, error) {
		act := access.Act{Action: action, Object: object}
		err := do(ctx, &act)
		return act, err
	})
}
