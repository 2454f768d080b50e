// Package registries simulates the organisation registries on the wire: YTJ under /ytj, the
// two versions of PTV under /ptv and /ptv12, and Estonia's daily file under /ariregister.
// It shares no code with the client. Everything that it says of an entry beyond its code,
// name and status is invented, and follows from the code.
package registries

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/xrcat/xrcat/catalog"
)

// Key is the API key that /ptv12 asks for.
const Key = "simulated-ptv-key"

// An Entry is an organisation. A code with a hyphen is Finnish, and any other Estonian.
type Entry struct {
	Code, Name string
	// Status is active if empty. A ceased entry vanishes from the Estonian file, and PTV knows no status.
	Status catalog.OrganizationStatus
	// Public puts a Finnish entry in PTV and not in YTJ, and makes an Estonian one a state body.
	Public bool
	// OtherName is a parallel name in YTJ, and the Swedish name in PTV.
	OtherName string
	// Parts is how many departments share a public entry's code in PTV. From 100, version 11 fails on the code.
	Parts int
	// CareOf is the care-of name of a Finnish postal address, without its "c/o".
	CareOf string
	// SoleTrader gives an Estonian entry that legal form.
	SoleTrader bool
}

func (e Entry) finnish() bool { return strings.Contains(e.Code, "-") }

// Registries is an http.Handler for all four. It can be edited while it serves.
type Registries struct {
	mux *http.ServeMux

	mu       sync.Mutex
	entries  map[string]Entry
	faults   map[string]Fault
	calls    map[string]int
	shuffler *rand.Rand
	edition  int // of the Estonian file
}

// New makes registries that hold the entries.
func New(entries ...Entry) *Registries {
	r := &Registries{mux: http.NewServeMux(), entries: map[string]Entry{}, faults: map[string]Fault{}, calls: map[string]int{}}
	r.mux.HandleFunc("GET /ytj/companies", r.ytj)
	r.mux.HandleFunc("GET /ptv/Organization", r.ptvPage)
	r.mux.HandleFunc("GET /ptv/Organization/businesscode/{code}", r.ptvByCode)
	r.mux.HandleFunc("GET /ptv/Organization/list", r.ptvByGUIDs)
	r.mux.HandleFunc("GET /ptv12/organization/search", keyed(r.ptv12Search))
	r.mux.HandleFunc("GET /ptv12/organization/{guid}", keyed(r.ptv12ByGUID))
	r.mux.HandleFunc("GET /ariregister/"+dailyFile, r.ariregister)
	r.Add(entries...)
	return r
}

// Add adds entries, or replaces those with the same codes.
func (r *Registries) Add(entries ...Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range entries {
		r.entries[e.Code] = e
	}
}

// Remove takes an entry away.
func (r *Registries) Remove(code string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, code)
}

// Edit changes an entry, if there is one.
func (r *Registries) Edit(code string, edit func(*Entry)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e, found := r.entries[code]; found {
		edit(&e)
		r.entries[code] = e
	}
}

// Rename gives an entry another name.
func (r *Registries) Rename(code, name string) { r.Edit(code, func(e *Entry) { e.Name = name }) }

// SetStatus gives an entry another status.
func (r *Registries) SetStatus(code string, status catalog.OrganizationStatus) {
	r.Edit(code, func(e *Entry) { e.Status = status })
}

// Shuffle makes later replies noisy: lists and languages come in any order, modification
// stamps move, and the Estonian file is a new edition at each call of Shuffle.
func (r *Registries) Shuffle(seed uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shuffler = rand.New(rand.NewPCG(seed, 0))
	r.edition++
}

// Calls counts the requests to ytj, ptv, ptv12 or ariregister, or for "" to all.
func (r *Registries) Calls(registry string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.calls[registry]
}

func (r *Registries) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	registry, _, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	reply := httptest.NewRecorder()
	r.mu.Lock()
	r.calls[""]++
	if registry != "" {
		r.calls[registry]++
	}
	fault := cmp.Or(r.faults[registry], r.faults[""])
	if fault == CutOff {
		request.Header.Del("If-None-Match")
	}
	// The reply is made under the lock and sent after it, so that a slow client holds up no other.
	r.mux.ServeHTTP(reply, request)
	r.mu.Unlock()
	fault.send(w, request, reply)
}

// sorted gives the entries in the order of their codes.
func (r *Registries) sorted() []Entry {
	return slices.SortedFunc(maps.Values(r.entries), func(a, b Entry) int { return cmp.Compare(a.Code, b.Code) })
}

// Replies are written as plain JSON values, so that they cannot share a mistake with the client's types.
type (
	object = map[string]any
	list   = []any
)

func (r *Registries) reply(w http.ResponseWriter, body any) {
	if r.shuffler != nil {
		r.shuffle(body)
	}
	writeJSON(w, http.StatusOK, body)
}

func (r *Registries) shuffle(value any) {
	switch v := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			r.shuffle(v[key])
		}
	case list:
		r.shuffler.Shuffle(len(v), func(i, j int) { v[i], v[j] = v[j], v[i] })
		for _, item := range v {
			r.shuffle(item)
		}
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // plain values, and a client that has gone needs no reply
}
