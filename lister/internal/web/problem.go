package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// statuses is the one table from a kind of error to its HTTP status.
var statuses = []struct {
	kind   error
	status int
}{
	{errkind.ErrNotFound, http.StatusNotFound},
	{errkind.ErrGone, http.StatusGone},
	{errkind.ErrConflict, http.StatusConflict},
	{errkind.ErrStale, http.StatusPreconditionFailed},
	{errkind.ErrForbidden, http.StatusForbidden},
	{errkind.ErrInvalid, http.StatusUnprocessableEntity},
	{errkind.ErrUnavailable, http.StatusServiceUnavailable},
}

// Problem gives an error its status. The text of an outage or of an unforeseen error is logged, and not sent.
func (s *Site) Problem(ctx context.Context, err error) huma.StatusError {
	var problem huma.StatusError
	switch {
	case errors.As(err, &problem):
		return problem
	case errors.Is(err, queries.ErrGone):
		err = queries.ErrGone
	case errors.Is(err, queries.ErrBadCursor):
		return Bad("since", err)
	case errors.Is(err, errkind.ErrOutage):
		s.Log.ErrorContext(ctx, "a request failed", "error", err)
		err = errkind.ErrOutage
	}
	for _, row := range statuses {
		if errors.Is(err, row.kind) {
			return huma.NewError(row.status, err.Error())
		}
	}
	if ctx.Err() != nil {
		return huma.Error503ServiceUnavailable("the request was ended before it could be answered: try again")
	}
	s.Log.ErrorContext(ctx, "a request failed", "error", err)
	return huma.Error500InternalServerError("xrcat has met an error of its own: its log has the cause")
}

// Bad is the problem of a parameter's value.
func Bad(parameter string, err error) huma.StatusError {
	return huma.Error422UnprocessableEntity(fmt.Sprintf("%s: %v", parameter, err))
}

// WriteProblem sends an RFC 9457 document from a plain handler.
func WriteProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // the caller has gone
}

// strictQuery refuses a query that net/url would silently read a part of: a lost filter is a wrong answer.
// Only a parameter that is declared as exploded may be repeated.
func strictQuery(op *huma.Operation, next http.Handler) http.Handler {
	repeatable := map[string]bool{}
	for _, parameter := range op.Parameters {
		repeatable[parameter.Name] = parameter.Explode != nil && *parameter.Explode
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		values, err := url.ParseQuery(r.URL.RawQuery)
		for name, given := range values {
			if len(given) > 1 && !repeatable[name] {
				err = fmt.Errorf("%q is given more than once", name)
			}
		}
		if err != nil {
			WriteProblem(w, http.StatusBadRequest, "the query cannot be read: "+err.Error())
			return
		}
		next.ServeHTTP(w, r)
	})
}
