// Package api serves the catalogue as JSON under /v1, and the OpenAPI document of the whole site.
package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"github.com/xrcat/xrcat/lister/internal/web"
)

type api struct {
	*web.Site
	// waiting holds a place for each long poll that waits.
	waiting chan struct{}
}

// Mount adds the routes.
func Mount(site *web.Site) {
	a := &api{site, make(chan struct{}, site.MaxWaiting)}
	a.mountRecords()
	a.mountChanges()
	a.mountDescriptions()
	a.mountRuns()
	a.mountReports()
	a.mountInsight()
	a.mountUsage()
	a.mountOverview()
	a.mountRedactions()
	a.mountMirror()
	a.mountAnnotations()

	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(site.API.OpenAPI()) })
	for _, path := range []string{"/v1/openapi.json", "/openapi.json"} {
		site.Handle("GET "+path, web.Open, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, err := document()
			if err != nil {
				web.WriteProblem(w, http.StatusInternalServerError, site.Problem(r.Context(), err).Error())
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(body)
		}))
	}
	site.Handle("/v1/", web.Open, http.HandlerFunc(a.noRoute))
	site.Handle("/admin/", web.Admin, http.HandlerFunc(a.noRoute))
	site.Handle("/admin", web.Admin, http.HandlerFunc(a.noRoute))
}

func (a *api) noRoute(w http.ResponseWriter, r *http.Request) {
	methods := strings.Join(a.Allowed(r), ", ")
	if methods != "" {
		w.Header().Set("Allow", methods)
		web.WriteProblem(w, http.StatusMethodNotAllowed, "this route takes "+methods)
		return
	}
	web.WriteProblem(w, http.StatusNotFound, "there is no such route: /v1/openapi.json lists them")
}
