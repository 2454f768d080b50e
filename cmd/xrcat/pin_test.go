package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestPinOpenAPI(t *testing.T) {
	site := shell{}.serving(t, "serve", "--db", filepath.Join(t.TempDir(), "xrcat.db"))
	document := apptest.Get[json.RawMessage](site, "/v1/openapi.json")
	var got bytes.Buffer
	if err := json.Indent(&got, document, "", " "); err != nil {
		t.Fatal(err)
	}
	const golden = "testdata/pins/openapi.json"
	if *update {
		if err := os.WriteFile(golden, got.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("the OpenAPI document has changed, and programs written against a release must keep working:\n%s", diff)
	}
}
