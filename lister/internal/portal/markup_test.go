package portal_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/model/redaction"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// markup would make an element or an attribute named blink, wherever it was not kept as text.
const markup = `"' blink=1><blink>&amp;?#`

func markedUp(t *testing.T) *apptest.Story {
	odd := catalog.SubsystemID{Member: catalog.MemberID{Instance: "ZZ", Class: "GOV", Code: "1" + markup}, Code: ".."}
	soap := string(catalog.ServiceID{Subsystem: odd, Code: "get", Version: "v" + markup}.ID())
	e := simulator.Build(soap, "ZZ/COM/2/bank/pay")
	e.Member(soap).Name, e.Subsystem(soap).Name = "member"+markup, "subsystem"+markup
	rest := &simulator.Service{Code: "rest" + markup, Type: catalog.OpenAPI, Endpoints: []catalog.Endpoint{{Method: "GET", Path: "/endpoint" + markup}}}
	e.Subsystem(soap).Services = append(e.Subsystem(soap).Services, rest)
	s := asking(t, simulator.New(e))
	for _, required := range []bool{false, true} {
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			op := simulator.Operation{
				Name: "get", Version: "v" + markup, Title: "title" + markup, Notes: "notes" + markup, Titles: map[string]string{"fi": "otsikko" + markup},
				Path: "/path" + markup, Input: []simulator.Field{{Name: "id", Required: required, Documentation: "documentation" + markup}},
			}
			e.Service(soap).Description = simulator.WSDL("urn:odd", op)
			op.Input[0].Name = "field" + markup
			rest.Description = simulator.OpenAPI("api"+markup, op)
		})
		s.Collect()
	}

	// What no simulated provider writes goes in as a run would commit it.
	run, err := s.Store.BeginRun(testdb.Admin(t), "")
	s.Must(err)
	text := func(name string) []catalog.Text { return []catalog.Text{{Language: markup, Value: name + markup}} }
	_, err = s.Store.Commit(testdb.Admin(t), run, runstate.Update{
		Seen: catalog.Seen{Records: []catalog.Record{{
			Kind: catalog.KindOrganization, ID: "ytj:1", Name: "company" + markup, Source: catalog.Source{Call: "ytj", Subject: catalog.ID(odd.Member.Code)},
			Organization: catalog.Organization{
				Code: odd.Member.Code, Registry: "ytj", LegalForm: "form" + markup, Names: text("alias"), Descriptions: text("business"),
				Addresses: []catalog.PostalAddress{{Street: "street" + markup}},
				Contacts:  []catalog.Contact{{Type: "web", Value: "javascript:void(0)"}, {Type: "web", Value: "https://example.org/web" + markup}},
				Licence:   catalog.Licence{Name: "licence" + markup, URL: "data:text/html,x", Credit: "credit" + markup},
			},
		}, {
			Kind: catalog.KindServer, ID: catalog.ServerID{Owner: odd.Member, Code: "server" + markup}.ID(), Server: catalog.Server{Address: "address" + markup},
			Source: catalog.Source{Call: catalog.GlobalConf, Subject: "ZZ"},
		}}},
		Failures: []runstate.Failure{{
			Question: runstate.Question{Source: catalog.Source{Call: catalog.ListSOAP, Subject: odd.ID()}},
			Fault:    faults.Fault{Class: faults.Down, Cause: "it is down", Code: "fault" + markup, Detail: "detail" + markup},
		}},
	})
	s.Must(err)

	// So does what editors, replicators and administrators write.
	states, err := s.Store.States(testdb.Admin(t), []catalog.ID{"ZZ/COM/2"}, true)
	s.Must(err)
	_, err = s.Store.Receive(testdb.Admin(t), []mirror.Write{{
		ID: "ZZ/COM/2", Seq: states[0].Seq,
		Annotations: annotation.Edit{
			Title: new("heading" + markup), Notes: new("</textarea>remark" + markup), Contact: new("javascript:contact" + markup),
			Tags: &[]string{"tag" + markup}, Author: "author" + markup,
		},
		Notices: []annotation.Notice{{Field: markup, Value: "lost" + markup, Reason: "a reason" + markup, Author: markup, Refused: true}},
	}}, false)
	s.Must(err)
	client := access.Client{Name: "ann", Profile: access.Profile{Note: "client" + markup, XRoad: odd.ID()}}
	_, err = client.Agree(access.Terms{Scopes: access.Public, Under: []catalog.ID{catalog.ID("ZZ/GOV/root" + markup)}}, s.Store.Now())
	s.Must(err)
	_, err = s.Store.AddClient(testdb.Admin(t), client)
	s.Must(err)
	s.Must(s.Store.RecordAct(testdb.Admin(t), access.Act{Who: markup, From: markup, What: markup, Object: markup, Request: markup}))
	_, err = s.Store.Redact(testdb.Admin(t), nil, redaction.Request{ID: "ZZ/COM/2", Reason: "why" + markup})
	s.Must(err)
	return s
}

func TestMarkupStaysTextOnEveryPageThatLinksLeadTo(t *testing.T) {
	t.Parallel()
	r := newReader(markedUp(t))
	r.open("/status").hides("detail" + markup)
	r.signIn()
	var read strings.Builder
	look := func(p page) {
		read.WriteString(p.text)
		if policy := p.header.Get("Content-Security-Policy"); p.status != http.StatusOK && p.status != http.StatusUnprocessableEntity && p.status != http.StatusConflict ||
			!strings.HasPrefix(policy, "default-src 'none'") {
			t.Errorf("%s: status %d, policy %q", p.path, p.status, policy)
		}
		for n := range p.root.Descendants() {
			if n.Type == html.ElementNode && n.Data == "blink" || attribute(n, "blink") != "" {
				t.Fatalf("%s has a member's markup in a %s", p.path, n.Parent.Data)
			}
		}
		for _, a := range p.all("a") {
			if href := attribute(a, "href"); href[0] != '/' && href[0] != '#' && !strings.HasPrefix(href, "https://example.org/") {
				t.Errorf("%s links to %s", p.path, href)
			}
		}
	}
	r.crawl([]string{"/", "/search?q=blink", "/search?q=" + url.QueryEscape(markup)}, look)

	look(r.open("/members").follow("member" + markup).press("Check now").shows("rest" + markup))

	// Refused forms repeat what was typed.
	look(r.open("/members/ZZ/COM/2").press("Save", "version", markup, "title", markup, "notes", "</textarea>"+markup).holds("title", markup))
	look(r.open("/manage/clients").press("Register", "name", markup).holds("name", markup))
	look(r.open("/manage/clients/ann").press("Add the agreement", "under", "</textarea>"+markup))
	for _, name := range strings.Fields(`member subsystem rest endpoint title notes otsikko path documentation field api
		company form alias business street web licence credit server address fault detail heading remark tag contact author lost reason client root why`) {
		if !strings.Contains(read.String(), name+markup) {
			t.Errorf("no page showed the %s as it was written", name)
		}
	}
}
