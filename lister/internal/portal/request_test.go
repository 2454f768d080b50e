package portal

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/internal/testkit/referee"
)

const sampleService = "ZZ/GOV/1/land/api"

// callAll runs the sample of each operation in a shell, with the real curl. The provider has the referee check what arrives.
func callAll(t *testing.T, judge *referee.Referee, text string) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	reader, _ := description.NewReader(200, nil)
	document, err := reader.Read([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	c := contract.Analyse(document)
	record := catalog.Record{ID: sampleService, Service: catalog.Service{Type: catalog.OpenAPI}}
	if c.Format == description.WSDL {
		record.Type = catalog.SOAP
	}
	var called atomic.Int64
	provider := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		number, _, _ := strings.Cut(r.URL.Path[1:], "/")
		i, _ := strconv.Atoi(number)
		called.Add(1)
		r.URL, _ = r.URL.Parse(strings.TrimPrefix(r.URL.RequestURI(), "/"+number+"/r1/"+sampleService))
		if complaints := judge.Request(text, c.Operations[i].Name, c.Operations[i].Version, r); len(complaints) > 0 {
			t.Errorf("%s: %.300q", c.Operations[i].Name, complaints)
		}
	}))
	defer provider.Close()

	script, sent := "echo text >FILE\n", int64(0)
	// Starting curl is dear, so of a long list only about ten operations are called, unless all are asked for.
	step := 1 + len(c.Operations)/10
	if os.Getenv("XRCAT_TEST_ALL_CALLS") != "" {
		step = 1
	}
	for i := 0; i < len(c.Operations); i += step {
		operation, _ := c.Operation(c.Operations[i].Name, c.Operations[i].Version)
		samples := request(record, insight.Offer{Contract: c, Operation: operation})
		if len(samples) > 1 {
			script += "printf %s " + quoted(samples[0].text) + " >request.xml\n"
		}
		script += fmt.Sprintf("SECURITY_SERVER=%s/%d\n%s\n", provider.URL, i, samples[len(samples)-1].text)
		sent++
	}
	shell := exec.CommandContext(t.Context(), "sh", "-e")
	shell.Dir, shell.Stdin, shell.Env = t.TempDir(), strings.NewReader(script), []string{"PATH=" + os.Getenv("PATH")}
	if output, err := shell.CombinedOutput(); err != nil || called.Load() != sent {
		t.Errorf("%d of %d calls arrived: %v\n%s", called.Load(), sent, err, output[max(0, len(output)-500):])
	}
}

func TestTheSampleOfEveryRealDescriptionIsAccepted(t *testing.T) {
	t.Parallel()
	samples := os.Getenv("XRCAT_SAMPLES")
	if samples == "" {
		t.Skip("XRCAT_SAMPLES does not name the folder of real descriptions")
	}
	judge := referee.Start(t)
	for _, folder := range []string{"wsdl", "openapi"} {
		files, _ := filepath.Glob(filepath.Join(samples, "corpus", folder, "*"))
		if len(files) == 0 {
			t.Errorf("%s has no files", folder)
		}
		for _, file := range files {
			t.Run(filepath.Base(file), func(t *testing.T) {
				text, err := os.ReadFile(file)
				if err != nil {
					t.Fatal(err)
				}
				callAll(t, judge, string(text))
			})
		}
	}
}

// Whatever a provider writes stays text: it runs no command, and has curl read no file.
func TestSamplesHaveFormsAndCredentialsAndKeepTextAsText(t *testing.T) {
	t.Parallel()
	callAll(t, referee.Start(t), `openapi: 3.0.3
security: [{key: [], token: []}]
paths:
  /it's/$(exit 1)/{id}:
    post:
      security: [{basic: []}, {key: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: string, format: uuid}}
        - {name: tags, in: query, required: true, style: pipeDelimited, schema: {type: array, minItems: 2, items: {type: integer}}}
        - {name: session, in: cookie, required: true, schema: {type: string}}
      requestBody: {required: true, content: {text/plain: {schema: {enum: ["@missing"]}}}}
  /form:
    post:
      requestBody: {required: true, content: {application/x-www-form-urlencoded: {schema: {required: [day], properties: {day: {type: string, format: date}}}}}}
  /upload:
    put:
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {required: [scan, note], properties: {scan: {type: string, format: binary}, note: {enum: ["@missing"]}, "x=@missing;": {type: string, format: binary}}}
components:
  securitySchemes: {key: {type: apiKey, in: query, name: key}, token: {type: http, scheme: bearer}, basic: {type: http, scheme: basic}}
`)
}

func TestAListedWildcardIsNotCalledAsItIsWritten(t *testing.T) {
	for path, want := range map[string]string{"/**": "/api/'", "/parcels/*/owners/**": "/api/parcels/VALUE/owners/'"} {
		record := catalog.Record{ID: sampleService, Service: catalog.Service{Type: catalog.REST, Endpoints: []catalog.Endpoint{{Method: "*", Path: path}}}}
		if got := request(record, insight.Offer{})[0].text; !strings.Contains(got, want) || strings.Contains(got, "*") {
			t.Errorf("%s gives %s", path, got)
		}
	}
}
