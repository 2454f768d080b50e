package lister_test

import (
	"context"
	"net/http/httptest"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/source/registry"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/simulator/registries"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// The limited client has ownMember and ownSubsystem. All else is secret.
const (
	ownMember    = "ZZ/GOV/1"
	ownService   = ownMember + "/land/getParcel"
	ownServer    = ownMember + ":shared"
	ownSubsystem = "ZZ/GOV/2/tax"
	// hiddenCaller is in no list, so only its calls name it.
	hiddenCaller = "ZZ/COM/9/hushcaller"
)

// planted is a catalogue with secret words in it.
type planted struct {
	*apptest.Story
	// code is the secret member's.
	code string
	// listed are the words that the scope catalog shows, and guarded those that need another.
	listed, guarded []string
	// The secret service's description, last entry, and id in the old interfaces.
	digest, seq, externalID string
	// run is the latest.
	run runstate.Run
}

func plant(t *testing.T, db string) *planted {
	p := &planted{code: registries.BusinessID(7)}
	member := "ZZ/COM/" + p.code
	service := member + "/hushsystem/hushservice"
	contract := func(fields ...simulator.Field) []byte {
		return simulator.WSDL("http://example.org/a", simulator.Operation{Name: "hushservice", Title: "hushtitle", Input: fields})
	}
	e := simulator.Build(ownService, service, member+"/hushdown/ping", ownSubsystem+"/getRate", "ZZ/GOV/2/hushsibling/ping")
	e.Member(member).Name = "Hushname"
	e.Service(service).Description = contract(simulator.Field{Name: "hushfield"})
	// Each side has a subsystem on the other's server.
	e.Subsystem(ownService).Servers = []string{"shared"}
	e.Subsystem(service).Servers = []string{"hushhost", "shared"}
	e.Subsystem(ownSubsystem).Servers = []string{"hushhost"}

	registers := httptest.NewServer(registries.New(registries.Entry{Code: p.code, Name: "Hushcompany Oy"}))
	t.Cleanup(registers.Close)
	p.Story = apptest.New(t, db, simulator.New(e), func(setup *apptest.Setup) {
		source, err := registry.New(registry.Config{Name: "ytj", URL: registers.URL + "/ytj"})
		if err != nil {
			t.Fatal(err)
		}
		setup.Collector.Harvest.Registries = append(setup.Collector.Harvest.Registries, source)
		setup.Collector.Harvest.RegistryMaxAge = time.Hour
		setup.Lister.Overview.Do = func(ctx context.Context, job harvest.Job) harvest.Reply { return p.Collector.Do(ctx, job) }
	})
	p.Collect()
	p.Sim.Edit(func(e *simulator.Ecosystem) {
		e.Service(service).Description = contract(simulator.Field{Name: "hushsuccessor", Required: true})
	})
	p.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: catalog.ID(member + "/hushdown")})
	p.run, _ = p.Collect()
	p.Called(p.run, 0, map[usage.Series]int64{
		{Consumer: hiddenCaller, Service: catalog.ID(service)}: 987, {Consumer: hiddenCaller, Service: catalog.ID(member + "/hushsystem/hushghost")}: 1,
	})
	apptest.Decode[struct{}](p.Story, p.Admin("PUT", "/admin/annotations/"+service, `{"notes":"hushnote"}`))

	entries, err := p.Store.Latest(testdb.Admin(t), 0, queries.Filter{IDs: []catalog.ID{catalog.ID(service)}, Breaking: true}, 1)
	p.Must(err)
	failures, err := p.Store.Failures(testdb.Admin(t), queries.FailureQuery{})
	p.Must(err)
	members := p.Admin("GET", "/Consumer/ListMembers?startDateTime=2001-01-01T00:00:00&endDateTime=2101-01-01T00:00:00", "")
	id := regexp.MustCompile(`(?s)hushservice.*?"externalId":"([^"]+)"`).FindStringSubmatch(members.Body)
	if len(entries) == 0 || len(failures) == 0 || id == nil {
		t.Fatalf("planted: %v, %v, %s", entries, failures, members.Body)
	}
	p.digest, p.seq, p.externalID = string(entries[0].Data.Description), strconv.FormatInt(entries[0].Seq, 10), id[1]
	p.listed = []string{p.code, "hushname", "hushsystem", "hushservice", "hushdown", "hushsibling", "hushcompany", "hushnote", p.digest}
	p.guarded = []string{"hushtitle", "hushfield", "hushsuccessor", "hushhost", "hushcaller", "hushghost", "could not connect", failures[0].Cause}
	return p
}
