package estonia

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
)

// FuzzSnapshot checks that only valid identifiers come out, and that what a reader has seen before changes nothing.
func FuzzSnapshot(f *testing.F) {
	const id = `"xRoadInstance":"ZZ","memberClass":"GOV","memberCode":"1","subsystemCode":"a/b"`
	const flat = `{` + id + `,"serviceCode":"get","serviceVersion":" ","status":"OK","wsdl":"x/0.wsdl"}`
	const nested = `{` + id + `,"subsystemStatus":"OK","servicesStatus":"OK","methods":[{"serviceCode":""}],` +
		`"services":[{"serviceCode":"r","endpoints":[{"verb":"get","summary":null}]}]}`
	for _, seed := range []string{"[" + flat + "," + flat + "]", "\uFEFF[" + nested + ",7]\r\n", "[" + nested + "," + flat + "]", "[]", "[{}", "{}"} {
		f.Add([]byte("["+flat+"]"), []byte(seed))
	}
	f.Fuzz(func(t *testing.T, earlier, text []byte) {
		var fresh, used snapshotReader
		want, _, wantErr := fresh.read(text)
		_, _, _ = used.read(earlier)
		_, _, _ = used.read(text)
		got, _, err := used.read(text)
		if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (wantErr == nil) {
			t.Fatalf("%v, then %v: %s", wantErr, err, diff)
		}
		valid := func(id catalog.ID, kind catalog.Kind) {
			if parsed, err := catalog.ParseID(string(id)); err != nil || parsed != id || id.Kind() != kind {
				t.Errorf("%q is no %s: %v", id, kind, err)
			}
		}
		for _, s := range got {
			valid(s.ID().ID(), catalog.KindSubsystem)
			for _, method := range s.Methods {
				valid(methodID(s.ID(), method), catalog.KindService)
			}
			for _, service := range s.Services {
				valid(serviceID(s.ID(), service), catalog.KindService)
			}
		}
	})
}
