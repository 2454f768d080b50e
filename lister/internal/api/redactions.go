package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/model/redaction"
	"github.com/xrcat/xrcat/lister/internal/web"
)

func (a *api) mountRedactions() {
	web.Register(a.Site, web.Admin, huma.Operation{
		OperationID: "post-redaction", Method: http.MethodPost, Path: "/admin/redactions", DefaultStatus: http.StatusCreated,
		Tags: []string{"Administration"}, Summary: "Erase a description or a name for good, from history too",
	}, a.redact)
	web.Get(a.Site, web.Admin, "/admin/redactions", "Administration", "List redactions, newest first", a.redactions)
}

func (a *api) redact(ctx context.Context, in *struct{ Body redaction.Request }) (*web.Reply[redaction.Act], error) {
	var err error
	in.Body.ID, err = web.OptionalID("id", string(in.Body.ID))
	if err != nil {
		return nil, err
	}
	act, err := a.Desk.Redact(ctx, in.Body)
	return &web.Reply[redaction.Act]{Body: act}, err
}

func (a *api) redactions(ctx context.Context, in *web.Paging) (web.List[redaction.Act], error) {
	before, err := in.AfterNumber()
	if err != nil {
		return web.List[redaction.Act]{}, err
	}
	acts, err := a.Store.Redactions(ctx, before, in.Limit+1)
	return web.PageOf(acts, in.Limit, func(last redaction.Act) string { return strconv.FormatInt(last.Number, 10) }), err
}
