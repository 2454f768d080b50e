package registry

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sim "github.com/xrcat/xrcat/internal/testkit/simulator/registries"

	"github.com/xrcat/xrcat/internal/model/concerns"
)

func TestMovingToPTV12KeepsIdentity(t *testing.T) {
	registries := simulated()
	stored := find(t, open(t, registries, Config{Name: "ptv"}), agency)
	got := changes(t, stored, find(t, open(t, registries, Config{Name: "ptv12"}), agency))
	equal(t, "changes", len(got), 4)
	for _, change := range got {
		// Version 12 has no post offices.
		equal(t, "fields", change.Fields, []string{"addresses", "details"})
	}
}

func TestACityPastTheCap(t *testing.T) {
	registries, city, other := simulated(), sim.BusinessID(8), sim.BusinessID(9)
	registries.Add(sim.Entry{Code: city, Name: "Kaupunki", Public: true, Parts: 101}, sim.Entry{Code: other, Name: "Toinen", Public: true, Parts: 100})
	var pages, batches atomic.Int32
	source := open(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("page") {
			pages.Add(1)
		}
		if r.URL.Query().Has("guids") && batches.Add(1) == 2 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		registries.ServeHTTP(w, r)
	}), Config{Name: "ptv"})

	equal(t, "a walk that breaks off", failure(t, source, city).Cause, "PTV failed to answer (HTTP 502)")
	records := find(t, source, city)
	equal(t, "organisations, with those that the list omits", len(records), 102)
	equal(t, "main", concerns.Main(records).Name, "Kaupunki")
	registries.Rename(other, "Uusi")
	equal(t, "another city, read afresh", concerns.Main(find(t, source, other)).Name, "Uusi")
	equal(t, "walks of the list", pages.Load(), 1)
	equal(t, "from version 12", len(find(t, open(t, registries, Config{Name: "ptv12"}), city)), 102)
}

func TestOneFailingCodeIsNotTakenForTheCap(t *testing.T) {
	registries := simulated()
	source := open(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, agency) || strings.HasSuffix(r.URL.Path, firm) {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		registries.ServeHTTP(w, r)
	}), Config{Name: "ptv"})
	for _, code := range []string{agency, firm} {
		equal(t, "cause", failure(t, source, code).Cause, "PTV failed to answer (HTTP 500)")
	}
}
