package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/service/livecheck"
	"github.com/xrcat/xrcat/lister/internal/web"
)

type liveQuestion struct {
	ID      string `path:"id" doc:"The identifier, with its slashes"`
	Timeout string `query:"timeout" doc:"How long to wait, such as 1s. It can only lower the server's limit"`
}

func (q *liveQuestion) parse() (id catalog.ID, limit time.Duration, err error) {
	if q.Timeout != "" {
		limit, err = time.ParseDuration(q.Timeout)
		if err != nil || limit <= 0 {
			return "", 0, web.Bad("timeout", errors.New("want a duration above zero, such as 1s or 500ms"))
		}
	}
	id, err = web.OptionalID("id", q.ID)
	return id, limit, err
}

func (a *api) mountOverview() {
	a.Live = livecheck.New(a.Life, a.Overview, a.Store, a.Reader)
	web.Get(a.Site, web.Needs(access.Overview).Unqueued(), "/v1/overview/{id}", "Live",
		"Ask a member's subsystems for their services, now", a.liveOverview)
	web.Register(a.Site, web.Needs(access.Overview, access.Descriptions).Unqueued(), huma.Operation{
		OperationID: "get-detail", Method: http.MethodGet, Path: "/v1/detail/{id}",
		Tags: []string{"Live"}, Summary: "Fetch a service's description from its provider, now",
	}, a.liveDetail)
}

func (a *api) liveOverview(ctx context.Context, in *liveQuestion) (livecheck.Overview, error) {
	id, limit, err := in.parse()
	if err != nil {
		return livecheck.Overview{}, err
	}
	answered, err := a.Live.Overview(ctx, id, limit)
	return answered, liveError(err)
}

func (a *api) liveDetail(ctx context.Context, in *liveQuestion) (*descriptionReply, error) {
	id, limit, err := in.parse()
	if err != nil {
		return nil, err
	}
	doc, err := a.Live.Detail(ctx, id, limit)
	if err != nil {
		return nil, liveError(err)
	}
	return download(doc, ""), nil
}

// A liveProblem is a problem document that also has the error as an overview would give it.
type liveProblem struct {
	huma.ErrorModel
	Cause *livecheck.Error `json:"error"`
}

// liveError gives a provider's failure the status of a gateway. Other errors are left to web.Problem.
func liveError(err error) error {
	var cause *livecheck.Error
	if !errors.As(err, &cause) {
		return err
	}
	status := http.StatusBadGateway
	switch {
	case cause.Absent():
		status = http.StatusNotFound
	case cause.Status() == livecheck.Timeout:
		status = http.StatusGatewayTimeout
	case cause.Status() == livecheck.CircuitOpen:
		status = http.StatusServiceUnavailable
	}
	return &liveProblem{huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: cause.Message}, cause}
}
