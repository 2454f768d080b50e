package schemas

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestALocationChoosesOnlyAFileBelowItsPrefix(t *testing.T) {
	top := t.TempDir()
	folder := filepath.Join(top, "schemas")
	must(t, os.MkdirAll(filepath.Join(folder, "a b"), 0o700))
	for name, text := range map[string]string{
		"secret": "secret", "schemas/one.xsd": "one", "schemas/a b/two.xsd": "two", "schemas/big.xsd": strings.Repeat("x", 101),
	} {
		must(t, os.WriteFile(filepath.Join(top, name), []byte(text), 0o600))
	}
	must(t, os.Symlink("../secret", filepath.Join(folder, "out.xsd")))
	must(t, os.Symlink("one.xsd", filepath.Join(folder, "in.xsd")))

	var strays atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/base/moved":
			http.Redirect(w, r, other.URL, http.StatusFound)
		case "/base/lost":
			http.NotFound(w, r)
		default:
			_, _ = w.Write([]byte("got " + r.RequestURI))
		}
	}))
	defer site.Close()

	mapped, err := New(Config{MaxSize: 100, Timeout: time.Minute, Mappings: []string{
		"https://x.example/=" + folder, "https://x.example/web=" + site.URL + "/base", "./=" + folder,
		"https://y.example/svc?xsd==" + site.URL + "/svc?xsd=", " urn:whole = " + filepath.Join(folder, "one.xsd"),
	}})
	must(t, err)
	for location, want := range map[string]string{
		"https://x.example/one.xsd":       "one",
		"https://x.example/a%20b/two.xsd": "two",
		"https://x.example/in.xsd":        "one",
		"a b/../one.xsd":                  "one",
		"urn:whole":                       "one",
		"https://x.example/web/t.xsd?v=1": "got /base/t.xsd?v=1",
		"https://x.example/web@evil/t":    "got /base/@evil/t",
		"https://y.example/svc?xsd=1&a=b": "got /svc?xsd=1%26a%3Db",

		"https://x.example/../secret":         "outside",
		"https://x.example/%2e%2e/secret":     "outside",
		`https://x.example/..\secret`:         "outside",
		"../secret":                           "outside",
		"https://x.example/out.xsd":           "symbolic link",
		"https://x.example/web/../up":         "outside",
		"https://x.example/web/%252e%252e/up": "outside",
		"https://x.example/web/..;/up":        "outside",
		"https://x.example/web/moved":         "redirect",
		"https://x.example/web/lost":          "status 404",
		"https://x.example/none.xsd":          "no such file",
		"https://x.example/a%20b":             "no ordinary file",
		"https://x.example/big.xsd":           "larger than 100",
		other.URL + "/one.xsd":                "no --schemas prefix",
		filepath.Join(top, "secret"):          "no --schemas prefix",
	} {
		body, err := mapped.Read(t.Context(), location)
		if err == nil && string(body) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %q, %v; want %q", location, body, err, want)
		}
		if err != nil && (strings.Contains(err.Error(), top) || strings.Contains(err.Error(), site.URL)) {
			t.Errorf("%s: the error names the place: %v", location, err)
		}
	}
	if strays.Load() > 0 {
		t.Error("a server that no mapping names was contacted")
	}
	for _, wrong := range [][]string{{folder}, {"a="}, {"a=" + top + "/none"}, {"a=ftp://x.example/"}, {"a=" + folder, "a=" + top}} {
		if _, err := New(Config{Mappings: wrong}); err == nil {
			t.Errorf("%q was accepted", wrong)
		}
	}
}

func FuzzAnAddressStaysBelowItsBase(f *testing.F) {
	for _, rest := range []string{"a/b.xsd", "?xsd=1", "/../x", "@host/x", ":81/x", "a/%2e%2e/%2e%2e/x", "//host/x", "a#b?c"} {
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		s, err := newSite("http://127.0.0.1:1/base", Config{})
		must(t, err)
		address, err := s.address(rest)
		if err != nil {
			return
		}
		parsed, err := url.Parse(address)
		if err == nil && (parsed.Host != "127.0.0.1:1" || !strings.HasPrefix(path.Clean(parsed.Path)+"/", "/base/")) {
			t.Errorf("%q leads to %s", rest, address)
		}
	})
}
