package simulator

import (
	"encoding/xml"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/simulator/registries"
)

func tally(records []catalog.Record) map[catalog.Kind]int {
	counts := map[catalog.Kind]int{}
	for _, r := range records {
		counts[r.Kind]++
	}
	return counts
}

func TestAThousandMembersAreOfNationalSize(t *testing.T) {
	e := Generate(1000, 1)
	var subsystems, hosted, services, size int
	documents := map[*document]bool{}
	for _, subsystem := range e.subsystems {
		subsystems++
		hosted += len(subsystem.Servers)
		for _, s := range subsystem.Services {
			services++
			if s.source != nil && !documents[s.source] {
				documents[s.source] = true
				size += len(s.Body())
			}
		}
	}
	for name, n := range map[string][2]int{
		"subsystems": {subsystems, 1965}, "hosted": {hosted, 1800}, "servers": {len(e.servers()), 180},
		"services": {services, 7865}, "descriptions": {len(documents), 1563}, "kilobytes": {size / 1000, 50000},
	} {
		t.Log(name, n[0])
		if n[0] < n[1]*9/10 || n[0] > n[1]*11/10 {
			t.Errorf("%s = %d, want within a tenth of %d", name, n[0], n[1])
		}
	}
}

func TestEveryMutationShowsAndFollowsFromTheSeed(t *testing.T) {
	e, twin := Generate(4, 7), Generate(4, 7)
	rng, twinRNG := rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(1, 1))
	before, verbs := e.Records(), map[string]bool{}
	twin.Records()
	for range 150 {
		what := e.Mutate(rng)
		twin.Mutate(twinRNG)
		verbs[strings.Fields(what)[0]] = true
		after := e.Records()
		if reflect.DeepEqual(before, after) {
			t.Fatalf("%q changed no record", what)
		}
		if !reflect.DeepEqual(after, twin.Records()) {
			t.Fatalf("after %q, one seed gave two ecosystems", what)
		}
		before = after
	}
	if len(verbs) != 8 {
		t.Errorf("sorts of change = %v, want all eight", verbs)
	}
}

func TestAServerKeepsItsOwnerUntilTheOwnerGoes(t *testing.T) {
	e := Build("ZZ/GOV/1/a", "ZZ/GOV/2/b", "ZZ/GOV/3/c")
	for _, s := range e.subsystems {
		s.Servers = []string{"shared"}
	}
	want := func(id catalog.ID) {
		t.Helper()
		if got := e.servers()[0].ID; got != id {
			t.Errorf("server = %s, want %s", got, id)
		}
	}
	want("ZZ/GOV/1:shared")
	e.Remove("ZZ/GOV/1/a")
	want("ZZ/GOV/1:shared")
	e.Remove("ZZ/GOV/1")
	want("ZZ/GOV/2:shared")
	e.Restore("ZZ/GOV/1")
	want("ZZ/GOV/2:shared")
}

func TestTheDemoIsWellFormed(t *testing.T) {
	d := Demo()
	t.Log(tally(d.Records()))
	checked := map[*document]bool{}
	for id, subsystem := range d.ecosystems[0].subsystems {
		for _, s := range subsystem.Services {
			if s.source == nil || checked[s.source] {
				continue
			}
			checked[s.source] = true
			var err error
			if s.soap() {
				err = xml.Unmarshal(s.Description, new(struct{}))
			} else {
				err = must(openapi3.NewLoader().LoadFromData(s.Description)).Validate(t.Context())
			}
			if err != nil {
				t.Errorf("%s: %v", s.id(id), err)
			}
		}
	}
	if id := registries.BusinessIDFrom(1234567); id != "1234567-1" {
		t.Errorf("business ID = %s, want 1234567-1", id)
	}
}

func TestTheDemoKeepsChangingWithinBounds(t *testing.T) {
	d := Demo()
	start := d.Records()
	before := start
	for range 2 * len(d.script) {
		what := d.Step()
		after := d.Records()
		if reflect.DeepEqual(before, after) != strings.HasPrefix(what, "the server") {
			t.Errorf("%q: every step but the outage should change a record", what)
		}
		before = after
	}
	if !reflect.DeepEqual(before, start) || len(d.rules) > 0 {
		t.Error("two rounds of the script did not lead back to the start")
	}
}
