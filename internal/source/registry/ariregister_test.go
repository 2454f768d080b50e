package registry

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/faults"
	sim "github.com/xrcat/xrcat/internal/testkit/simulator/registries"
)

type fileStyle struct{ zipped, bom, crlf, reversed bool }

func (s fileStyle) write(t testing.TB, w io.Writer, rows int) {
	t.Helper()
	if s.zipped {
		archive := zip.NewWriter(w)
		defer archive.Close()
		w, _ = archive.Create("daily.csv")
	}
	if s.bom {
		_, _ = io.WriteString(w, bom)
	}
	table := csv.NewWriter(w)
	table.Comma, table.UseCRLF = ';', s.crlf
	for i := -1; i < rows; i++ {
		row := sim.EstonianHeader()
		if i >= 0 {
			row = sim.Entry{Code: sim.RegistryCode(i), Name: fmt.Sprintf(`Õun; "Pirn" %d OÜ`, i)}.EstonianRow()
		}
		if s.reversed {
			slices.Reverse(row)
		}
		if err := table.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	table.Flush()
}

func (s fileStyle) file(t testing.TB, rows int) string {
	var file bytes.Buffer
	s.write(t, &file, rows)
	return file.String()
}

func estonia(t testing.TB, file string) Source {
	return open(t, replying(200, file), Config{Name: "ariregister"})
}

func TestTheFileHoweverItIsWritten(t *testing.T) {
	codes := []string{sim.RegistryCode(0), sim.RegistryCode(9), sim.RegistryCode(99)}
	want := find(t, estonia(t, fileStyle{}.file(t, 10)), codes...)
	equal(t, "names", []string{want[0].Name, want[len(want)-1].Name}, []string{`Õun; "Pirn" 0 OÜ`, `Õun; "Pirn" 9 OÜ`})
	for i := range 16 {
		style := fileStyle{i&1 > 0, i&2 > 0, i&4 > 0, i&8 > 0}
		equal(t, fmt.Sprintf("%+v", style), find(t, estonia(t, style.file(t, 10)), codes...), want)
	}
	edited := strings.Replace(fileStyle{}.file(t, 10), "nimi;ariregistri_kood", bom+`"Nimi"; ARIREGISTRI_KOOD `, 1) + "\n"
	equal(t, "with a quoted header in capitals", find(t, estonia(t, edited), codes...), want)
}

func TestADamagedFileFindsNothing(t *testing.T) {
	bare, zipped := fileStyle{}.file(t, 10), fileStyle{zipped: true}.file(t, 10)
	for name, file := range map[string]string{
		"cut in a row":         bare[:len(bare)/2],
		"cut in a last column": bare[:len(bare)-3],
		"header alone":         fileStyle{zipped: true}.file(t, 0),
		"no code column":       strings.Replace(bare, codeColumn, "kood", 1),
		"endless quote":        bare + `"` + strings.Repeat("x", 2*maxRow),
		"cut ZIP":              zipped[:len(zipped)-30],
		"changed ZIP":          zipped[:300] + "xx" + zipped[302:],
	} {
		equal(t, name, failure(t, estonia(t, file), sim.RegistryCode(0), sim.RegistryCode(99)).Reason, faults.InvalidReply)
	}
}

func TestAnUnchangedFileIsNotDownloaded(t *testing.T) {
	file, trader := fileStyle{zipped: true}.file(t, 3), sim.RegistryCode(2)
	registries := simulated()
	registries.Add(sim.Entry{Code: trader, Name: "Näidistalu", SoleTrader: true})
	modified := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	byDate := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", modified, strings.NewReader(file))
	})
	for name, handler := range map[string]http.Handler{"ETag": registries, "Last-Modified": byDate} {
		source := open(t, handler, Config{Name: "ariregister"})
		version := ""
		unchanged := func(codes ...string) bool {
			answer, err := source.Lookup(t.Context(), Question{Codes: codes, Version: version})
			if err != nil {
				t.Fatal(err)
			}
			version = answer.Version
			return answer.Unchanged
		}
		equal(t, name+", at first", unchanged(estonian), false)
		equal(t, name+", again", unchanged(estonian), true)
		equal(t, name+", with a new member", unchanged(estonian, trader), false)
		equal(t, name+", in another order", unchanged(trader, estonian, firm), true)
		source.(*ariregister).soleTraders = true
		equal(t, name+", with another setting", unchanged(estonian, trader), false)
		registries.Rename(estonian, name)
		modified = modified.AddDate(0, 0, 1)
		equal(t, name+", a day later", unchanged(estonian, trader), false)
	}
	equal(t, "sole traders by default", len(find(t, open(t, registries, Config{Name: "ariregister"}), trader)), 0)
	equal(t, "sole traders if asked for", len(find(t, open(t, registries, Config{Name: "ariregister", SoleTraders: true}), trader)), 1)
}

// BenchmarkEstonianFile finds 2,000 members among 380,000 rows. sys-MB is all that the process has taken.
func BenchmarkEstonianFile(b *testing.B) {
	dir := b.TempDir()
	file, err := os.Create(filepath.Join(dir, dailyFile))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	fileStyle{zipped: true, bom: true, crlf: true}.write(b, file, 380_000)
	var codes []string
	for i := range 2000 {
		codes = append(codes, sim.RegistryCode(i*190))
	}
	source := open(b, http.FileServer(http.Dir(dir)), Config{Name: "ariregister", URL: "/"})
	for b.Loop() {
		equal(b, "records", len(find(b, source, codes...)), len(codes))
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "sys-MB")
}
