package usage

import "testing"

func TestAPathIsMatchedToItsTemplate(t *testing.T) {
	operations := NewOperations([]string{
		"GET /people/{code}", "GET /people/me", "GET /people/{code}/cars/{plate}", "GET /files/{name}", "GET /files/{name}.{type}.gz", "POST /",
	})
	for _, test := range []struct{ method, path, want string }{
		{"GET", "/people/38001085718", "GET /people/{code}"},
		{"get", "people/38001085718/?full=a/b", "GET /people/{code}"},
		{"GET", "/people/{code}", "GET /people/{code}"},
		{"GET", "/people/me", "GET /people/me"},
		{"GET", "/people/1/cars/2", "GET /people/{code}/cars/{plate}"},
		{"GET", "/files/a.json.gz", "GET /files/{name}.{type}.gz"},
		{"GET", "/files/a.gz", "GET /files/{name}"},
		{"POST", "/", "POST /"},
		{"POST", "", ""},
		{"PUT", "/people/1", ""},
		{"GET", "/people//cars/2", ""},
		{"GET", "/people/1/boats/2", ""},
	} {
		if got := operations.Match(test.method, test.path); got != test.want {
			t.Errorf("%s %s matches %q, want %q", test.method, test.path, got, test.want)
		}
	}
}

func TestAFindingConcernsTheCallsOfItsOperation(t *testing.T) {
	for _, test := range []struct {
		found, counted string
		want           bool
	}{
		{"GET /people/{id}", "GET /people/{code}", true},
		{"GET /people/{id}", "GET /people/me", false},
		{"PUT /people/{id}", "GET /people/{id}", false},
		{"GET /people/*", "GET /people/{id}", true},
		{"GET /people/*", "GET /people/{id}/cars", false},
		{"* **", "DELETE /people/{id}/cars", true},
		{"GET /a.b", "GET /axb", false},
	} {
		if got := Concerning([]string{"GET /other", test.found})(test.counted); got != test.want {
			t.Errorf("a finding about %s concerns %s: %v", test.found, test.counted, got)
		}
	}
}
