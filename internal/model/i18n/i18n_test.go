package i18n

import (
	"strings"
	"testing"
	"time"
)

func TestPluralsDatesAndNumbers(t *testing.T) {
	moment := time.Date(2031, time.April, 6, 9, 5, 0, 0, time.UTC)
	for code, want := range map[string]string{
		"en": "1 service|21 services|12,345 services|6 Apr 2031, 09:05 UTC|Sunday, 6 April 2031|3 hours ago|1.5 s",
		"fi": "1 palvelu|21 palvelua|12\u00a0345 palvelua|6.4.2031 klo 9.05 UTC|sunnuntai 6. huhtikuuta 2031|3 tuntia sitten|1,5 s",
		"sv": "1 tjänst|21 tjänster|12\u00a0345 tjänster|6 apr. 2031 kl. 09:05 UTC|söndag 6 april 2031|för 3 timmar sedan|1,5 s",
		"et": "1 teenus|21 teenust|12\u00a0345 teenust|06.04.2031 kell 09:05 UTC|pühapäev, 6. aprill 2031|3 tundi tagasi|1,5 s",
		"is": "1 þjónusta|21 þjónusta|12.345 þjónustur|6. apr. 2031 kl. 09:05 UTC|sunnudagur, 6. apríl 2031|fyrir 3 klukkustundum|1,5 s",
	} {
		l := BuiltIn().Match(code)
		got := strings.Join([]string{
			l.N("count.services", 1), l.N("count.services", 21), l.N("count.services", 12345),
			l.Stamp(moment), l.LongDay(moment), l.Ago(3 * time.Hour), l.Duration(1500 * time.Millisecond),
		}, "|")
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", code, got, want)
		}
	}
}

func TestAnOperatorCorrectsATranslationAndAddsALanguage(t *testing.T) {
	blank, err := BuiltIn().Listing("pl")
	if err != nil {
		t.Fatal(err)
	}
	own := "[Kinds.Member]\r\nFI = 'Organisaatiot'\r\n[count.services]\r\npl = {one = 'usługa', few = '{{.Count}} usługi', other = '{{.Count}} usług'}\r\n"
	bundle, err := New(File{"blank", []byte(blank)}, File{"own", []byte(own)})
	if err != nil {
		t.Fatal(err)
	}
	finnish, polish := bundle.Match("fi"), bundle.Match("pl-PL")
	got := []string{
		finnish.T("kinds.member"), finnish.T("kinds.service"), BuiltIn().Match("fi").T("kinds.member"),
		polish.N("count.services", 3), polish.N("count.services", 5), polish.N("count.calls", 1),
	}
	if strings.Join(got, "|") != "Organisaatiot|Palvelut|Jäsenet|3 usługi|5 usług|1 call" {
		t.Errorf("got %q", got)
	}
}

func TestAMistakeInAFileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[kinds.membre]\nfi = 'x'":                "[kinds.membre]: there is no such message",
		"\n[kinds.member]\nfi = Jäsenet":          "line 3",
		"[kinds.member]\nfinnish = 'x'":           "want a language's code",
		"[kinds.member]\nsv-FI = 'x'":             "write sv",
		"[kinds.member]\nfi = 5":                  "want a text in quotes",
		"[count.services]\nfi.one = 'x'":          "other is required",
		"[home.collected]\nfi = '{{.Milloin}}'":   "this message has [When]",
		"[home.collected]\nfi = 'Kerätty {When}'": "this message has [When]",
		"[date.months]\nfi = 'tammi, helmi'":      "want 12 names",
	} {
		_, err := New(File{"own.toml", []byte(text)})
		if err == nil || !strings.HasPrefix(err.Error(), "own.toml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzAnOperatorsFileIsRefusedOrShown(f *testing.F) {
	f.Add("[date.day]\nde = '{{.D}}. {{.Mon}}'\n[count.services]\nde = {one = 'a', other = '{{.Count}}'}")
	f.Fuzz(func(t *testing.T, text string) {
		bundle, err := New(File{"own", []byte(text)})
		if err != nil {
			return
		}
		for _, l := range bundle.Languages() {
			if l.Day(time.Time{}) == "" || l.N("count.services", 2) == "" {
				t.Errorf("%s shows nothing", l.Code())
			}
		}
	})
}
