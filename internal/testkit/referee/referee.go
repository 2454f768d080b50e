// Package referee checks messages against descriptions with validators that xrcat does not use:
// libxml2 for WSDL, and Python's jsonschema for OpenAPI. One Python process serves a whole test.
package referee

import (
	"embed"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/xrcat/xrcat/internal/model/verdict"
)

//go:embed python/*.py
var program embed.FS

// python is Debian's, which sees Debian's packages whatever else is on the path.
const python = "/usr/bin/python3"

// A Referee is a running validator. It is safe for concurrent use.
type Referee struct {
	mu        sync.Mutex
	questions *json.Encoder
	answers   *json.Decoder
	// numbers spares a description from being sent and compiled twice.
	numbers map[string]int
}

// Start starts a referee that ends with the test. Without the validators the test is skipped.
func Start(t testing.TB) *Referee {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const present = "import importlib.util as u; exit(not all(map(u.find_spec, ['lxml', 'jsonschema', 'yaml'])))"
	if exec.Command(python, "-c", present).Run() != nil {
		t.Skip("needs Debian's python3-lxml, python3-jsonschema and python3-yaml")
	}
	folder := t.TempDir()
	must(os.CopyFS(folder, program))
	process := exec.Command(python, "-B", filepath.Join(folder, "python", "main.py"))
	process.Stderr = os.Stderr
	in, err := process.StdinPipe()
	must(err)
	out, err := process.StdoutPipe()
	must(err)
	must(process.Start())
	t.Cleanup(func() {
		must(in.Close())
		must(process.Wait())
	})
	return &Referee{questions: json.NewEncoder(in), answers: json.NewDecoder(out), numbers: map[string]int{}}
}

type question struct {
	Descriptions []numbered `json:"descriptions"`
	// Operation is "GET /path", or a SOAP operation's name. Version is the latter's.
	Operation string           `json:"operation"`
	Version   string           `json:"version"`
	Witness   *verdict.Witness `json:"witness,omitempty"`
	Request   *request         `json:"request,omitempty"`
}

type numbered struct {
	Number int    `json:"number"`
	Body   []byte `json:"body,omitempty"`
}

type request struct {
	Method  string      `json:"method"`
	Target  string      `json:"target"`
	Headers http.Header `json:"headers"`
	Body    []byte      `json:"body"`
}

// Confirm checks that a finding's witness is valid by the description that should accept it, and invalid by the other.
// Like Request, it gives the validator's complaints. That it cannot use a description is one too.
func (r *Referee) Confirm(old, changed string, finding verdict.Finding) []string {
	return r.ask(question{Operation: finding.Operation, Version: finding.Version, Witness: finding.Witness}, old, changed)
}

// Request checks a whole call of an operation as the provider would: its address, headers, credentials and body.
// A REST call's URL must be relative to the service's.
func (r *Referee) Request(description, operation, version string, call *http.Request) []string {
	body, err := io.ReadAll(call.Body)
	if err != nil {
		return []string{err.Error()}
	}
	sent := request{call.Method, call.URL.RequestURI(), call.Header, body}
	return r.ask(question{Operation: operation, Version: version, Request: &sent}, description)
}

func (r *Referee) ask(q question, descriptions ...string) (complaints []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, description := range descriptions {
		var body []byte
		if r.numbers[description] == 0 {
			r.numbers[description] = len(r.numbers) + 1
			body = []byte(description)
		}
		q.Descriptions = append(q.Descriptions, numbered{r.numbers[description], body})
	}
	err := r.questions.Encode(q)
	if err == nil {
		err = r.answers.Decode(&complaints)
	}
	if err != nil {
		return []string{"the referee has stopped: " + err.Error()}
	}
	return complaints
}
