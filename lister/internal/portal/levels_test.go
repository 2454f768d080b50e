package portal_test

import (
	"net/http"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

func TestChangesAreFilteredByLevel(t *testing.T) {
	const neighbour = subsystem + "/getOwner:v1"
	apptest.Each(t, []string{getParcel, neighbour}, func(t *testing.T, s *apptest.Story) {
		for _, input := range [][]simulator.Field{{cadastralID}, {cadastralID, purpose}} {
			shared := simulator.WSDL("urn:land",
				simulator.Operation{Name: "getParcel", Version: "v1", Input: input}, simulator.Operation{Name: "getOwner", Version: "v1"})
			s.Sim.Edit(func(e *simulator.Ecosystem) {
				e.Service(getParcel).Description = shared
				e.Service(neighbour).Description = shared
			})
			s.Collect()
		}
		const unaffected = "No effect on this service"
		changes := newReader(s).open("/changes").shows("Service added", "Description changed").hides(unaffected)
		changes.follow("Every entry").shows(unaffected)
		grave := changes.follow("Warning or breaking").shows("Description changed").hides("Service added").hides("getOwner")
		grave.follow("Follow").shows("/v1/changes.atom?level=warning")
		changes.open("/changes?breaking=true").hides("Service added").follow("Any effect").shows("Service added")
		changes.open("/changes?level=grave").answers(http.StatusUnprocessableEntity)
	})
}
