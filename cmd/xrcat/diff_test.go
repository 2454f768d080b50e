package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDiffInAProvidersCI(t *testing.T) {
	const api = "openapi: 3.0.0\npaths:\n  /a|<b>:\n    get:\n      parameters: [{name: q, in: query, required: false}]\n      responses: {200: {description: ok}}\n"
	folder := t.TempDir()
	for name, text := range map[string]string{
		"old": api, "saved": "\uFEFF" + strings.ReplaceAll(api, "\n", "\r\n"), "new": strings.Replace(api, "false", "true", 1), "page": "<html></html>",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		call   string
		status int
		want   string
	}{
		{"@old @saved", 0, "No change."},
		{"@old @saved --json", 0, `{"breaking":false,"level":"none","causes":[],"findings":[],"unjudged":[],"muted":0,`},
		{"@new @old", 0, "Nothing breaks: 0 breaking, 0 warning, 1 info."},
		{"@old @new", 1, "breaking  GET /a|<b>  q  [request-parameter-became-required]"},
		{"@old @new --json", 1, `{"rule":"request-parameter-became-required","level":"breaking","operation":"GET /a|<b>","path":"q",`},
		{"@old @new --markdown", 1, `| breaking | GET /a\|&lt;b> | q |`},
		{"@old @new --mute request-parameter-became-required", 0, "1 muted"},
		{"@old @new --mute nonsense", 2, "--rules lists them"},
		{"@old @new --max-description 10", 2, "raise --max-description"},
		{"@old @page", 2, "page: the document is an HTML page"},
		{"@lost @new", 2, "lost"},
		{"@old", 2, "name two files"},
		{"--rules", 0, "response-nillable-added"},
	} {
		args := []string{"diff"}
		for arg := range strings.FieldsSeq(test.call) {
			args = append(args, strings.Replace(arg, "@", folder+string(filepath.Separator), 1))
		}
		var out strings.Builder
		if status := run(t.Context(), args, func(string) string { return "" }, &out, &out); status != test.status || !strings.Contains(out.String(), test.want) {
			t.Errorf("diff %s: status %d, want %d and %q in:\n%.500s", test.call, status, test.status, test.want, out.String())
		}
	}
}
