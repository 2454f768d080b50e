package details

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func document(a, b string, at time.Time) Document {
	return Document{PTV: &PTV{
		Names: []PTVText{{Value: a, Imported: Imported{Changed: at}}, {}, {Value: b}}, Emails: []PTVEmail{},
		Addresses: []PTVAddress{{Street: &PTVPlace{Names: []PTVText{{Value: b}, {Value: a}, {Value: b}}}}},
	}}
}

func FuzzTidy(f *testing.F) {
	f.Add("b\x00\xff \uFFFF", " a\r\n\r\n\tc\u0085\n")
	f.Add("", " ")
	f.Fuzz(func(t *testing.T, a, b string) {
		at := time.Date(2022, 2, 4, 12, 26, 33, 724, time.FixedZone("", 7200))
		input := document(a, b, at)
		tidy := Tidy(input)
		var back Document
		if data, err := json.Marshal(tidy); err != nil || json.Unmarshal(data, &back) != nil {
			t.Fatalf("no round trip: %v", err)
		}
		for rule, holds := range map[string]bool{
			"leaves its input alone":   reflect.DeepEqual(input, document(a, b, at)),
			"is idempotent":            reflect.DeepEqual(Tidy(tidy), tidy),
			"survives JSON":            reflect.DeepEqual(back, tidy),
			"ignores order and stamps": Same(tidy, document(b, a, time.Time{})),
			"sees another text":        !Same(tidy, document(a+"x", b+"x", at)),
		} {
			if !holds {
				t.Errorf("it is not so that tidying %s", rule)
			}
		}
		if text := Tidy(a); !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
			t.Errorf("text = %q", text)
		}
	})
}

func TestParagraphsAreKeptButAreNoChange(t *testing.T) {
	if got := Tidy("One.\r\n\r\n Two. "); got != "One.\n\nTwo." || !Same(got, "One. Two.") {
		t.Errorf("got %q", got)
	}
}

func TestDatesKeepAnImportedTime(t *testing.T) {
	zone := time.FixedZone("", 7200)
	for want, at := range map[Date]time.Time{
		"": {}, "1993-03-19": time.Date(1993, 3, 19, 0, 0, 0, 0, zone), "2022-02-04T10:26:33Z": time.Date(2022, 2, 4, 12, 26, 33, 0, zone),
	} {
		if got := DateOf(at); got != want || !got.In(zone).Equal(at) {
			t.Errorf("DateOf(%v) = %q, which is %v", at, got, got.In(zone))
		}
	}
}
