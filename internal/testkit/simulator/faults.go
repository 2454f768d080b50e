package simulator

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// A Fault is a way for a call to go wrong.
type Fault string

// Faults that X-Road reports, in the spelling of the release that raises them.
const (
	Down               Fault = "down"                // no connection to the provider's server
	Maintenance        Fault = "maintenance"         // with Rule.Server, also marked in the global configuration
	CannotSign         Fault = "cannot-sign"         // the provider's server is up but cannot work
	Description404     Fault = "description-404"     // from the description host: permanent
	Description503     Fault = "description-503"     // from the description host: transient
	UnknownService     Fault = "unknown-service"     // on a REST listing, this is also how 6.21 answers
	ClientUnregistered Fault = "client-unregistered" // our own set-up
	ConfExpired        Fault = "conf-expired"        // our own server's global configuration
	IOError            Fault = "io-error"            // transient
	NoCertificate      Fault = "no-certificate"      // the provider's member cannot sign, though its server works
	OwnNoCertificate   Fault = "own-no-certificate"  // our member cannot sign
	SignerTimeout      Fault = "signer-timeout"      // our server's signer is overloaded
	OCSPClosed         Fault = "ocsp-closed"         // the provider's port 5577 is closed
)

// Faults of networks, proxies and broken software.
const (
	Hang       Fault = "hang"        // no answer until the caller hangs up
	Stall      Fault = "stall"       // half of the body, then nothing until the caller hangs up
	Reset      Fault = "reset"       // the connection closes before any answer
	Dropped    Fault = "dropped"     // the connection closes in mid-body
	Truncated  Fault = "truncated"   // a well-framed reply with half of the body
	Empty      Fault = "empty"       // 200 without a body
	HTML       Fault = "html"        // a web page with 200
	BadGateway Fault = "bad-gateway" // a web page with 502
	Busy       Fault = "busy"        // a load balancer's 503, which asks for a second's wait
	OtherJSON  Fault = "other-json"  // 200 with JSON that is no answer
	Oversize   Fault = "oversize"    // a body padded until the caller hangs up, or to 1 GiB
	// OddEntry adds an entry without its code to a listing that is otherwise right. It has no effect on other calls.
	OddEntry Fault = "odd-entry"
)

// Faults lists every fault, for table tests.
var Faults = []Fault{
	Down, Maintenance, CannotSign, Description404, Description503, UnknownService, ClientUnregistered, ConfExpired, IOError,
	NoCertificate, OwnNoCertificate, SignerTimeout, OCSPClosed, Busy,
	Hang, Stall, Reset, Dropped, Truncated, Empty, HTML, BadGateway, OtherJSON, Oversize, OddEntry,
}

// A Rule says which calls meet a fault.
type Rule struct {
	Fault Fault
	// Call is the one call that fails. If empty, it is any call to a provider, or for the faults
	// of a description host any fetch of a description.
	Call catalog.Call
	// Under limits the rule to an instance, a member, a subsystem, or one service's description.
	Under catalog.ID
	// Server limits the rule to the server with this code. Where the caller names no server,
	// Down, Maintenance and Hang make another of the subsystem's servers answer.
	Server string
	// Times is how many calls fail. Zero is all of them.
	Times int
}

// Fail adds a rule. Of several that fit a call, the earliest counts.
func (s *Server) Fail(rule Rule) {
	if !slices.Contains(Faults, rule.Fault) {
		panic("simulator: unknown fault " + strconv.Quote(string(rule.Fault)))
	}
	s.locked(func() { s.rules = append(s.rules, &rule) })
}

// Heal drops every rule.
func (s *Server) Heal() { s.locked(func() { s.rules = nil }) }

func (s *Server) match(req *request) *Rule {
	return find(s.rules, func(rule *Rule) bool {
		call := rule.Call == req.call || rule.Call == "" && !req.local()
		if rule.Call == "" && (rule.Fault == Description404 || rule.Fault == Description503) {
			call = req.call == catalog.GetWSDL || req.call == catalog.GetOpenAPI
		}
		return call && (rule.Server == "" || rule.Server == req.server) && (rule.Under == "" || req.subject().Under(rule.Under))
	})
}

// takeFault returns the fault that the request meets, if any, and counts it against its rule's Times.
func (s *Server) takeFault(req *request) Fault {
	rule := s.match(req)
	if rule == nil {
		return ""
	}
	if rule.Times == 1 {
		s.rules = without(s.rules, rule)
	}
	rule.Times = max(0, rule.Times-1)
	return rule.Fault
}

func (f Fault) unreachable() bool { return f == Down || f == Maintenance || f == Hang }

// A problem is an X-Road fault, with its code in the old spelling.
type problem struct{ code, message string }

// The origins of a fault code, besides "Client.".
const (
	ours   = "Server.ClientProxy."
	theirs = "Server.ServerProxy."
)

// problem is how X-Road reports the fault, or nil if it does not.
func (f Fault) problem(req *request) *problem {
	switch f {
	case Down:
		return &problem{ours + "NetworkError", "Could not connect to any target host ([https://" + address(req.server) + ":5500/])"}
	case Maintenance:
		return &problem{ours + "MaintenanceMode", "Security server at " + address(req.server) + " is in maintenance mode"}
	case CannotSign:
		return &problem{theirs + "ServiceFailed.CannotCreateSignature", "Token is not active"}
	case NoCertificate:
		return &problem{theirs + "ServiceFailed.InternalError", noCertificate(req.target.Subsystem)}
	case OwnNoCertificate:
		return ourSigningError(req, "InternalError", noCertificate(req.client.id().Subsystem))
	case SignerTimeout:
		return ourSigningError(req, "CannotCreateSignature.InternalError", "Signature creation timed out")
	case OCSPClosed:
		return &problem{ours + "InternalError", "Connection refused"}
	case Description404, Description503:
		status := strings.TrimPrefix(string(f), "description-")
		if req.rest {
			const source = "http://backend.internal.example/openapi"
			return &problem{theirs + "InternalError", "Failed reading service description from " + source + ". Status: " + status}
		}
		return &problem{theirs + "InternalError", "Received HTTP error: " + status}
	case UnknownService:
		switch req.call {
		case catalog.GetWSDL:
			return &problem{theirs + "UnknownService", "Could not find wsdl URL for service " + string(req.subject())}
		case catalog.GetOpenAPI:
			return &problem{theirs + "InternalError", "Service not found: " + string(req.subject())}
		}
		return &problem{theirs + "UnknownService", "Unknown service: SERVICE:" + string(req.subject()) + "/listMethods"}
	case ClientUnregistered:
		return &problem{ours + "UnknownMember", "Client '" + req.client.objectType() + ":" + string(req.client.id().Subsystem.ID()) + "' not found"}
	case ConfExpired:
		return &problem{ours + "OutdatedGlobalConf", "Global configuration is expired"}
	case IOError:
		return &problem{ours + "IOError", "Connection closed before the reply was read"}
	}
	return nil
}

func noCertificate(signer catalog.SubsystemID) string {
	return "Member 'MEMBER:" + string(signer.Member.ID()) + "' has no suitable certificates"
}

// ourSigningError is a fault of our own signer. In a REST call, X-Road wraps every such fault in IOError.
func ourSigningError(req *request, code, message string) *problem {
	if req.rest {
		return &problem{ours + "IOError", code + ": " + message}
	}
	return &problem{ours + code, message}
}

// A reply is a whole answer, before a fault spoils its delivery.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func success(contentType string, body []byte) reply {
	return reply{http.StatusOK, http.Header{"Content-Type": {contentType}}, body}
}

func (r reply) send(w http.ResponseWriter) {
	for name, values := range r.header {
		w.Header()[name] = values
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // a caller that left needs no answer
}

// asOnlyPart wraps a SOAP message in a multipart body, as some Security Servers do. Other replies stay as they are.
func (r reply) asOnlyPart() reply {
	contentType := r.header.Get("Content-Type")
	if !strings.HasPrefix(contentType, "text/xml") {
		return r
	}
	r.header.Set("Content-Type", `multipart/related; type="text/xml"; boundary=only`)
	r.body = slices.Concat([]byte("--only\r\nContent-Type: "+contentType+"\r\n\r\n"), r.body, []byte("\r\n--only--\r\n"))
	return r
}

const webPage = "<!DOCTYPE html>\n<html><head><title>Service break</title></head><body><p>Please try again later.<br></body></html>\n"

func (r reply) deliver(ctx context.Context, w http.ResponseWriter, fault Fault) {
	switch fault {
	case Hang:
		<-ctx.Done()
		panic(http.ErrAbortHandler)
	case Reset:
		panic(http.ErrAbortHandler)
	case Stall, Dropped:
		r.body = r.body[:len(r.body)/2]
		r.send(w)
		if http.NewResponseController(w).Flush() == nil && fault == Stall {
			<-ctx.Done()
		}
		panic(http.ErrAbortHandler)
	case Oversize:
		r.flood(w)
		return
	case Truncated:
		r.body = r.body[:len(r.body)/2]
	case Empty:
		r.body = nil
	case HTML:
		r = success("text/html", []byte(webPage))
	case BadGateway:
		r = success("text/html", []byte(webPage))
		r.status = http.StatusBadGateway
	case Busy:
		r = success("text/html", []byte(webPage))
		r.status = http.StatusServiceUnavailable
		r.header.Set("Retry-After", "1")
	case OtherJSON:
		r = success(jsonType, []byte(`{"status":"UP"}`))
	}
	r.send(w)
}

// flood leaves the document unfinished and pads it, so that a reader cannot stop early.
func (r reply) flood(w http.ResponseWriter) {
	end := strings.LastIndexAny(string(r.body), "<}")
	if end >= 0 {
		r.body = r.body[:end]
	}
	r.send(w)
	padding := []byte(strings.Repeat(" ", 1<<16))
	for range 1 << 14 {
		if _, err := w.Write(padding); err != nil {
			return
		}
	}
}
