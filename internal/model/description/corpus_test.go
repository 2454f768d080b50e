package description

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func reader(t testing.TB, noise ...string) *Reader {
	t.Helper()
	r, err := NewReader(200, noise)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func samples(t testing.TB, pattern string) map[string][]byte {
	t.Helper()
	root := os.Getenv("XRCAT_SAMPLES")
	if root == "" {
		t.Skip("XRCAT_SAMPLES does not name the folder of real descriptions")
	}
	paths, _ := filepath.Glob(filepath.Join(root, "corpus", pattern))
	if len(paths) == 0 {
		t.Fatalf("no samples match %s", pattern)
	}
	bodies := map[string][]byte{}
	for _, path := range paths {
		body, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		bodies[filepath.Base(path)] = body
	}
	return bodies
}

func TestRealDescriptionsAreRead(t *testing.T) {
	for folder, format := range map[string]Format{"wsdl": WSDL, "openapi": OpenAPI} {
		for name, body := range samples(t, folder+"/*") {
			document, err := reader(t).Read(body)
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if document.Format != format || (len(document.Covers) > 0) != (format == WSDL) {
				t.Errorf("%s: format %s, covering %d operations", name, document.Format, len(document.Covers))
			}
		}
	}
}

var (
	declaration       = regexp.MustCompile(`xmlns:([\w.-]+)\s*=`)
	prefixedAttribute = regexp.MustCompile(`\s[\w.-]+:\w+=`)
)

func TestRealWSDLsSurviveReformatting(t *testing.T) {
	for name, body := range samples(t, "wsdl/*") {
		if len(body) > 200_000 {
			continue
		}
		text, _ := Unicode(body)
		pairs := []string{"/>", " />\r\n\t"}
		declared := map[string]bool{}
		for _, match := range declaration.FindAllStringSubmatch(text, -1) {
			if match[1] == "xml" || declared[match[1]] {
				continue
			}
			declared[match[1]] = true
			for _, before := range []string{"<", "</", `="`} {
				pairs = append(pairs, before+match[1]+":", before+"p"+match[1]+":")
			}
			pairs = append(pairs, match[0], "xmlns:p"+match[1]+"=")
		}
		text = prefixedAttribute.ReplaceAllStringFunc(text, func(name string) string {
			if prefix, _, _ := strings.Cut(name[1:], ":"); declared[prefix] {
				return " p" + name[1:]
			}
			return name
		})
		// A prefix may be spelt like a URL's scheme.
		pairs = append([]string{`="http://`, `="http://`}, pairs...)
		r := reader(t)
		if read(t, r, strings.NewReplacer(pairs...).Replace(text)).Fingerprint != read(t, r, string(body)).Fingerprint {
			t.Errorf("%s differs from its reformatted copy", name)
		}
		if len(body) > 5000 && len(body) < 100_000 {
			agreesWithEncodingXML(t, text)
		}
	}
}

func TestRealAPIsSurviveTurningIntoYAML(t *testing.T) {
	for name, body := range samples(t, "openapi/*") {
		original := read(t, reader(t), string(body))
		text, _ := original.JSON()
		var tree any
		if err := json.Unmarshal(text, &tree); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		turned, err := yaml.Marshal(tree)
		if err != nil || read(t, reader(t), string(turned)).Fingerprint != original.Fingerprint {
			t.Errorf("%s differs from its copy in YAML (%v)", name, err)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for name, pattern := range map[string]string{"wsdl": "wsdl/*", "json": "openapi/*.json", "yaml": "openapi/*.yaml"} {
		b.Run(name, func(b *testing.B) {
			r, bodies, size := reader(b), samples(b, pattern), 0
			for _, body := range bodies {
				size += len(body)
			}
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				for _, body := range bodies {
					if _, err := r.Read(body); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
