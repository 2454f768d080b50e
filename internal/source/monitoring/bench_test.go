//go:build unix

package monitoring

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
)

var dayCalls = flag.Int("calls", 21_000_000, "the calls of BenchmarkOpenData's day; the default is Estonia's")

// writeDay writes both records of each call. The calls come in random order from 20,000 pairs of a consumer and a service,
// of which a few are far busier than the rest. A third of the services are REST, with another code in every path.
// The file repeats one gzip member of up to 500,000 calls, since packing a whole day takes longer than reading it.
func writeDay(b *testing.B, calls int) (file string, written int) {
	const line = `{"securityServerType": %q, "clientXRoadInstance": "EE", "clientMemberClass": "COM", "clientMemberCode": "1%07d", ` +
		`"serviceXRoadInstance": "EE", "serviceMemberClass": "GOV", "serviceMemberCode": "7%07d", "serviceSubsystemCode": "register", ` +
		`"serviceCode": "service%d", "clientSubsystemCode": "system", "serviceVersion": null, "succeeded": %t, ` +
		`"restMethod": %s, "restPath": %s}` + "\n"
	random := rand.New(rand.NewPCG(1, 2))
	pairs := rand.NewZipf(random, 1.1, 1, 20_000)
	var member strings.Builder
	packed := gzip.NewWriter(&member)
	each := min(calls, 500_000)
	for range each {
		pair, succeeded := pairs.Uint64(), random.IntN(100) > 0
		consumer, service := pair%1999, pair%5003
		method, path := "null", "null"
		if service%3 == 0 {
			method, path = `"GET"`, fmt.Sprintf(`"/people/%d"`, 3e10+random.Int64N(1e10))
		}
		fmt.Fprintf(packed, line, "Client", consumer, service/8, service, succeeded, method, "null")
		fmt.Fprintf(packed, line, "Producer", consumer, service/8, service, succeeded, method, path)
	}
	_ = packed.Close() // it writes to memory
	out, err := os.Create(filepath.Join(b.TempDir(), "day.gz"))
	for ; err == nil && written < calls; written += each {
		_, err = out.WriteString(member.String())
	}
	if err != nil || out.Close() != nil {
		b.Fatal(err)
	}
	return out.Name(), written
}

// BenchmarkOpenData reads one day over HTTP. Its CPU time includes that of the server, which only sends a file.
func BenchmarkOpenData(b *testing.B) {
	file, calls := writeDay(b, *dayCalls)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) }))
	defer server.Close()
	source, err := NewOpenData(server.URL, "test", time.Minute)
	if err != nil {
		b.Fatal(err)
	}
	operations := usage.NewOperations([]string{"GET /people/search", "GET /people/{code}", "GET /cars/{plate}"})
	q := usage.Question{Fields: neededFields, Operations: func(catalog.ID) (*usage.Operations, error) { return operations, nil }}
	began := apptest.CPUTime()
	for b.Loop() {
		page, err := source.Ask(b.Context(), q)
		var counted int64
		for key, sides := range page.Tally {
			if key.Operation == "" {
				counted += sides.Once().Calls
			}
		}
		if err != nil || counted != int64(calls) {
			b.Fatalf("%d of %d calls were counted: %v", counted, calls, err)
		}
	}
	ours := (apptest.CPUTime() - began).Seconds() / float64(b.N)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	check := exec.Command("gzip", "-t", file)
	if err := check.Run(); err != nil {
		b.Fatal(err)
	}
	theirs := (check.ProcessState.UserTime() + check.ProcessState.SystemTime()).Seconds()
	b.ReportMetric(ours, "cpu-s")
	b.ReportMetric(theirs, "gzip-cpu-s")
	b.ReportMetric(ours/theirs, "times-gzip")
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}
