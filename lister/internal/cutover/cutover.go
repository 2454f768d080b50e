// Package cutover is a face of the lister.
package cutover

import (
	"net/http"

	"github.com/xrcat/xrcat/lister/internal/web"
)

// Options are its settings.
type Options struct{}

// Mount adds the routes, and gives what stands in front of the old interfaces.
func Mount(*web.Site, Options) (front func(ours http.Handler) http.Handler, err error) {
	return func(ours http.Handler) http.Handler { return ours }, nil
}
