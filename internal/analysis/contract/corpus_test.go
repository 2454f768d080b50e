package contract

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/description"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("XRCAT_SAMPLES")
	if root == "" {
		t.Skip("XRCAT_SAMPLES does not name the folder of real descriptions")
	}
	body, err := os.ReadFile(filepath.Join(root, "corpus", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

type counted struct {
	name       string
	operations int
}

func corpus(t testing.TB) []counted {
	t.Helper()
	var files []counted
	for _, line := range strings.Split(strings.TrimSpace(sample(t, "operations.tsv")), "\n")[1:] {
		name, number, _ := strings.Cut(line, "\t")
		operations, err := strconv.Atoi(number)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, counted{name, operations})
	}
	return files
}

func parse(text string) (*description.Document, error) {
	reader, err := description.NewReader(200, nil)
	if err != nil {
		return nil, err
	}
	return reader.Read([]byte(text))
}

func read(t testing.TB, text string) *description.Document {
	t.Helper()
	document, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func compare(old, changed *description.Document) Findings {
	findings, _ := Compare(context.Background(), old, changed) // only a context can fail
	return findings
}

func TestRealContracts(t *testing.T) {
	for _, file := range corpus(t) {
		c := Analyse(read(t, sample(t, file.name)))
		if len(c.Operations) != file.operations {
			t.Errorf("%s has %d operations, want %d", file.name, len(c.Operations), file.operations)
		}
		terms := c.Terms()
		if len(terms) <= file.operations {
			t.Errorf("%s has only %d terms", file.name, len(terms))
		}
		for _, listed := range c.Operations[:min(len(c.Operations), 20)] {
			operation, found := c.Operation(listed.Name, listed.Version)
			if !found {
				t.Fatalf("%s: %s is listed but not found", file.name, listed.Name)
			}
			if messages := c.Messages(operation); len(messages.Input)+len(messages.Output) == 0 {
				t.Errorf("%s: %s has no fields", file.name, listed.Name)
			}
			example := []byte(c.Example(operation))
			if len(example) > 0 && !json.Valid(example) && xml.Unmarshal(example, new(struct{})) != nil {
				t.Errorf("%s: the example of %s is broken:\n%s", file.name, listed.Name, example)
			}
		}
	}
}

// BenchmarkIndex is the work that a harvest does for each new document.
func BenchmarkIndex(b *testing.B) {
	var bodies []string
	size := 0
	for _, file := range corpus(b) {
		bodies = append(bodies, sample(b, file.name))
		size += len(bodies[len(bodies)-1])
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, body := range bodies {
			Analyse(read(b, body)).Terms()
		}
	}
}

func TestRealPairs(t *testing.T) {
	for name, want := range map[string]string{
		"ee-emtav5-namespace.%s.wsdl":      "breaking request-namespace-changed",
		"ee-emtav5-new-operation.%s.wsdl":  "info operation-added",
		"ee-kvkr3-nillable.%s.wsdl":        "breaking response-nillable-added",
		"ee-raks-renamed.%s.wsdl":          "breaking operation-removed",
		"is-energy-funds-optional.%s.json": "info new-optional-request-parameter",
		"is-energy-funds-required.%s.json": "breaking new-required-request-parameter",
		"is-vehicles-mileage-type.%s.json": "breaking request-property-type-changed",
		"is-vehicles-reformatted.%s.json":  "",
	} {
		version := func(v string) *description.Document { return read(t, sample(t, "pairs/"+fmt.Sprintf(name, v))) }
		findings := compare(version("v1"), version("v2"))
		if findings.Breaking() != strings.HasPrefix(want, "breaking") || !strings.Contains(summary(findings), want) || want == "" && len(findings) > 0 {
			t.Errorf("%s: found %v, want %q", name, findings, want)
		}
	}
}

func summary(findings Findings) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(f.Level, " ", f.Rule, " ", f.Path)))
	}
	return strings.Join(lines, "; ")
}

// An equal fingerprint would end the comparison early, so it is spoilt here. Of each real API,
// TestEditsToRealAPIsBreakTheRightOperation shows the same: its one edit gives just one finding.
func TestNoRealWSDLDiffersFromItself(t *testing.T) {
	for _, file := range corpus(t) {
		if !strings.HasPrefix(file.name, "wsdl/") {
			continue
		}
		old := read(t, sample(t, file.name))
		same := *old
		same.Fingerprint = ""
		if got := summary(compare(old, &same).Judged()); got != "info description-changed" {
			t.Errorf("%s: %s", file.name, got)
		}
	}
}

func BenchmarkCompareLargest(b *testing.B) {
	for name, edit := range map[string][3]string{
		"wsdl":    {"wsdl/ee-kmais.wsdl", `"date"`, `"int"`},
		"openapi": {"openapi/is-syslumenn.json", `"string"`, `"integer"`},
	} {
		b.Run(name, func(b *testing.B) {
			old := sample(b, edit[0])
			changed := strings.ReplaceAll(old, edit[1], edit[2])
			for b.Loop() {
				if !compare(read(b, old), read(b, changed)).Breaking() {
					b.Fatal("nothing broke")
				}
			}
		})
	}
}
