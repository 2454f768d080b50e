package description

import (
	"os"
	"path/filepath"
	"testing"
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
