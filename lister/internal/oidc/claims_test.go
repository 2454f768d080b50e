package oidc

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestClaimsAreReadInTheFormsThatProvidersUse(t *testing.T) {
	var said claims
	document := `{"groups":["a","b c"],"role":"a","level":3,"verified":true,"nothing":null,
		"realm_access":{"roles":["x"]},"https://example.org/roles":["y"]}`
	if err := json.Unmarshal([]byte(document), &said); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]string{
		"groups": {"a", "b c"}, "role": {"a"}, "level": {"3"}, "verified": {"true"}, "realm_access.roles": {"x"},
		"https://example.org/roles": {"y"}, "nothing": nil, "absent": nil, "role.below": nil,
	} {
		if got := said.values(name); !slices.Equal(got, want) {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
}
