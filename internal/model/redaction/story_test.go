package redaction_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/klauspost/compress/zstd"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/indexer"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/details"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/model/redaction"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	secret  = "zqxhunter"
	member  = "ZZ/GOV/42"
	parcels = member + "/land/parcels"
	maps    = member + "/land/maps"
)

func openAPI(summary string) []byte {
	return fmt.Appendf(nil, `{"openapi":"3.0.0","info":{"title":"Land","version":"1"},"paths":{"/p":{"get":{"summary":%q,"responses":{"200":{"description":"ok"}}}}}}`, summary)
}

func serve(s *apptest.Story, id string, body []byte) {
	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(id).Type, e.Service(id).Description = catalog.OpenAPI, body })
}

func redact(s *apptest.Story, format string, args ...any) redaction.Act {
	s.T.Helper()
	return apptest.Decode[redaction.Act](s, s.Admin(http.MethodPost, "/admin/redactions", fmt.Sprintf(format, args...)))
}

// traces names the replies, tables and files that hold the secret.
func traces(s *apptest.Story) (places []string) {
	s.T.Helper()
	look := func(place string, text []byte) {
		if bytes.Contains(bytes.ToLower(text), []byte(secret)) && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	for _, path := range []string{
		"/v1/changes", "/v1/members?removed=true", "/v1/search?q=" + secret[:6], "/v1/history/" + parcels, "/v1/findings/" + parcels,
		"/admin/redactions", "/services/" + parcels, "/members/" + member, "/v1/changes.atom",
	} {
		reply := s.Admin(http.MethodGet, path, "")
		if reply.Status != http.StatusOK {
			s.T.Errorf("%s: status %d", path, reply.Status)
		}
		look(path, []byte(reply.Body))
	}
	driver, list := "pgx", "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
	if !strings.Contains(s.DB, "://") {
		driver, list = "sqlite", "SELECT name FROM sqlite_master WHERE type = 'table'"
		for _, suffix := range []string{"", "-wal"} {
			file, err := os.ReadFile(s.DB + suffix)
			s.Must(err)
			look("file"+suffix, file)
		}
	}
	db, err := sql.Open(driver, s.DB)
	s.Must(err)
	defer db.Close()
	unpacker, err := zstd.NewReader(nil)
	s.Must(err)
	defer unpacker.Close()
	for _, table := range cells(s, db, list) {
		for _, cell := range cells(s, db, "SELECT * FROM "+string(table)) {
			if unpacked, err := unpacker.DecodeAll(cell, nil); err == nil {
				cell = unpacked
			}
			look(string(table), cell)
		}
	}
	return places
}

func cells(s *apptest.Story, db *sql.DB, query string) (all [][]byte) {
	rows, err := db.QueryContext(s.T.Context(), query)
	s.Must(err)
	defer rows.Close()
	columns, err := rows.Columns()
	s.Must(err)
	for rows.Next() {
		row, into := make([][]byte, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		s.Must(rows.Scan(into...))
		all = append(all, row...)
	}
	s.Must(rows.Err())
	return all
}

func wantGone(s *apptest.Story, followers ...*apptest.Replica) {
	s.T.Helper()
	if places := traces(s); places != nil {
		s.T.Errorf("the secret is still in %v", places)
	}
	for _, replica := range append(followers, &apptest.Replica{}) {
		replica.Follow(s)
		s.Matches(replica)
	}
}

func TestARedactedDescriptionStaysOutUntilItIsMended(t *testing.T) {
	apptest.Each(t, []string{parcels, maps}, func(t *testing.T, s *apptest.Story) {
		leak := openAPI("The password is " + secret)
		serve(s, parcels, leak)
		serve(s, maps, append([]byte(" "), leak...)) // other bytes, the same meaning
		s.Collect()
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(maps) })
		s.Expect(runstate.OK, "removed "+maps)
		var follower apptest.Replica
		follower.Follow(s)
		if places := traces(s); !slices.Contains(places, "descriptions") || !slices.Contains(places, "search_terms") {
			t.Fatalf("before the redaction the secret is only in %v", places)
		}

		act := redact(s, `{"description":%q,"reason":"a password"}`, catalog.DigestOf(leak))
		if act.Documents != 2 || act.Entries != 3 || len(act.Records) != 2 || act.Warning != "" {
			t.Errorf("the act is %+v", act)
		}
		told := apptest.Get[struct{ Changes []catalog.Change }](s, "/v1/changes?since="+follower.Cursor).Changes
		for _, c := range told {
			if c.Op != catalog.Changed || c.Breaking || !slices.Equal(c.Fields, []string{"description", "redacted"}) || len(c.Data.Redacted) != 1 {
				t.Errorf("followers are told %+v", c)
			}
		}
		if status := s.Do(http.MethodGet, "/v1/descriptions/"+string(catalog.DigestOf(leak)), "").Status; len(told) != 2 || status != http.StatusNotFound {
			t.Errorf("%d entries, and status %d for the bytes", len(told), status)
		}
		s.Expect(runstate.OK)
		serve(s, parcels, append(leak, "\n\n"...))
		s.Expect(runstate.OK)
		wantGone(s, &follower)

		serve(s, parcels, openAPI("Ask us for a password"))
		s.Expect(runstate.OK, "changed "+parcels+" description")
		for body, want := range map[string]int{
			`{}`: 422, `{"id":"` + parcels + `"}`: 422, `{"id":"ZZ/GOV/7"}`: 404, `{"id":"` + member + `","text":"never said"}`: 422,
			`{"description":"` + string(act.Description) + `"}`: 404,
		} {
			if reply := s.Admin(http.MethodPost, "/admin/redactions", body); reply.Status != want {
				t.Errorf("%s: %d %s, want %d", body, reply.Status, reply.Body, want)
			}
		}
	})
}

func TestARunThatFetchedBeforeTheRedactionStoresNothingOfIt(t *testing.T) {
	apptest.Each(t, []string{parcels, maps}, func(t *testing.T, s *apptest.Story) {
		ctx, leak := testdb.Admin(t), openAPI(secret+" build 1")
		serve(s, parcels, leak)
		s.Collect()
		noisy, err := description.NewReader(200, []string{`build \d+`})
		s.Must(err)
		_, err = s.Store.Redact(ctx, noisy, redaction.Request{Description: catalog.DigestOf(leak)})
		s.Must(err)

		// The run has no such noise pattern, and still knows the digest that is gone.
		plain, err := description.NewReader(200, nil)
		s.Must(err)
		doc, err := indexer.Read(plain, openAPI(secret+" build 2"))
		s.Must(err)
		run, err := s.Store.BeginRun(ctx, "")
		s.Must(err)
		for _, digest := range []catalog.Digest{catalog.DigestOf(leak), doc.Digest} {
			r, err := s.Store.Record(ctx, parcels)
			s.Must(err)
			r.Description, r.Redacted = digest, nil
			changes, err := s.Store.Commit(ctx, run, runstate.Update{Seen: catalog.Seen{Records: []catalog.Record{r}}, Documents: []documents.Document{doc}})
			if err != nil || changes != 0 {
				t.Errorf("the commit made %d changes, error %v", changes, err)
			}
		}
		wantGone(s)
	})
}

func TestARedactedNameLeavesEveryPlaceThatRepeatsIt(t *testing.T) {
	apptest.Each(t, []string{parcels}, func(t *testing.T, s *apptest.Story) {
		ctx, name := testdb.Admin(t), "Ann "+secret
		rename := func(name string) { s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member(member).Name = name }) }
		rename(name)
		s.Collect()
		company := catalog.Record{ID: "ytj:42", Name: "Surveys", Source: catalog.Source{Call: "ytj", Subject: "42"}, Organization: catalog.Organization{
			Code: "42", Registry: "ytj", Names: []catalog.Text{{Type: "auxiliary", Value: "Tmi " + strings.ToUpper(name)}},
			Contacts: []catalog.Contact{{Type: "email", Value: "ann." + secret + "@example.org"}},
			Details:  details.Document{YTJ: &details.Company{Names: []details.CompanyRow{{Name: name}}}},
		}}
		others := func() int {
			s.Must(s.Store.CountCutover(ctx, []cutoverplan.Usage{{Client: "ZZ/GOV/1", Tally: cutoverplan.Tally{
				Operation: "ListMembers", Examples: []cutoverplan.Example{{Path: "name", Old: name}},
			}}}))
			run, err := s.Store.BeginRun(ctx, "")
			s.Must(err)
			changes, err := s.Store.Commit(ctx, run, runstate.Update{Seen: catalog.Seen{Records: []catalog.Record{company}}})
			s.Must(err)
			return changes
		}
		others()
		var follower apptest.Replica
		follower.Follow(s)
		if act := redact(s, `{"id":%q,"reason":"%s asked"}`, member, name); len(act.Records) != 2 {
			t.Errorf("the act is %+v", act)
		}
		if changes := others(); changes != 0 {
			t.Errorf("the registry's next answer made %d changes", changes)
		}
		s.Expect(runstate.OK)
		wantGone(s, &follower)
		if r := follower.Records[company.ID]; r.Name != "Surveys" || len(r.Redacted) != 1 {
			t.Errorf("the organisation is %+v", r)
		}

		// A name of the past is redacted without touching the present one.
		for _, name := range []string{"Bob " + secret, "Land Board"} {
			rename(name)
			s.Expect(runstate.OK, "changed "+member+" name")
		}
		redact(s, `{"id":%q,"text":%q}`, member, secret)
		wantGone(s, &follower)
		if r := follower.Records[member]; r.Name != "Land Board" || len(r.Redacted) != 2 {
			t.Errorf("the member is %+v", r)
		}
		if acts := apptest.Decode[struct{ Items []redaction.Act }](s, s.Admin(http.MethodGet, "/admin/redactions", "")).Items; len(acts) != 2 || acts[0].Number != 2 {
			t.Errorf("the acts are %+v", acts)
		}
	})
}

func TestARedactedNameLeavesWhatPeopleWroteAndCannotComeBack(t *testing.T) {
	const neighbour = "ZZ/COM/7/sea"
	apptest.Each(t, []string{parcels, maps, neighbour + "/tides"}, func(t *testing.T, s *apptest.Story) {
		name := "Ann " + secret
		send := func(method, path, body string) apptest.Response {
			return s.Admin(method, path, strings.ReplaceAll(body, "NAME", name))
		}
		notice := func() {
			seq := apptest.Decode[mirror.Found](s, send(http.MethodPost, "/v1/lookup", `{"ids":["`+parcels+`"]}`)).Items[0].Seq
			apptest.Decode[mirror.Outcomes](s, send(http.MethodPost, "/admin/annotations", fmt.Sprintf(
				`{"writes":[{"id":%q,"seq":%d,"notices":[{"field":"title","value":"By NAME","refused":true,"reason":"no","author":"NAME"}]}]}`, parcels, seq)))
		}
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member(member).Name = name })
		s.Collect()
		for _, request := range [][3]string{
			{http.MethodPut, "/admin/annotations/" + parcels, `{"title":"Parcels","contact":"Ask NAME","tags":["NAME"]}`},
			{http.MethodPut, "/admin/annotations/" + maps, `{"title":"Maps","on_behalf_of":"NAME"}`},
			{http.MethodPut, "/admin/annotations/" + neighbour, `{"notes":"Surveyed by NAME."}`},
			{http.MethodPost, "/admin/clients", `{"name":"surveys","note":"Run by NAME"}`},
			{http.MethodPost, "/admin/webhooks", `{"url":"https://receiver.invalid/","name":"For NAME","kind":"server"}`},
		} {
			apptest.Decode[struct{}](s, send(request[0], request[1], request[2]))
		}
		notice()
		var follower apptest.Replica
		follower.Follow(s)

		if act := redact(s, `{"id":%q}`, member); len(act.Records) != 4 {
			t.Errorf("the act is %+v", act)
		}
		wantGone(s, &follower)
		sheet := apptest.Decode[annotation.Sheet](s, s.Admin(http.MethodGet, "/admin/annotations/"+maps, ""))
		if sheet.Title != "Maps" || sheet.Author != "(redacted) via administrator" || follower.Records[parcels].Annotations.Title != "Parcels" {
			t.Errorf("more than the name is lost: %+v", sheet)
		}

		for _, id := range []string{parcels, neighbour} {
			reply := send(http.MethodPut, "/admin/annotations/"+id, `{"notes":"Call NAME"}`)
			if reply.Status != http.StatusUnprocessableEntity || !strings.Contains(reply.Body, "redacted") {
				t.Errorf("an annotation that brings the name back gets %d %s", reply.Status, reply.Body)
			}
		}
		apptest.Decode[struct{}](s, send(http.MethodPut, "/admin/annotations/"+maps, `{"title":"Charts","on_behalf_of":"NAME"}`))
		notice()
		wantGone(s, &follower)
	})
}
