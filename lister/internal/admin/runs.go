package admin

import (
	"context"
	"net/http"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Schedule is what decides the next run.
type Schedule struct {
	Paused  bool         `json:"paused"`
	Waiting []catalog.ID `json:"waiting" doc:"The scopes of the runs that were asked for and have not begun; an empty one is everything"`
}

// RunRequest says what to collect.
type RunRequest struct {
	Scope catalog.ID `json:"scope,omitempty" doc:"A subsystem, a member, or an instance for its whole environment. Without it, everything"`
}

func (a admin) mountRuns() {
	order(a, "start-run", http.MethodPost, "/admin/runs", http.StatusAccepted, "Collect now, or after the run that is going on",
		func(ctx context.Context, in *struct{ Body *RunRequest }) (Schedule, error) {
			var scope catalog.ID
			if in.Body != nil {
				scope = in.Body.Scope
			}
			if err := a.Desk.Start(ctx, scope); err != nil {
				return Schedule{}, err
			}
			return a.schedule(ctx, nil)
		})
	order(a, "cancel-run", http.MethodPost, "/admin/runs/cancel", http.StatusAccepted,
		"Stop the run that is going on; what it finished stays",
		func(ctx context.Context, _ *struct{}) (runstate.Run, error) { return a.Desk.Cancel(ctx) })

	order(a, "get-schedule", http.MethodGet, "/admin/schedule", http.StatusOK,
		"Say whether the schedule is paused, and which runs wait", a.schedule)
	order(a, "pause-schedule", http.MethodPost, "/admin/schedule/pause", http.StatusOK, "Start no scheduled run", a.pause(true))
	order(a, "resume-schedule", http.MethodPost, "/admin/schedule/resume", http.StatusOK, "Follow the schedule again", a.pause(false))

	order(a, "list-breakers", http.MethodGet, "/admin/breakers", http.StatusOK,
		"List every server that has been failing", whole(a.Store.Breakers))
}

func (a admin) schedule(ctx context.Context, _ *struct{}) (Schedule, error) {
	control, err := a.Store.Control(ctx)
	return Schedule{control.Paused, append([]catalog.ID{}, control.Requests...)}, err
}

func (a admin) pause(paused bool) func(context.Context, *struct{}) (Schedule, error) {
	return func(ctx context.Context, _ *struct{}) (Schedule, error) {
		if err := a.Desk.Pause(ctx, paused); err != nil {
			return Schedule{}, err
		}
		return a.schedule(ctx, nil)
	}
}

// whole serves a list on one page.
func whole[T any](list func(context.Context) ([]T, error)) func(context.Context, *struct{}) (web.List[T], error) {
	return func(ctx context.Context, _ *struct{}) (web.List[T], error) {
		items, err := list(ctx)
		return web.List[T]{Items: append([]T{}, items...)}, err
	}
}
