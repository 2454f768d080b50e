package cutover

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxFault is how much of a reply is held back to see whether it is a "not found" fault, which is always shorter.
const maxFault = 8 << 10

// madeAt is when an external id was made, if it has the usual form.
func madeAt(id string) (time.Time, bool) {
	prefix, _, cut := strings.Cut(id, "_")
	ms, err := strconv.ParseInt(prefix, 10, 64)
	return time.UnixMilli(ms), cut && err == nil
}

// mayBeForeign reports whether the call asks for an external id that only one system may know.
func (c call) mayBeForeign(imported time.Time) bool {
	made, known := madeAt(c.values.Get("externalId"))
	return (c.operation == "GetWsdl" || c.operation == "GetOpenAPI") && (!known || made.After(imported.Add(-slack)))
}

// askEither asks the other system if the routed one does not know an external id. If the other system fails, a client
// that has just moved gets that failure, since the id may well be one of that system's.
func askEither(w http.ResponseWriter, c call, routed, other http.Handler, justMoved bool) {
	ask := func(system http.Handler) *reply {
		held := &reply{header: http.Header{}, limit: maxFault, onward: w}
		system.ServeHTTP(held, c.request(c.original.Context()))
		return held
	}
	answer := ask(routed)
	if answer.unknownID() {
		second := ask(other)
		useful := !second.unknownID() && (second.code() == http.StatusOK || justMoved)
		if useful || second.long { // a long reply has been sent already
			answer = second
		}
	}
	if !answer.long {
		_ = answer.send() // the caller has gone
	}
}

var errTooLong = errors.New("the reply is too long to compare")

// A reply is an answer that is held in memory. One that grows past limit is sent to onward as it comes, or fails if that is nil.
type reply struct {
	header http.Header
	status int
	body   bytes.Buffer
	limit  int
	onward http.ResponseWriter
	long   bool
}

func (r *reply) Header() http.Header { return r.header }
func (r *reply) code() int           { return cmp.Or(r.status, http.StatusOK) }

func (r *reply) WriteHeader(status int) {
	if r.status < http.StatusOK {
		r.status = status
	}
}

func (r *reply) Write(p []byte) (int, error) {
	switch {
	case !r.long && r.body.Len()+len(p) <= r.limit:
		return r.body.Write(p)
	case r.onward == nil:
		r.long = true
		return 0, errTooLong
	case !r.long:
		r.long = true
		if err := r.send(); err != nil {
			return 0, err
		}
	}
	return r.onward.Write(p)
}

func (r *reply) send() error {
	maps.Copy(r.onward.Header(), r.header)
	r.onward.WriteHeader(r.code())
	_, err := r.onward.Write(r.body.Bytes())
	return err
}

var unknownIDFault = regexp.MustCompile(`(?s)^(wsdl|OpenApi) with external id .* not found$`)

func (r *reply) unknownID() bool {
	if r.long || r.body.Len() > maxFault {
		return false
	}
	tree, err := parse(r.header.Get("Content-Type"), r.body.Bytes())
	return err == nil && unknownIDFault.MatchString(tree.fault())
}
