package estonia_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/collect/importer/estonia"
)

func TestSettings(t *testing.T) {
	c := newCollector(t)
	c.publish("20200101120000", c.collect(ecosystem()))
	c.write("config.yaml", []byte("\uFEFF"+strings.ReplaceAll(`---
storage_plugin: fs
output_path: `+c.dir+`
minio_secret_key: hunter2
server_url: https://user:hunter2@ss.invalid:8443/
client: [ZZ, GOV, 007, catalog]
instance: ZZ
timeout: 7.5
server_cert: /etc/ca.pem
thread_count: many
wsdl_replaces:
  - ['v=(?P<major>\d+)\.\d+', 'v=\g<major>']
  - ['<soap:address location="\S+"/>', x]
  - ['a(?=b)', c]
excluded_member_codes: ["9"]
excluded_subsystem_codes: [["2", secret]]
colour: blue
`, "\n", "\r\n")))
	got, err := estonia.Translate(filepath.Join(c.dir, "config.yaml"), "Europe/Tallinn", "")
	must(t, err)
	want := importer.Settings{
		From: c.dir, Server: "https://ss.invalid:8443", Client: "ZZ/GOV/007/catalog", Instance: []string{"ZZ"}, ServerCA: "/etc/ca.pem",
		Timezone: "Europe/Tallinn", Schedule: "30 * * * *", Timeout: "7.5s",
		Noise: []string{`wsdl:v=(?P<major>\d+)\.\d+ => v=${major}`}, Exclude: []string{"ZZ/GOV/2/secret"},
	}
	var left []string
	for _, key := range got.NotCarried {
		left = append(left, key.Key)
	}
	wantLeft := []string{
		"server_url", "thread_count", "wsdl_replaces, rule 2", "wsdl_replaces, rule 3", "excluded_member_codes", "colour", "minio_secret_key", "storage_plugin",
	}
	text, err := got.TOML()
	if diff := cmp.Diff(want, got.Settings) + cmp.Diff(wantLeft, left); diff != "" || err != nil || strings.Contains(text, "hunter2") {
		t.Errorf("%v\n%s\n%s", err, diff, text)
	}
	if _, err := estonia.Translate(filepath.Join(c.dir, "index.json"), "", ""); err == nil || !strings.Contains(err.Error(), "server_url") {
		t.Errorf("another file gives %v", err)
	}
}
