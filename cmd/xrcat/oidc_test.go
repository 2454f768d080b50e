package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/lister"
)

func TestSettingsForSigningInAndForOtherSitesAreChecked(t *testing.T) {
	t.Parallel()
	const provider = "--oidc-issuer https://login.invalid --oidc-client-id xrcat "
	for flags, remedy := range map[string]string{
		"--oidc-client-id xrcat":                "need --oidc-issuer",
		"--oidc-issuer https://login.invalid":   "needs --oidc-client-id",
		"--oidc-issuer http://login.invalid":    "want an https URL",
		provider + "--oidc-role readers":        "want VALUE=SCOPE",
		provider + "--oidc-role readers=read":   "is no scope",
		"--cors-origin example.org":             "scheme and host",
		"--cors-origin https://example.org/app": "without a path",
	} {
		got := shell{}.xrcat(t, append([]string{"serve"}, strings.Fields(flags)...)...)
		if got.status != 2 || !strings.Contains(got.stderr, remedy) {
			t.Errorf("%s: %+v", flags, got)
		}
	}
	var config lister.Config
	err := corsFlags{[]string{"HTTPS://Data.Example.org:443/", " http://localhost:3000"}}.apply(&config)
	if err != nil || !slices.Equal(config.CORSOrigins, []string{"https://data.example.org", "http://localhost:3000"}) {
		t.Errorf("origins = %q, %v", config.CORSOrigins, err)
	}
}
