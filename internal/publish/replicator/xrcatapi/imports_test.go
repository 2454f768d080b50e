package xrcatapi_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/redaction"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/internal/source/schemas"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	getPlot = land + "/getPlot:v1"
	getMap  = land + "/getMap:v1"
	codesAt = "https://schemas.example/codes.xsd"
)

const exactTime = "2006-01-02T15:04:05.000000Z"

var (
	dateTime    = regexp.MustCompile(`type="\w+:dateTime"`)
	schemaStart = regexp.MustCompile(`<(\w+):schema [^>]*>`)
)

// importingWSDL has two operations. Only getPlot uses the type that it imports.
func importingWSDL() []byte {
	wsdl := string(simulator.WSDL("urn:land",
		simulator.Operation{Name: "getPlot", Version: "v1", Input: []simulator.Field{{Name: "code", Type: "dateTime", Required: true}}},
		simulator.Operation{Name: "getMap", Version: "v1", Input: []simulator.Field{{Name: "sheet", Required: true}}}))
	wsdl = dateTime.ReplaceAllString(wsdl, `xmlns:c="urn:codes" type="c:Code"`)
	return []byte(schemaStart.ReplaceAllString(wsdl, `$0<$1:import namespace="urn:codes" schemaLocation="`+codesAt+`"/>`))
}

func codesSchema(longest int, comment string) []byte {
	return fmt.Appendf(nil, `<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:codes"><!-- %s -->
		<simpleType name="Code"><restriction base="string"><maxLength value="%d"/></restriction></simpleType></schema>`, comment, longest)
}

func TestAChangeBehindAnImportIsJudgedMirroredAndRedacted(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		folder := t.TempDir()
		file := filepath.Join(folder, "codes.xsd")
		s := apptest.New(t, db, simulator.New(simulator.Build(getPlot, getMap)), func(setup *apptest.Setup) {
			config := schemas.Config{Mappings: []string{"https://schemas.example/=" + folder}, MaxSize: 1 << 20}
			setup.Collector.Harvest.Schemas, _ = schemas.New(config)
		})
		offer := func(e *simulator.Ecosystem) {
			e.Add(getPlot)
			e.Service(getPlot).Description, e.Service(getMap).Description = importingWSDL(), importingWSDL()
		}
		s.Sim.Edit(offer)
		c := newCouple(s)
		// levels checks the latest entries of both services, at the source and at its mirror.
		levels := func(when string, plot, other catalog.Level) {
			t.Helper()
			c.poll()
			for _, end := range []*apptest.Story{s, c.mirror} {
				got := []catalog.Level{history(end, getPlot)[0].Level, history(end, getMap)[0].Level}
				if diff := cmp.Diff([]catalog.Level{plot, other}, got); diff != "" {
					t.Errorf("%s, mirror %v (-want +got):\n%s", when, end != s, diff)
				}
			}
		}
		unresolved := func() []documents.Unresolved {
			return apptest.Get[documents.UnresolvedList](s, "/v1/unresolved").Items
		}
		both := []string{"changed " + getPlot + " imports", "changed " + getMap + " imports"}

		s.Collect()
		c.poll()
		if list := unresolved(); len(list) != 1 || list[0].Location != codesAt || list[0].Services != 2 || list[0].Kept {
			t.Errorf("before the file is there, unresolved are %+v", list)
		}
		self := apptest.Get[insight.Verdict](s, "/v1/findings/"+getPlot)
		if len(self.Unjudged) == 0 || self.Level != catalog.LevelWarning {
			t.Errorf("a version compared with itself hides what was not read: %+v", self)
		}

		s.Must(os.WriteFile(file, codesSchema(20, "Monday"), 0o600))
		s.Expect(runstate.OK, both...)
		levels("first read", catalog.LevelInfo, catalog.LevelInfo)
		s.Must(os.WriteFile(file, codesSchema(20, "Tuesday"), 0o600))
		s.Expect(runstate.OK)
		if list := unresolved(); len(list) != 0 {
			t.Errorf("unresolved are %+v", list)
		}

		s.Must(os.WriteFile(file, codesSchema(10, "swordfish"), 0o600))
		s.Expect(runstate.OK, both...)
		levels("tightened", catalog.LevelBreaking, catalog.LevelNone)
		broke := history(s, getPlot)[0]
		for level, want := range map[string]int{"none": 2, "info": 1, "warning": 1, "breaking": 1} {
			feed := apptest.Get[struct{ Changes []catalog.Change }](s, "/v1/changes?level="+level+"&since="+broke.Time.Format(exactTime))
			if len(feed.Changes) != want {
				t.Errorf("level=%s keeps %d entries, want %d", level, len(feed.Changes), want)
			}
		}

		s.Must(os.Remove(file))
		s.Expect(runstate.Partial)
		if list := unresolved(); len(list) != 1 || !list[0].Kept {
			t.Errorf("with the file gone, unresolved are %+v", list)
		}
		pair := verdict.PairOf(history(s, getPlot)[1].Data.Service, broke.Data.Service)
		for _, end := range []*apptest.Story{s, c.mirror} {
			if stored, err := end.Store.Findings(testdb.Admin(t), pair); err != nil || !stored.Breaking() {
				t.Errorf("before anyone has asked, the stored findings are %+v, %v", stored, err)
			}
		}
		entry := apptest.Get[insight.Explained](s, fmt.Sprint("/v1/changes/", broke.Seq))
		if len(entry.Causes) != 1 || entry.Causes[0].Witness == nil || len(entry.Unjudged) > 0 {
			t.Fatalf("the entry is explained as %+v", entry.Report)
		}
		page := s.Do(http.MethodGet, fmt.Sprint("/changes/", broke.Seq), "").Body
		if !strings.Contains(page, "A request that was valid and is now refused") || !strings.Contains(page, "swordfish") {
			t.Errorf("the page lacks the witness or the text of the import:\n%s", page)
		}

		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(getPlot) })
		s.Must(os.WriteFile(file, codesSchema(5, "swordfish"), 0o600))
		s.Collect()
		c.poll()
		s.Sim.Edit(offer)
		s.Expect(runstate.OK, "restored "+getPlot+" imports")
		levels("restored with a tighter contract", catalog.LevelBreaking, catalog.LevelNone)

		_, err := s.Store.Redact(testdb.Admin(t), s.Lister.Reader, redaction.Request{Description: broke.Data.Description})
		s.Must(err)
		s.Expect(runstate.OK)
		c.poll()
		latestCopy := documents.Imports{Description: broke.Data.Description, Files: map[string]string{codesAt: string(codesSchema(5, "swordfish"))}}
		for _, end := range []*apptest.Story{s, c.mirror} {
			for _, digest := range []catalog.Digest{broke.Data.Imports, latestCopy.Document().Digest} {
				if status := end.Do(http.MethodGet, "/v1/descriptions/"+string(digest), "").Status; status != http.StatusNotFound {
					t.Errorf("redacted imports answer %d", status)
				}
			}
			if left := testdb.Rows(t, end.DB, "comparisons"); left > 0 {
				t.Errorf("%d comparisons of the redacted description are left", left)
			}
		}
	})
}
