package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/service/manage"
)

// Problem gives an error its status. The text of an unforeseen one is logged, and not sent.
func (s *Site) Problem(ctx context.Context, err error) huma.StatusError {
	access.Declined(ctx) // a form is refused with a redirect
	var problem huma.StatusError
	switch {
	case errors.As(err, &problem):
		return problem
	case errors.Is(err, errkind.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, queries.ErrGone):
		return huma.Error410Gone(queries.ErrGone.Error())
	case errors.Is(err, access.ErrWidened):
		return huma.Error410Gone(err.Error())
	case errors.Is(err, queries.ErrBadCursor):
		return Bad("since", err)
	case errors.Is(err, access.ErrTaken):
		return huma.Error409Conflict(err.Error())
	case errors.Is(err, manage.ErrRefused), errors.Is(err, access.ErrInvalid):
		return huma.Error422UnprocessableEntity(err.Error())
	case ctx.Err() == nil:
		s.Log.ErrorContext(ctx, "a request failed", "error", err)
	}
	return huma.Error503ServiceUnavailable("the database cannot be used just now: try again, and see xrcat's log")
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
func strictQuery(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		values, err := url.ParseQuery(r.URL.RawQuery)
		for name, given := range values {
			if len(given) > 1 {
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
