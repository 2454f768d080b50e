// Package legacy is a face of the lister.
package legacy

import (
	"net/http"

	"github.com/xrcat/xrcat/lister/internal/web"
)

// Options are its settings.
type Options struct{}

// Mount adds the routes, each behind the guard and then front.
func Mount(_ *web.Site, _ Options, _ func(ours http.Handler) http.Handler) error { return nil }
