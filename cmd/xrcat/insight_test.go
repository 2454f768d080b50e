package main

import (
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

func TestAnIntegratorSearchesAndComparesFromTheShell(t *testing.T) {
	const parcel = "ZZ/GOV/1/land/getParcel:v1"
	apptest.Each(t, []string{parcel}, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		before := s.Store.Now().Format("2006-01-02T15:04:05.000000Z")
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Service(parcel).Description = simulator.WSDL("urn:land", simulator.Operation{
				Name: "getParcel", Version: "v1", Input: []simulator.Field{{Name: "kiinteistötunnus", Required: true}},
			})
		})
		s.Collect()
		for command, want := range map[string]struct {
			status int
			text   string
		}{
			"search KIINTEISTO --type soap":            {0, "service      " + parcel + "\n    field         [kiinteistö]tunnus\n"},
			"search land tunnus --json":                {0, `"marks":[{"start":10,"end":16}]`},
			"search l --limit 1":                       {0, "raise --limit"},
			"search tunnus --kind member":              {0, "Nothing matches"},
			"search x --type grpc":                     {2, "--type cannot be"},
			"search x --under a//b":                    {2, "--under"},
			"changes --breaking":                       {0, "BREAKING\n    breaking  getParcel:v1"},
			"changes --breaking --json":                {0, `"findings":[{"rule":"`},
			"compare " + before:                        {0, parcel + " (description)  BREAKING\n    breaking  "},
			"compare 2001-01-01 " + before + " --json": {0, `{"items":[{"kind":"member","id":"ZZ/GOV/1","op":"created"`},
			"compare ZZ ZZ":                            {0, "No difference."},
			"compare ZZ ZZ-TEST":                       {2, "must be collected"},
		} {
			got := shell{"XRCAT_DB": s.DB}.xrcat(t, strings.Fields(command)...)
			if got.status != want.status || !strings.Contains(got.stdout+got.stderr, want.text) {
				t.Errorf("xrcat %s = %+v, want %+v", command, got, want)
			}
		}
	})
}
