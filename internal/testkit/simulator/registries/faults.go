package registries

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
)

// A Fault is a way for a registry to fail.
type Fault string

// The faults.
const (
	Healthy        Fault = ""
	TooManyCalls   Fault = "429" // with a Retry-After of one second
	ServerError    Fault = "500"
	GatewayTimeout Fault = "504"     // with a page of HTML
	WrongBase      Fault = "404"     // a web server's own, as for a wrong base address
	Maintenance    Fault = "html"    // a page of HTML with status 200
	Hang           Fault = "hang"    // until the client gives up
	CutOff         Fault = "cut-off" // the first half of the reply, sent as if it were whole
)

// Faults lists every way to fail.
func Faults() []Fault {
	return []Fault{TooManyCalls, ServerError, GatewayTimeout, WrongBase, Maintenance, Hang, CutOff}
}

// Fail makes every request to one registry (ytj, ptv, ptv12 or ariregister) meet the fault, or with "" every request to
// any. The fault Healthy ends that.
func (r *Registries) Fail(registry string, fault Fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if registry == "" {
		clear(r.faults)
	}
	r.faults[registry] = fault
}

// send gives the client what the fault leaves of the reply.
func (f Fault) send(w http.ResponseWriter, request *http.Request, reply *httptest.ResponseRecorder) {
	page := func(status int, title string) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<html><head><title>"+title+"</title></head><body><h1>"+title+"</h1></body></html>\n")
	}
	switch f {
	case TooManyCalls:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests", http.StatusTooManyRequests)
	case ServerError:
		writeJSON(w, http.StatusInternalServerError, object{"errorMessage": "An unexpected error occurred."})
	case GatewayTimeout:
		page(http.StatusGatewayTimeout, "504 Gateway Time-out")
	case WrongBase:
		page(http.StatusNotFound, "404 Not Found")
	case Maintenance:
		page(http.StatusOK, "Down for maintenance")
	case Hang:
		<-request.Context().Done()
	default:
		maps.Copy(w.Header(), reply.Header())
		if f == CutOff {
			reply.Body.Truncate(reply.Body.Len() / 2)
			w.Header().Del("ETag")
		}
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}
}
