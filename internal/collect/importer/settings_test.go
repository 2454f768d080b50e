package importer_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/scheduler"
)

func translate(t *testing.T, files map[string]string) (importer.Translation, string) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name+".properties"), []byte(text), 0o600))
	}
	translation, err := importer.Translate(dir, "Europe/Helsinki")
	must(t, err)
	text, err := translation.TOML()
	must(t, err)
	return translation, text
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSettingsAreCarriedOverOrNamed(t *testing.T) {
	got, text := translate(t, map[string]string{
		"catalog-profile": "export CATALOG_PROFILE=\"fi\"\n",
		"collector":       "xroad-catalog.member-code=outranked\nxroad-catalog.fetch-wsdl-pool-size=7\n",
		"collector-production": "\ufeff! saved on Windows\r\n" + strings.ReplaceAll(`xroad-catalog.xroad-instance: ZZ
xroad-catalog.member-class = "GOV"  
xroad-catalog.Member_Code=0042
xroad-catalog.subsystem-code=cat\
    alog
xroad-catalog.security-server-host=https://${gateway:ss.example}:8443/
xroad-catalog.webservices-endpoint=${xroad-catalog.security-server-host}
xroad-catalog.list-clients-host=http://admin:hunter2@other.example
xroad-catalog.list-methods-pool-size=many
xroad-catalog.fetch-openapi-pool-size=${xroad-catalog.fetch-openapi-pool-size}
xroad-catalog.fetch-organizations-url=https://proxy.example/api/v11/Organization
xroad-catalog.error-log-length-in-days=30
xroad-catalog.ssl-keystore-password=hunter2
odd\nkey=hunter2`, "\n", "\r\n"),
		"lister-production": "server.address=10.0.0.5\nxroad-catalog.shared-params-file=/srv/\xe4/shared-params.xml",
		"catalogdb-production": `spring.datasource.url=jdbc:postgresql://db.example:5433/old?ssl=true&password=hunter2
spring.datasource.username=reader
spring.datasource.password=hunter2${`,
		"backup": "a=b",
	})
	want := importer.Settings{
		From: "postgres://reader@db.example:5433/old?sslmode=verify-full", Server: "https://ss.example:8443", Client: "ZZ/GOV/0042/catalog",
		Timezone: "Europe/Helsinki", Schedule: "CRON_TZ=Europe/Helsinki 0 3 * * *", Retention: "720h", Pool: []string{"fetch-wsdl=7"},
		Registry: []string{"ptv=https://proxy.example/api/v11/Organization", "ytj"}, Listen: "10.0.0.5:8070", SharedParams: "/srv/ä/shared-params.xml",
	}
	if diff := cmp.Diff(want, got.Settings); diff != "" {
		t.Error(diff)
	}
	var left []string
	for _, key := range got.NotCarried {
		left = append(left, strings.TrimPrefix(key.Key, "xroad-catalog."))
	}
	if diff := cmp.Diff([]string{
		"spring.datasource.url?password", "spring.datasource.password", "odd\nkey",
		"fetch-openapi-pool-size", "list-clients-host", "list-methods-pool-size", "ssl-keystore-password",
	}, left); diff != "" {
		t.Error(diff)
	}
	if strings.Contains(text, "hunter2") || !strings.Contains(text, `#   odd\nkey: not understood`) || !strings.Contains(text, "backup.properties") {
		t.Errorf("the file shows a secret, or leaves something out:\n%s", text)
	}
}

func TestTheWindowBecomesASchedule(t *testing.T) {
	for settings, want := range map[string]string{
		"fetch-run-unlimited=TRUE collector-interval-min=45":                           "@every 45m",
		"fetch-time-after-hour=0 fetch-time-before-hour=1":                             "CRON_TZ=Europe/Helsinki 0 0 * * *",
		"fetch-time-after-hour=6 fetch-time-before-hour=22 collector-interval-min=30":  "CRON_TZ=Europe/Helsinki */30 6-21 * * *",
		"fetch-time-after-hour=6 fetch-time-before-hour=22 collector-interval-min=120": "CRON_TZ=Europe/Helsinki 0 6-21/2 * * *",
		"fetch-time-after-hour=23 fetch-time-before-hour=2":                            "off",
	} {
		got, _ := translate(t, map[string]string{"collector": strings.ReplaceAll(" "+settings, " ", "\nxroad-catalog.")})
		if _, err := scheduler.Parse(got.Settings.Schedule); err != nil || got.Settings.Schedule != want {
			t.Errorf("%s: schedule %q, %v; want %q", settings, got.Settings.Schedule, err, want)
		}
	}
}

func TestEveryKeyOfThePackagedTemplatesIsUnderstood(t *testing.T) {
	got, err := importer.Translate(filepath.Join(apptest.Samples(t), "legacy", "properties"), "")
	must(t, err)
	if s := got.Settings; s.Server+s.Client+s.SharedParams != "" || !slices.Contains(s.Pool, "list-methods=50") {
		t.Errorf("settings = %+v, want the pools and no placeholder", s)
	}
	for _, key := range got.NotCarried {
		if key.Reason == "not understood" {
			t.Errorf("%s is not understood", key.Key)
		}
	}
}
