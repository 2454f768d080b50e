// Package ckan simulates the Action API of a stock CKAN 2.11, with the behaviour that catches its clients out: lists
// are replaced whole, pages are cut short without notice, deleted datasets vanish from the search, and names clash.
package ckan

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Token is the sysadmin's token. A request with any other is anonymous.
const Token = "ckan-sysadmin-token"

// An Object is a JSON object. Its shape is CKAN's and not ours, so it is left untyped.
type Object map[string]any

// Text gives a top-level value or an extra.
func (o Object) Text(key string) string {
	for _, extra := range o.List("extras") {
		if extra["key"] == key {
			return extra.Text("value")
		}
	}
	text, _ := o[key].(string)
	return text
}

// List gives the objects in a list.
func (o Object) List(key string) (objects []Object) {
	list, _ := o[key].([]any)
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func (o Object) number(key string, fallback int) int {
	if n, ok := o[key].(float64); ok {
		return int(n)
	}
	return fallback
}

func (o Object) active() bool { return o["state"] == "active" }

// A Site is a CKAN. Set its fields while no request is in flight.
type Site struct {
	// RowsMax is the most datasets on a page, and UploadMax the size of the largest file.
	RowsMax, UploadMax int
	// NoStorage is a site without ckan.storage_path, which takes an upload and keeps nothing of it.
	NoStorage bool
	// Validate, if set, is an extension's check of a dataset, which names the field at fault.
	Validate func(Object) (field string)

	mu               sync.Mutex
	groups, datasets []Object
	files            map[string][]byte
	serial, writes   int
}

// New gives an empty site with CKAN's default limits.
func New() *Site { return &Site{RowsMax: 1000, UploadMax: 10 << 20, files: map[string][]byte{}} }

// Writes counts the calls that changed something.
func (s *Site) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// File gives what was uploaded to a resource.
func (s *Site) File(resourceID string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[resourceID]
}

// Do calls an action as the sysadmin, and gives the result if it is an object.
func (s *Site) Do(action string, arguments Object) (Object, error) {
	status, reply := s.answer(action, call{Object: clone(arguments), admin: true})
	if status != http.StatusOK {
		return nil, fmt.Errorf("%s: %d %s", action, status, reply)
	}
	var envelope struct{ Result Object }
	err := json.Unmarshal(reply, &envelope)
	return envelope.Result, err
}

func clone(o Object) (copied Object) {
	text, _ := json.Marshal(o)
	_ = json.Unmarshal(text, &copied)
	return copied
}

// A call is an action's arguments.
type call struct {
	Object
	admin    bool
	fileName string
	file     []byte
}

// A fault is an answer other than success.
type fault struct {
	status int
	error  Object
}

var (
	notFound  = &fault{http.StatusNotFound, Object{"__type": "Not Found Error", "message": "Ei löytynyt"}}
	forbidden = &fault{http.StatusForbidden, Object{"__type": "Authorization Error", "message": "Pääsy estetty"}}
)

func invalid(field string) *fault {
	return &fault{http.StatusConflict, Object{"__type": "Validation Error", field: []string{"Arvo ei kelpaa"}}}
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	action, isAction := strings.CutPrefix(r.URL.Path, "/api/3/action/")
	if !isAction {
		http.NotFound(w, r)
		return
	}
	c := call{Object: Object{}, admin: r.Header.Get("Authorization") == Token}
	if file, header, err := r.FormFile("upload"); err == nil {
		c.fileName = header.Filename
		c.file, _ = io.ReadAll(file)
		for key := range r.MultipartForm.Value {
			c.Object[key] = r.FormValue(key)
		}
	} else if r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&c.Object) != nil {
		action = ""
	}
	status, reply := s.answer(action, c)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(reply)
}

func (s *Site) answer(action string, c call) (status int, reply []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do, reading := reads[action]
	if !reading {
		do = writes[action]
	}
	if do == nil {
		return http.StatusBadRequest, []byte(`"Bad request - Action name not known"`)
	}
	result, failure := any(nil), forbidden
	switch {
	case c.admin && tooLongForSolr(c.Object):
		failure = &fault{http.StatusInternalServerError, Object{"__type": "Search Index Error", "message": "Document contains an immense term"}}
	case reading || c.admin:
		result, failure = do(s, c)
	}
	if failure != nil {
		reply, _ = json.Marshal(Object{"success": false, "error": failure.error})
		return failure.status, reply
	}
	if !reading {
		s.writes++
	}
	reply, _ = json.Marshal(Object{"success": true, "result": result})
	return http.StatusOK, reply
}

// tooLongForSolr reports whether a write holds an extra that cannot be one term of the index.
func tooLongForSolr(o Object) bool {
	const maxTerm = 32_766
	for key := range o {
		if key != "notes" && key != "description" && len(o.Text(key)) > maxTerm {
			return true
		}
	}
	return slices.ContainsFunc(o.List("extras"), tooLongForSolr)
}

// newID gives ids that sort in no useful order.
func (s *Site) newID() string {
	s.serial++
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(s.serial)*2654435761, s.serial)
}

func (s *Site) stamp() string {
	s.serial++
	return time.Unix(1_800_000_000+int64(s.serial), 123456000).UTC().Format("2006-01-02T15:04:05.000000")
}

// merged gives old with the top-level keys of a patch in place of its own.
func merged(old, patch Object) Object {
	result := maps.Clone(old)
	maps.Copy(result, patch)
	result["id"] = old["id"]
	return result
}
