package noise_test

import (
	"fmt"
	"testing"

	"github.com/xrcat/xrcat/internal/analysis/noise"
	"github.com/xrcat/xrcat/internal/model/description"
)

var forms = []string{
	`<definitions xmlns="http://schemas.xmlsoap.org/wsdl/"><documentation>%s</documentation></definitions>`,
	`{"openapi":"3.0.3","info":{"title":"Maps","version":"1","description":"%s"},"paths":{}}`,
}

func read(t testing.TB, patterns []string, form, text string) *description.Document {
	t.Helper()
	reader, err := description.NewReader(200, patterns)
	if err != nil {
		t.Fatal(err)
	}
	document, err := reader.Read(fmt.Appendf(nil, form, text))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestAPatternFromTwoNightsAlsoHoldsInAnotherYear(t *testing.T) {
	for _, nights := range [][3]string{
		{"Luotu 5.4.2031 klo 03.00.12.", "Luotu 6.4.2031 klo 03.00.12.", "Luotu 16.11.2032 klo 14.10.02."},
		{"Maps. Loodud 5. aprill 2031 kell 03:00", "Maps. Loodud 6. aprill 2031 kell 03:01", "Maps. Loodud 24. jaanuar 2032 kell 13:00"},
		{"Built Sat Apr  5 03:00:01 EEST 2031 by CI", "Built Sun Apr  6 03:00:01 EEST 2031 by CI", "Built Fri Jan 16 09:10:11 EET 2032 by CI"},
		{"Skapad lördag 5 april 2031", "Skapad söndag 6 april 2031", "Skapad fredag 16 januari 2032"},
		{"2031-04-05T03:00:00.123Z", "2031-04-06T03:00:00.4Z", "2032-01-16T13:00:00.77Z"},
		{"build-20310405030000 of maps", "build-20310406030000 of maps", "build-20320116130000 of maps"},
		{"Stamp: 1933124400", "Stamp: 1933210800", "Stamp: 1957870800"},
	} {
		for _, form := range forms {
			patterns := noise.Patterns(read(t, nil, form, nights[0]), read(t, nil, form, nights[1]))
			first := read(t, patterns, form, nights[0]).Fingerprint
			if read(t, patterns, form, nights[2]).Fingerprint != first {
				t.Errorf("%q does not quiet %q", patterns, nights)
			}
			if read(t, patterns, form, nights[0]+" Now slower.").Fingerprint == first {
				t.Errorf("%q hides a real change", patterns)
			}
		}
	}
}

func TestWhatIsNoTimeGetsNoPattern(t *testing.T) {
	for _, texts := range [][2]string{
		{"Release 1.2.3", "Release 1.2.4"},
		{"At most 100 rows", "At most 200 rows"},
		{"Made 5.4.2031 03:00 for maps", "Made 6.4.2031 03:00 for maps and plots"},
		{"Made 5.4.2031 03:00. It lists the plots.", "Made 6.4.2031 03:00. It lists the maps."},
		{"Same", "Same"},
	} {
		if patterns := noise.Patterns(read(t, nil, forms[0], texts[0]), read(t, nil, forms[0], texts[1])); patterns != nil {
			t.Errorf("%q gives %q", texts, patterns)
		}
	}
}
