// Package lister serves the catalogue over HTTP. Each face is a package under internal,
// mounted on one site with one guard. It knows nothing of SQL or actors, so it works
// beside a collector or alone on the same database.
package lister

import (
	"context"
	"errors"
	"net/http"

	"github.com/klauspost/compress/gzhttp"

	"github.com/xrcat/xrcat/lister/internal/admin"
	"github.com/xrcat/xrcat/lister/internal/api"
	"github.com/xrcat/xrcat/lister/internal/cutover"
	"github.com/xrcat/xrcat/lister/internal/estonia"
	"github.com/xrcat/xrcat/lister/internal/feeds"
	"github.com/xrcat/xrcat/lister/internal/legacy"
	"github.com/xrcat/xrcat/lister/internal/portal"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Config is what all faces share, and each one's own settings.
type Config struct {
	web.Options
	Admin   admin.Options
	Legacy  legacy.Options
	Cutover cutover.Options
	Feeds   feeds.Options
	Portal  portal.Options
}

// New gives the handler of every route. When ctx ends, long polls are answered and work in
// the background stops; wait returns once it has.
func New(ctx context.Context, config Config) (handler http.Handler, wait func(), err error) {
	site, err := mount(ctx, config)
	// Long replies are held as gzip. Any other coding would take a compressor for each slow client.
	compress, compressErr := gzhttp.NewWrapper(gzhttp.EnableZstd(false))
	if compressErr != nil {
		return nil, site.Wait, compressErr
	}
	return compress(site.UnderPrefix(site.WithCORS(legacy.TidyPaths(site)))), site.Wait, err
}

func mount(ctx context.Context, config Config) (*web.Site, error) {
	site := web.NewSite(ctx, config.Options)
	site.Handle("GET /healthz", web.Open, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) }))
	api.Mount(site)
	estonia.Mount(site)
	front, err := cutover.Mount(site, config.Cutover)
	if err != nil {
		return site, err
	}
	return site, errors.Join(
		admin.Mount(site, config.Admin),
		legacy.Mount(site, config.Legacy, front),
		feeds.Mount(site, config.Feeds),
		portal.Mount(site, config.Portal),
	)
}
