// Package portal is a face of the lister.
package portal

import "github.com/xrcat/xrcat/lister/internal/web"

// Options are its settings.
type Options struct{}

// Mount adds the routes.
func Mount(*web.Site, Options) error { return nil }
