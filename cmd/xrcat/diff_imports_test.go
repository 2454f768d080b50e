package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
)

func TestDiffFollowsImportsAndTakesWaivers(t *testing.T) {
	api := func(reference string) string {
		return fmt.Sprintf(`{"openapi":"3.0.3","paths":{"/permits":{"post":{"responses":{"204":{"description":"ok"}},
			"requestBody":{"required":true,"content":{"application/json":{"schema":{"$ref":%q}}}}}}}}`, reference)
	}
	const (
		loose  = `{"type":"object","properties":{"holder":{"type":"string"}}}`
		strict = `{"type":"object","properties":{"holder":{"type":"string"}},"required":["holder"]}`
		waiver = "[[waiver]]\nrule = \"request-property-became-required\"\noperation = \"POST /permits\"\nreason = \"All send it\"\n"
	)
	folder := t.TempDir()
	for name, text := range map[string]string{
		"old/api": api("permit.json"), "old/permit.json": loose, "old/v1/api": api("../permit.json"), "old/linked/api": api("permit.json"),
		"new/api": api("permit.json"), "new/permit.json": strict, "new/v1/api": api("../permit.json"),
		"remote": api("https://schemas.example/permit.json"),

		"waived":  "\uFEFF" + strings.ReplaceAll(waiver, "\n", "\r\n") + "Until = 2999-01-01\r\n",
		"expired": waiver + `until = "2001-01-01"`, "misspelt": waiver + "ends = 2999-01-01", "no-date": waiver + `until = "1.2.2999"`,
		"elsewhere": strings.Replace(waiver, "/permits", "/fees", 1), "no-reason": strings.Replace(waiver, "All send it", " ", 1),
	} {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("../permit.json", filepath.Join(folder, "old/linked/permit.json")); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		call   string
		status int
		want   string
	}{
		{"@old/api @old/api", 0, "No change."},
		{"@old/api @new/api", 1, "A request that was valid and is now refused (application/json):\n            {}"},
		{"@old/api @new/api --markdown", 1, "(application/json):\n\n    {}\n"},
		{"@old/api @new/api --json", 1, `"witness":{"side":"request","media_type":"application/json","body":"{}"}`},
		{"@old/v1/api @new/v1/api", 0, "name a folder that holds both with --root"},
		{"@old/v1/api @new/v1/api --root @old --root @new", 1, "Clients can break"},
		{"@old/linked/api @new/api", 0, "a symbolic link must be relative and stay inside"},
		{"@remote @remote", 0, "Not fully compared"},
		{"@remote @remote --mute not-judged", 0, "Not judged: "},
		{"@remote @remote --fail-on warning", 1, "permit.json"},
		{"@remote @new/api --schemas https://schemas.example/=@old", 1, "Clients can break"},
		{"@remote @remote --schemas @old", 2, "want PREFIX=DIR"},
		{"@remote @remote --fail-on info", 2, "use warning or breaking"},
		{"@old/api @new/api --waivers @waived", 0, "(1 finding): All send it"},
		{"@old/api @new/api --waivers @expired", 1, "Expired waiver: request-property-became-required POST /permits ended on 2001-01-01"},
		{"@old/api @new/api --waivers @elsewhere", 1, "Unused waiver"},
		{"@old/api @new/api --waivers @misspelt", 2, `misspelt:5: unknown key "waiver.ends"`},
		{"@old/api @new/api --waivers @no-date", 2, "until = 2031-04-05"},
		{"@old/api @new/api --waivers @no-reason", 2, "waiver 1: it has no reason"},
	} {
		args := []string{"diff"}
		for arg := range strings.FieldsSeq(test.call) {
			args = append(args, strings.Replace(arg, "@", folder+string(filepath.Separator), 1))
		}
		got := shell{}.xrcat(t, args...)
		if got.status != test.status || !strings.Contains(got.stdout+got.stderr, test.want) {
			t.Errorf("diff %s: status %d, want %d and %q in:\n%.900s", test.call, got.status, test.status, test.want, got.stdout+got.stderr)
		}
	}
}

// The cases' labels are model-labelled.
func TestDiffGivesEachSampleItsVerdict(t *testing.T) {
	labels, _ := filepath.Glob(filepath.Join(apptest.Samples(t), "verdicts", "*", "case.json"))
	if len(labels) == 0 {
		t.Fatal("there are no cases")
	}
	for _, label := range labels {
		folder := filepath.Dir(label)
		var want struct {
			Expect, Names string
			MostCauses    int `json:"most_causes"`
		}
		text, err := os.ReadFile(label)
		if err != nil || json.Unmarshal(text, &want) != nil {
			t.Fatalf("%s cannot be read: %v", label, err)
		}
		old, _ := filepath.Glob(filepath.Join(folder, "old", "main.*"))
		changed, _ := filepath.Glob(filepath.Join(folder, "new", "main.*"))
		report := func(from, to string) (r diffReport) {
			if err := json.Unmarshal([]byte(shell{}.xrcat(t, "diff", "--json", from, to).stdout), &r); err != nil {
				t.Fatalf("%s: %v", folder, err)
			}
			return r
		}
		got := shell{}.xrcat(t, "diff", old[0], changed[0])
		right := (got.status == 1) == (want.Expect == "breaking") && got.status != 2
		switch {
		case want.Expect == "same":
			right = !report(old[0], changed[0]).Level.AtLeast(catalog.LevelWarning) && !report(changed[0], old[0]).Level.AtLeast(catalog.LevelWarning)
		case want.Expect == "unjudged":
			right = right && strings.Contains(got.stdout, "Not fully compared") && strings.Contains(got.stdout, want.Names)
		case want.MostCauses > 0:
			right = right && len(report(old[0], changed[0]).Causes) <= want.MostCauses
		}
		if !right {
			t.Errorf("%s should be %s, and gives status %d:\n%.600s", filepath.Base(folder), want.Expect, got.status, got.stdout+got.stderr)
		}
	}
}
