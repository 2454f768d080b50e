package catalog_test

import (
	"strings"
	"testing"

	"github.com/xrcat/xrcat/catalog"
)

func TestTheFormTellsTheKind(t *testing.T) {
	for text, kind := range map[string]catalog.Kind{
		"ZZ": "", "ZZ/GOV": "", "ZZ/GOV/0042": catalog.KindMember, "ZZ/GOV/0042/a%2Fb": catalog.KindSubsystem,
		"ZZ/GOV/0042/land/get": catalog.KindService, "ZZ/GOV/0042/land/get:v2": catalog.KindService,
		"ZZ/GOV/0042:ss1": catalog.KindServer, "ytj:0250345-3": catalog.KindOrganization,
	} {
		if id, err := catalog.ParseID(text); err != nil || id.Kind() != kind || string(id) != text {
			t.Errorf("ParseID(%q) = %q of kind %q, %v", text, id, id.Kind(), err)
		}
	}
	if id, _ := catalog.ParseID("ZZ/GOV/1/land/get:"); id != "ZZ/GOV/1/land/get" {
		t.Errorf("an empty version gave %q", id)
	}
	for _, text := range []string{"", "ZZ//1", "ZZ/GOV/1/", "a/b/c/d/e/f", "a/b/c/d:e", "a/b/c:d:e", "a/b/c:d/e", "a/%41", "a/\x00", "a/\xff", strings.Repeat("a", 256)} {
		if id, err := catalog.ParseID(text); err == nil {
			t.Errorf("ParseID(%q) = %q, want an error", text, id)
		}
	}
}

func TestUnderStopsAtWholeParts(t *testing.T) {
	for id, want := range map[catalog.ID]bool{"ZZ/GOV/1": true, "ZZ/GOV/1/a": true, "ZZ/GOV/1:ss": true, "ZZ/GOV/10": false, "ZZ/GOV/1-0/a": false, "ZZ/GOV": false} {
		if id.Under("ZZ/GOV/1") != want {
			t.Errorf("%q under ZZ/GOV/1 is not %v", id, want)
		}
	}
}

func FuzzID(f *testing.F) {
	f.Add("0042", "a/b", "100%", "v:2")
	f.Add("ä", " ", "%2F", "")
	f.Fuzz(func(t *testing.T, member, subsystem, code, version string) {
		service := catalog.ServiceID{
			Subsystem: catalog.SubsystemID{Member: catalog.MemberID{Instance: "ZZ", Class: "GOV", Code: member}, Code: subsystem},
			Code:      code, Version: version,
		}
		id := service.ID()
		if id.Service() != service || id.Kind() != catalog.KindService {
			t.Errorf("%+v came back from %q as %+v", service, id, id.Service())
		}
		if parsed, err := catalog.ParseID(string(id)); err == nil && (parsed != id || id.Parent() != service.Subsystem.ID()) {
			t.Errorf("%q was read as %q, with the parent %q", id, parsed, id.Parent())
		}
	})
}
