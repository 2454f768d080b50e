package monitoring

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/source/xroad"
)

// askSample asks a server that gives one of the real replies which X-Road Metrics keeps for its tests.
func askSample(t *testing.T, name string, q usage.Question) (usage.Page, error) {
	folder := os.Getenv("XRCAT_SAMPLES")
	if folder == "" {
		t.Skip("needs the outside samples: set XRCAT_SAMPLES to their folder")
	}
	body, err := os.ReadFile(filepath.Join(folder, "usage", name))
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(string(body)), "\r\n")
		w.Header().Set("Content-Type", "text/xml")
		if boundary, multipart := strings.CutPrefix(firstLine, "--"); multipart {
			w.Header().Set("Content-Type", `multipart/related; type="text/xml"; boundary=`+boundary)
		}
		_, _ = w.Write(body)
	}))
	defer server.Close()
	const asker catalog.ID = "DEV/ORG/1234567-8/TEST"
	client, err := xroad.New(xroad.Config{Server: server.URL, Client: asker.Subsystem()})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	return Servers{XRoad: client, Asker: asker}.Ask(t.Context(), q)
}

func TestRealRepliesReadRight(t *testing.T) {
	q := usage.Question{Server: "DEV/ORG/1234567-8:ss1", From: time.Unix(1603800000, 0), To: time.Unix(1604500000, 0)}
	page, err := askSample(t, "metrics_response1.dat", q)
	var calls int64
	for key, sides := range page.Tally {
		calls += sides.Once().Calls
		if key.Series != (usage.Series{Consumer: "DEV/ORG/1234567-8/TEST", Service: "DEV/ORG/1234567-8/TEST/RestTest"}) {
			t.Errorf("%+v is counted", key)
		}
	}
	if err != nil || page.Records != 5230 || calls != 1905 || page.Next.Unix() != 1604420300 {
		t.Errorf("a full page: %d records, %d calls, next %d, %v", page.Records, calls, page.Next.Unix(), err)
	}
	page, err = askSample(t, "metrics_response2.dat", q)
	if err != nil || page.Records != 0 || !page.Next.Equal(q.To) {
		t.Errorf("an empty page: %+v, %v", page, err)
	}
	for name, remedy := range map[string]string{
		"metrics_client_proxy_ssl_auth_failed.dat": "--client-cert", "metrics_server_proxy_access_denied_failed.dat": "--usage-client",
	} {
		var fault *faults.Fault
		if _, err := askSample(t, name, q); !errors.As(err, &fault) || !strings.Contains(fault.Remedy, remedy) {
			t.Errorf("%s: %+v", name, fault)
		}
	}
}

// FuzzCutPath checks the short cut against a JSON decoder: it finds the same path, and leaves all the rest.
func FuzzCutPath(f *testing.F) {
	f.Add("getParcel", "/people/38001085718", "")
	f.Add("restPath", `/ä/"quoted"\`, " ")
	f.Add(`x"restPath": "/a`, "", "\t")
	f.Fuzz(func(t *testing.T, service, path, space string) {
		_, _, _, _ = cutPath([]byte(service)) // any line may be refused, but none may crash
		plain, _ := json.Marshal(struct {
			Service string `json:"serviceCode"`
			Path    string `json:"restPath"`
			Version string `json:"serviceVersion"`
		}{service, path, service})
		var line bytes.Buffer
		if strings.Trim(space, " \t") != "" || json.Indent(&line, plain, "", space) != nil {
			return
		}
		var whole, rest record
		before, cut, after, err := cutPath(line.Bytes())
		if err != nil || json.Unmarshal(line.Bytes(), &whole) != nil || cut != whole.Path {
			t.Fatalf("%s has the path %q: %v", &line, cut, err)
		}
		if cut == "" {
			return
		}
		if err := json.Unmarshal([]byte(string(before)+"null"+string(after)), &rest); err != nil || rest.Version != whole.Version {
			t.Errorf("%s is cut into %s and %s", &line, before, after)
		}
	})
}
