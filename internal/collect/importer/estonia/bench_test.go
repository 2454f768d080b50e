package estonia_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/collect/importer/estonia"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
	"github.com/xrcat/xrcat/persistence"
)

var databases = map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres}

// nationalFolder writes daily snapshots of a national ecosystem, each with three random changes, and gives their size.
func nationalFolder(b *testing.B, days int) (dir string, size int64) {
	c, e, rng := newCollector(b), simulator.Generate(1000, 1), rand.New(rand.NewPCG(1, 1))
	for day := range days {
		name := "index_" + time.Date(2022, 1, 1+day, 0, 30, 0, 0, time.UTC).Format("20060102150405") + ".json"
		c.writeJSON(name, c.collect(e))
		info, err := os.Stat(filepath.Join(c.dir, name))
		must(b, err)
		size += info.Size()
		for range 3 {
			e.Mutate(rng)
		}
	}
	return c.dir, size
}

// memoryInUse is what the Go runtime has of the system's memory, in bytes.
func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

// BenchmarkImport needs about 3 GB of disk for the longer history.
func BenchmarkImport(b *testing.B) {
	for _, days := range []int{100, 1000} {
		b.Run(fmt.Sprint(days, "days"), func(b *testing.B) {
			dir, size := nationalFolder(b, days)
			for name, database := range databases {
				b.Run(name, func(b *testing.B) {
					b.SetBytes(size)
					var peak uint64
					options := importer.Options{Zone: tallinn, Reader: reader, Progress: func(string, int, int) { peak = max(peak, memoryInUse()) }}
					debug.FreeOSMemory()
					var report estonia.Report
					for b.Loop() {
						report = importInto(b, database(b), dir, options)
					}
					b.ReportMetric(float64(peak)/1e6, "MB-peak")
					b.ReportMetric(float64(report.Changes), "entries")
				})
			}
		})
	}
}

func importInto(b *testing.B, db, dir string, options importer.Options) estonia.Report {
	store, err := persistence.Open(b.Context(), db)
	must(b, err)
	defer store.Close()
	source, err := estonia.Open(dir)
	must(b, err)
	defer source.Close()
	report, err := estonia.Import(testdb.Admin(b), source, store, options)
	must(b, err)
	return report
}

// BenchmarkIndex asks a lister for index.json: first after its start, then as after a change, then unchanged, and with its ETag.
func BenchmarkIndex(b *testing.B) {
	dir, _ := nationalFolder(b, 30)
	for name, database := range databases {
		b.Run(name, func(b *testing.B) {
			db := database(b)
			importInto(b, db, dir, importer.Options{Zone: tallinn, Reader: reader})
			s := apptest.New(b, db, simulator.New(simulator.Build()))
			const index = "/catalogue-data/ZZ/index.json"
			tag := s.Do("GET", index, "").Header.Get("ETag")
			asked := 0
			measure := func(name string, status int, get func() apptest.Response) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if got := get(); got.Status != status {
							b.Fatal(got.Status, got.Body)
						}
					}
				})
			}
			measure("first", http.StatusOK, func() apptest.Response { return s.Beside(func(*lister.Config) {}).Do("GET", index, "") })
			measure("changed", http.StatusOK, func() apptest.Response {
				asked++ // a new query is not answered from the kept replies
				return s.Do("GET", fmt.Sprint(index, "?", asked), "")
			})
			measure("unchanged", http.StatusOK, func() apptest.Response { return s.Do("GET", index, "") })
			measure("etag", http.StatusNotModified, func() apptest.Response { return s.Do("GET", index, "", "If-None-Match", tag) })
		})
	}
}
