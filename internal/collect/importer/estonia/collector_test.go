package estonia_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/collect/importer/estonia"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/snapshots"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

var (
	tallinn, _ = time.LoadLocation("Europe/Tallinn")
	reader, _  = description.NewReader(200, nil)
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A collector writes a folder as Estonia's does.
type collector struct {
	t   testing.TB
	dir string
	// saved holds each description's link and content, by its subsystem and text.
	saved   map[string]*savedFile
	numbers map[string]int
	// replace stands for wsdl_replaces.
	replace *strings.Replacer
}

type savedFile struct {
	link      string
	covers    []description.Operation
	endpoints []snapshots.Endpoint
}

func newCollector(t testing.TB) *collector {
	return &collector{t, t.TempDir(), map[string]*savedFile{}, map[string]int{}, strings.NewReplacer()}
}

func (c *collector) write(name string, content []byte) {
	path := filepath.Join(c.dir, name)
	must(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(c.t, os.WriteFile(path, content, 0o644))
}

func (c *collector) writeJSON(name string, value any) {
	text, err := json.MarshalIndent(value, "", "  ")
	must(c.t, err)
	c.write(name, text)
}

// save stores a description under the next number after prefix, unless it is stored already.
func (c *collector) save(folder, prefix, text string) *savedFile {
	text = string([]rune(text)) // what is not UTF-8 becomes U+FFFD
	key := folder + prefix + string(catalog.DigestOf([]byte(text)))
	if c.saved[key] == nil {
		parsed, err := reader.Read([]byte(text))
		must(c.t, err)
		extension := map[string]string{"text/xml": "wsdl", "application/json": "json", "application/yaml": "yaml"}[parsed.MediaType]
		name := fmt.Sprintf("%s%d.%s", prefix, c.numbers[folder+prefix], extension)
		c.numbers[folder+prefix]++
		c.write(folder+name, []byte(text))
		c.saved[key] = &savedFile{folder + url.PathEscape(name), parsed.Covers, snapshots.Endpoints(parsed)}
	}
	return c.saved[key]
}

type snapshot []snapshots.Subsystem

func (s snapshot) subsystem(id string) *snapshots.Subsystem {
	return &s[slices.IndexFunc(s, func(sub snapshots.Subsystem) bool { return sub.ID().ID() == catalog.ID(id) })]
}

// collect saves the descriptions of an ecosystem, and gives its snapshot.
func (c *collector) collect(e *simulator.Ecosystem) (all snapshot) {
	for _, member := range e.Members {
		for _, subsystem := range member.Subsystems {
			if len(subsystem.Servers) > 0 {
				all = append(all, c.collectSubsystem(e.Instance, member, subsystem))
			}
		}
	}
	path := func(s snapshots.Subsystem) string { return s.Class + "/" + s.Member + "/" + s.Code }
	slices.SortFunc(all, func(a, b snapshots.Subsystem) int { return cmp.Compare(path(a), path(b)) })
	return all
}

func (c *collector) collectSubsystem(instance string, member *simulator.Member, subsystem *simulator.Subsystem) snapshots.Subsystem {
	s := snapshots.Subsystem{
		Instance: instance, Class: member.Class, Member: member.Code, Code: subsystem.Code,
		SOAPStatus: snapshots.OK, RESTStatus: snapshots.OK, Methods: []snapshots.Method{}, Services: []snapshots.Service{},
	}
	folder := strings.Join([]string{instance, member.Class, member.Code, subsystem.Code, ""}, "/")
	for _, service := range subsystem.Services {
		found := slices.ContainsFunc(s.Methods, func(m snapshots.Method) bool { return m.Code == service.Code && m.Version == service.Version })
		switch {
		case service.Type == catalog.REST:
			s.Services = append(s.Services, snapshots.Service{Code: service.Code, Status: snapshots.OK, Endpoints: []snapshots.Endpoint{}})
		case service.Type == catalog.OpenAPI:
			file := c.save(folder, service.Code+"_", string(service.Body()))
			s.Services = append(s.Services, snapshots.Service{Code: service.Code, Status: snapshots.OK, OpenAPI: file.link, Endpoints: file.endpoints})
		case !found:
			file := c.save(folder, "", c.replace.Replace(string(service.Body())))
			for _, operation := range file.covers {
				s.Methods = append(s.Methods, snapshots.Method{Code: operation.Code, Version: operation.Version, Status: snapshots.OK, WSDL: file.link})
			}
		}
	}
	slices.SortFunc(s.Methods, func(a, b snapshots.Method) int { return cmp.Compare(a.Code+"/"+a.Version, b.Code+"/"+b.Version) })
	slices.SortFunc(s.Services, func(a, b snapshots.Service) int { return cmp.Compare(a.Code, b.Code) })
	return s
}

// publish writes a snapshot under a time of the form YYYYMMDDhhmmss, and as the latest.
func (c *collector) publish(stamp string, content any) {
	c.writeJSON("index_"+stamp+".json", content)
	c.writeJSON("index.json", content)
}

// move tells, on both databases, the story of an xrcat that has imported a folder and can collect an ecosystem.
func move(t *testing.T, dir string, today func() *simulator.Ecosystem, tell func(*testing.T, *apptest.Story, estonia.Report), noise ...string) {
	testdb.Each(t, func(t *testing.T, db string) {
		own, err := description.NewReader(200, noise)
		must(t, err)
		s := apptest.New(t, db, simulator.New(today()), func(setup *apptest.Setup) {
			setup.Lister.Timezone, setup.Lister.Reader, setup.Collector.Harvest.Reader = tallinn, own, own
		})
		source, err := estonia.Open(dir)
		must(t, err)
		defer source.Close()
		report, err := estonia.Import(testdb.Admin(t), source, s.Store, importer.Options{Zone: tallinn, Reader: own})
		must(t, err)
		tell(t, s, report)
	})
}

// wantHistory checks the log's entries after those of the first snapshot.
func wantHistory(s *apptest.Story, want ...string) {
	s.T.Helper()
	page, err := s.Store.Changes(testdb.Admin(s.T), queries.Cursor{}, queries.Filter{}, 1000)
	s.Must(err)
	var got []string
	for _, c := range page.Changes {
		if c.Time.After(page.Changes[0].Time) {
			got = append(got, fmt.Sprint(c.Time.Format(time.DateTime), " ", c.Op, " ", c.ID, " ", c.Level))
		}
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		s.T.Errorf("the history (-want +got):\n%s", diff)
	}
	new(apptest.Replica).Follow(s)
}

// wantHarvest makes a run, and checks what it says of services, beyond giving them their endpoints.
func wantHarvest(s *apptest.Story, want ...string) {
	s.T.Helper()
	_, changes := s.Collect()
	var got []string
	for _, c := range changes {
		learnt := slices.Equal(c.Fields, []string{"endpoints"}) && c.Level == catalog.LevelInfo
		if c.Op == catalog.Removed || c.Kind == catalog.KindService && !learnt {
			got = append(got, fmt.Sprint(c.Op, " ", c.ID, " ", c.Level))
		}
	}
	slices.Sort(got)
	if diff := gocmp.Diff(want, got); diff != "" {
		s.T.Errorf("the harvest (-want +got):\n%s", diff)
	}
}

func wantNotes(t *testing.T, report estonia.Report, want ...string) {
	t.Helper()
	var got []string
	for _, note := range report.Notes {
		got = append(got, strings.TrimSpace(fmt.Sprint(note.Case, " ", note.ID)))
	}
	slices.Sort(got)
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("the notes (-want +got):\n%s\n%s", diff, report)
	}
}

var links = regexp.MustCompile(`("(wsdl|openapi)": )"[^"]+"`)

// wantFile checks that a file is served as the folder has it, but for its links.
func wantFile(s *apptest.Story, dir, name string) {
	s.T.Helper()
	want, err := os.ReadFile(filepath.Join(dir, name))
	s.Must(err)
	got := s.Do("GET", "/catalogue-data/ZZ/"+name, "").Body
	if diff := gocmp.Diff(links.ReplaceAllString(string(want), `$1"link"`), links.ReplaceAllString(got, `$1"link"`)); diff != "" {
		s.T.Errorf("%s (-collector +xrcat):\n%s", name, diff)
	}
}
