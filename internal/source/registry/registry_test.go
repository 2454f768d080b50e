package registry

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/faults"
	sim "github.com/xrcat/xrcat/internal/testkit/simulator/registries"
)

var (
	firm, agency, estonian = sim.BusinessID(1), sim.BusinessID(2), sim.RegistryCode(1)
	// known is a code that each registry has.
	known = map[string]string{"ytj": firm, "ptv": agency, "ptv12": agency, "ariregister": estonian}
)

func simulated() *sim.Registries {
	return sim.New(
		sim.Entry{Code: firm, Name: "Väylä Oy", OtherName: "Fairway Ltd", CareOf: "Tilitoimisto Oy"},
		sim.Entry{Code: agency, Name: "Luettelovirasto", OtherName: "Katalogverket", Public: true, Parts: 3, CareOf: "Tilitoimisto Oy"},
		sim.Entry{Code: estonian, Name: "Päring OÜ"},
	)
}

// open serves handler on loopback. The config's URL is a path there, by default the simulator's.
func open(t testing.TB, handler http.Handler, c Config) Source {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	if c.URL == "" {
		c.URL = "/" + c.Name
	}
	if c.Key == "" {
		c.Key = sim.Key
	}
	c.URL = server.URL + c.URL
	source, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func find(t testing.TB, source Source, codes ...string) []catalog.Record {
	t.Helper()
	answer, err := source.Lookup(t.Context(), Question{Codes: codes})
	if err != nil {
		t.Fatalf("lookup of %v: %+v", codes, *faults.FaultOf(err))
	}
	return answer.Records
}

func failure(t *testing.T, source Source, codes ...string) *faults.Fault {
	t.Helper()
	answer, err := source.Lookup(t.Context(), Question{Codes: codes})
	fault, ok := errors.AsType[*faults.Fault](err)
	if !ok || fault.Cause == "" || fault.Remedy == "" || len(answer.Records) > 0 || answer.Unchanged {
		t.Fatalf("got %d records and error %#v, want only a fault with a cause and a remedy", len(answer.Records), err)
	}
	return fault
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// changes compares as a run does, with records that have been through the database's JSON.
func changes(t *testing.T, stored, seen []catalog.Record) []catalog.Change {
	t.Helper()
	return catalog.Compare(roundTrip(t, stored), catalog.Seen{Records: seen, Complete: []catalog.Source{stored[0].Source}}, time.Now())
}

func roundTrip(t testing.TB, records []catalog.Record) (back []catalog.Record) {
	t.Helper()
	if err := json.Unmarshal([]byte(asJSON(t, records)), &back); err != nil {
		t.Fatal(err)
	}
	for i := range back {
		back[i].Source = records[i].Source
	}
	return back
}

func asJSON(t testing.TB, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestNoiseIsNoChangeAndARenameIsOne(t *testing.T) {
	for name, code := range known {
		t.Run(name, func(t *testing.T) {
			registries := simulated()
			source := open(t, registries, Config{Name: name})
			stored := find(t, source, code)
			equal(t, "records after JSON", roundTrip(t, stored), stored)
			if main := concerns.Main(stored); main.Code != code || main.Licence.Credit == "" || len(main.Addresses) == 0 || main.Registry != source.Name() {
				t.Errorf("record lacks a part: %s", asJSON(t, main))
			}
			for seed := range uint64(4) {
				registries.Shuffle(seed)
				equal(t, "changes after shuffling", changes(t, stored, find(t, source, code)), nil)
			}
			registries.Rename(code, "Uusi nimi")
			if got := changes(t, stored, find(t, source, code)); len(got) != 1 || got[0].Fields[0] != "name" || got[0].Data.Name != "Uusi nimi" {
				t.Errorf("a rename gave %s", asJSON(t, got))
			}
			registries.Remove(code)
			equal(t, "records of a removed entry", len(find(t, source, code)), 0)
			if err := Check(t.Context(), source); err != nil {
				t.Errorf("check: %v", err)
			}
		})
	}
}

func TestFailureIsNeverNotFound(t *testing.T) {
	reasons := map[sim.Fault]faults.Reason{sim.WrongBase: faults.Setup, sim.Hang: faults.TimedOut, sim.CutOff: faults.InvalidReply, sim.Maintenance: faults.InvalidReply}
	for name, code := range known {
		for _, fault := range sim.Faults() {
			t.Run(name+"/"+string(fault), func(t *testing.T) {
				registries, config := simulated(), Config{Name: name}
				registries.Fail(name, fault)
				if fault == sim.Hang {
					config.Timeout = 20 * time.Millisecond
				}
				got := failure(t, open(t, registries, config), code)
				equal(t, "reason", got.Reason, reasons[fault])
				equal(t, "told to wait", got.RetryAfter == time.Second, fault == sim.TooManyCalls)
				if calls := registries.Calls(name); calls > 2 || strings.Contains(got.Cause, "<") {
					t.Errorf("%d calls and the cause %q", calls, got.Cause)
				}
				if fault != sim.CutOff && Check(t.Context(), open(t, registries, config)) == nil {
					t.Error("check passed")
				}
			})
		}
	}
}

func TestAnotherReplyIsNeverNotFound(t *testing.T) {
	for name, code := range known {
		for _, body := range []string{
			"", "null", "{}", "[{}]", `{"message":"ok"}`, `{"totalResults":1,"totalItems":1,"companies":[],"items":[]}`,
			`{"totalResults":1,"companies":[{"businessId":{"value":"1234567-1"}}]}`, `[{"id":"a","businessCode":"1234567-1"}]`,
		} {
			equal(t, name+" on "+body, failure(t, open(t, replying(200, body), Config{Name: name}), code).Reason, faults.InvalidReply)
		}
		for _, body := range []string{"", `{"errorMessage":"Resource not found"}`} {
			equal(t, name+" on a 404", failure(t, open(t, replying(404, body), Config{Name: name}), code).Reason, faults.Setup)
		}
	}
}

func TestCareOfNamesAreLeftOutUnlessAskedFor(t *testing.T) {
	for _, name := range []string{"ytj", "ptv", "ptv12"} {
		for _, careOf := range []bool{false, true} {
			records := find(t, open(t, simulated(), Config{Name: name, CareOf: careOf}), known[name])
			equal(t, name+" shows the name", strings.Contains(asJSON(t, records), "Tilitoimisto"), careOf)
		}
	}
}

func TestCheckDigits(t *testing.T) {
	registries := simulated()
	finland, estonia := open(t, registries, Config{Name: "ytj"}), open(t, registries, Config{Name: "ariregister"})
	for code, want := range map[string][2]bool{
		"0250345-3": {true}, "0100036-0": {true}, "1234567-1": {true}, "12417834": {false, true}, "10137319": {false, true},
		"1234567-8": {}, "0100007-0": {}, "0100007-:": {}, "12417835": {}, "": {}, "02503a5-3": {}, "0250345-3 ": {}, "1241783٤": {},
	} {
		equal(t, code, [2]bool{finland.Accepts(code), estonia.Accepts(code)}, want)
	}
	equal(t, "records and calls for other codes", len(find(t, finland, "../x", estonian))+len(find(t, estonia, firm))+registries.Calls(""), 0)
}

func TestBadSettingsNameTheirFlag(t *testing.T) {
	const url = "http://127.0.0.1:1"
	for config, flag := range map[Config]string{
		{Name: "prh", URL: url}: "--registry:", {Name: "ytj", URL: "localhost:80"}: "--registry ytj:",
		{Name: "ptv12", URL: url}: "--ptv-key:", {Name: "ytj", URL: url, Rate: -1}: "--registry-rate:",
	} {
		if _, err := New(config); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("%+v: got %v, want an error about %s", config, err, flag)
		}
	}
}

func TestAddressesAsPeopleWriteThem(t *testing.T) {
	for _, c := range []Config{
		{Name: "ytj", URL: "/ytj/"}, {Name: "ytj", URL: "/ytj/companies"}, {Name: "ptv", URL: "/ptv/Organization/"},
		{Name: "ariregister", URL: "/ariregister/"}, {Name: "ariregister", URL: "/ariregister/" + dailyFile},
	} {
		equal(t, c.URL, len(find(t, open(t, simulated(), c), known[c.Name])) > 0, true)
	}
}

func TestTheKeyStaysSecret(t *testing.T) {
	var keys []string
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keys = append(keys, r.Header.Get("X-Api-Key"))
		http.Error(w, "unknown key "+r.Header.Get("X-Api-Key"), http.StatusForbidden)
	})
	fault := failure(t, open(t, echo, Config{Name: "ptv12", Key: "s3cret\n"}), agency)
	if text := asJSON(t, fault); fault.Reason != faults.Setup || strings.Contains(text, "s3cret") || !strings.Contains(text, "--ptv-key") {
		t.Errorf("fault = %s", text)
	}
	equal(t, "reason", failure(t, open(t, echo, Config{Name: "ytj", Key: "s3cret"}), firm).Reason, faults.Setup)
	equal(t, "keys sent", keys, []string{"s3cret", ""})
}

func TestRedirectsStayOnTheHost(t *testing.T) {
	registries, mux := simulated(), http.NewServeMux()
	elsewhere := httptest.NewServer(registries)
	defer elsewhere.Close()
	mux.Handle("/", simulated())
	mux.Handle("/moved/", http.RedirectHandler("/ytj/companies?businessId="+firm, http.StatusFound))
	mux.Handle("/away/", http.RedirectHandler(elsewhere.URL+"/ytj/companies", http.StatusFound))
	mux.Handle("/round/", http.RedirectHandler("/round/", http.StatusFound))
	equal(t, "records after a move", len(find(t, open(t, mux, Config{Name: "ytj", URL: "/moved"}), firm)), 1)
	for _, path := range []string{"/away", "/round"} {
		equal(t, path, failure(t, open(t, mux, Config{Name: "ytj", URL: path}), firm).Reason, faults.Setup)
	}
	equal(t, "calls to the other host", registries.Calls(""), 0)
}

func TestACertificateIsVerified(t *testing.T) {
	server := httptest.NewTLSServer(simulated())
	defer server.Close()
	source, err := New(Config{Name: "ytj", URL: server.URL + "/ytj"})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "reason", failure(t, source, firm).Reason, faults.Setup)
}

func TestRetryAfterHoldsBackEveryRequest(t *testing.T) {
	calls := 0
	source := open(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls++
		w.Header().Set("Retry-After", "99999999999999")
		w.WriteHeader(http.StatusServiceUnavailable)
	}), Config{Name: "ytj"})
	equal(t, "wait", failure(t, source, firm).RetryAfter, maxRetryAfter)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := source.Lookup(ctx, Question{Codes: []string{agency}}); !errors.Is(err, context.DeadlineExceeded) || calls != 1 {
		t.Errorf("got %v after %d calls, want the context's error after one", err, calls)
	}
}

func TestStatusesBecomeConcerns(t *testing.T) {
	registries := simulated()
	kinds := func(source, code, memberName string) (kinds []concerns.ConcernKind) {
		for _, c := range concerns.Of(catalog.Record{Name: memberName}, find(t, open(t, registries, Config{Name: source}), code)) {
			kinds = append(kinds, c.Concern)
		}
		return kinds
	}
	for _, name := range []string{"Väylä Oy", "VÄYLÄ  O.Y.", "Va\u0308yla\u0308 oy", "Fairway, Ltd."} {
		equal(t, name, kinds("ytj", firm, name), nil)
	}
	equal(t, "a name in Swedish", kinds("ptv", agency, "Katalogverket"), nil)
	equal(t, "a department's name", kinds("ptv", agency, "Palveluyksikkö 1"), []concerns.ConcernKind{concerns.OtherName})
	for _, status := range []catalog.OrganizationStatus{catalog.StatusInLiquidation, catalog.StatusBankrupt, catalog.StatusCeased} {
		registries.SetStatus(firm, status)
		equal(t, string(status), kinds("ytj", firm, "Vayla Oy"), []concerns.ConcernKind{concerns.ConcernKind(status), concerns.OtherName})
	}
	registries.SetStatus(estonian, catalog.StatusBankrupt)
	equal(t, "in Estonia", kinds("ariregister", estonian, "Päring OÜ"), []concerns.ConcernKind{concerns.Bankrupt})

	units := find(t, open(t, registries, Config{Name: "ptv"}), agency)
	department := slices.IndexFunc(units, func(r catalog.Record) bool { return r.Details.PTV.Parent != "" })
	units[department].Removed = time.Now()
	member := catalog.Record{Name: "Luettelovirasto"}
	equal(t, "with a department gone", concerns.Of(member, units), nil)
	equal(t, "with all gone", concerns.Of(member, units[department:department+1])[0].Concern, concerns.Unlisted)
}
