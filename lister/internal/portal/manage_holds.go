package portal

import (
	"context"
	"net/url"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

func (p *portal) mountHolds() {
	p.tab("Held removals", "/manage/holds", func(ctx context.Context, v *visit) (templ.Component, error) {
		holds, err := p.Store.Holds(ctx)
		if err != nil {
			return nil, err
		}
		holds, next, err := cutAt(v, holds)
		return holdsPage(holds, next), err
	})
	p.order("/manage/holds/confirm", "/manage/holds", func(ctx context.Context, form url.Values) (string, error) {
		_, err := p.Desk.Confirm(ctx, form.Get("token"))
		return "Confirmed. The next run carries the removal out, if it still sees it.", err
	})
	p.order("/manage/holds/reject", "/manage/holds", func(ctx context.Context, form url.Values) (string, error) {
		_, err := p.Desk.Reject(ctx, form.Get("token"))
		return "Rejected. The records stay for as long as the same removal is seen, until you confirm it.", err
	})
}

var holdReasons = map[runstate.HoldReason]string{
	runstate.Shrunk:     "The list is empty, or much shorter than it was.",
	runstate.OddEntries: "What is missing may be among entries that could not be read.",
	runstate.CutOff:     "The description is only the beginning of the stored one.",
	runstate.Unhosted:   "The subsystem is on no Security Server, and its grace is running.",
}
