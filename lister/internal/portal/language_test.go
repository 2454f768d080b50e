package portal_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/look"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// agency gives the portal a look of its own, in a colour that white text could not be read on.
func agency(setup *apptest.Setup) {
	statement, _ := look.ParseStatement([]byte("## Palaute\n\n- Kirjoita: <https://example.org/palaute>"))
	setup.Lister.Portal.Look = look.Look{
		Names: look.Localised[string]{
			{Value: "Palvelukatalogi"}, {Language: "fi", Value: "Kansallinen liityntäkatalogi"}, {Language: "sv", Value: "Tjänstekatalogen"},
		},
		Links:      look.Localised[look.Link]{{Language: "fi", Value: look.Link{Text: "Tietosuoja", URL: "https://example.org/tietosuoja"}}},
		Statements: look.Localised[look.Statement]{{Language: "fi", Value: statement}},
		Logo:       look.Image{MediaType: "image/svg+xml", Body: []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 1"/>`)},
		Colour:     &look.Colour{0xff, 0xcc, 0x00},
	}
}

func TestAVisitorGetsTheirLanguageAndTheOperatorsLook(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build()), agency)
	for wish, want := range map[string]string{
		"": "en", "fi-FI,fi;q=0.9,en;q=0.8": "fi", "de, sv-FI;q=0.8": "sv", "en;q=0.1, et": "et", "IS": "is", "ja": "en", ";;;q=x": "en",
	} {
		response := s.Do(http.MethodGet, "/members", "", "Accept-Language", wish)
		if !strings.Contains(response.Body, `<html lang="`+want+`">`) || !strings.Contains(strings.Join(response.Header["Vary"], ","), "Language") {
			t.Errorf("Accept-Language %q: want %s, got %.80s with %v", wish, want, response.Body, response.Header)
		}
	}

	r := newReader(s)
	finnish := r.open("/members?removed=true").shows("Members · Palvelukatalogi").hides("Tietosuoja").follow("Suomi")
	finnish.shows("Jäsenet", "Tietosuoja", "Kielimallin kääntämä").follow("Saavutettavuusseloste").shows("Palaute")
	if !strings.Contains(finnish.path, "removed=true") {
		t.Errorf("the switch led to %s", finnish.path)
	}
	r.open("/nothing").shows("Sivua ei löytynyt").follow("Svenska").shows("Tjänstekatalogen")
	r.open("/changes").shows("Ändringar")

	logo := r.open(attribute(finnish.all("img")[0], "src"))
	if logo.header.Get("Content-Type") != "image/svg+xml" || !strings.Contains(logo.header.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("the logo is served with %v", logo.header)
	}
}
