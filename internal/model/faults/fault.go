// Package faults says why a call failed and who can mend it, and remembers servers that keep failing.
package faults

import (
	"context"
	"errors"
	"time"
)

// Class says what can be done about a fault.
type Class string

// The classes of fault.
const (
	Transient Class = "transient" // worth another try, unless it timed out
	Down      Class = "down"      // the provider cannot be reached in this run
	Permanent Class = "permanent" // stays until the provider acts
	Ours      Class = "ours"      // our settings, request or Security Server
	TooOld    Class = "too_old"   // the provider predates REST metaservices
)

// Blame says who can mend a fault.
type Blame string

// Those who can be at fault.
const (
	BlameProvider Blame = "provider"
	BlameUs       Blame = "us"
	BlameRegistry Blame = "registry"
	BlameUnknown  Blame = "unknown"
)

// Reason marks the faults that a harvest handles specially.
type Reason string

// The reasons. Most faults have none.
const (
	TimedOut      Reason = "timed_out"       // our deadline passed; not tried again in this run
	Setup         Reason = "setup"           // every call would fail alike: our server, certificate or registration
	NotHosted     Reason = "not_hosted"      // the subsystem is not active on the server asked, or on any
	NoSuchService Reason = "no_such_service" // the server that answered does not know the service
	PlainREST     Reason = "plain_rest"      // a REST service without a description, which is no failure
	NotOffered    Reason = "not_offered"     // our server lacks the add-on that serves the global configuration
	InvalidReply  Reason = "invalid_reply"   // something answered, but not with what was asked for
	BreakerIsOpen Reason = "circuit_open"    // not asked, because its server keeps failing
	Busy          Reason = "busy"            // a proxy in front of our Security Server asks us to come back later
	NoCertificate Reason = "no_certificate"  // one member cannot sign, which says nothing of the others on its server
	TokenInactive Reason = "token_inactive"  // a signing token is out of use; it may be one member's or the whole server's
)

// A Fault is why a call failed. No fault ever means that something is gone.
type Fault struct {
	Class  Class  `json:"class"`
	Blame  Blame  `json:"blame"`
	Reason Reason `json:"reason,omitempty"`
	// Cause is in our own plain words, and is fit for anyone to read.
	Cause string `json:"cause"`
	// Remedy says what whoever is at fault can do.
	Remedy string `json:"remedy,omitempty"`
	// Code is X-Road's fault code, as sent.
	Code string `json:"code,omitempty"`
	// Detail is the other side's own text. It can name internal hosts: show it to administrators only.
	Detail string `json:"detail,omitempty"`
	// MessageID finds the call in the Security Servers' logs.
	MessageID string `json:"message_id,omitempty"`
	// RetryAfter is how long the other side asked us to wait.
	RetryAfter time.Duration `json:"-"`
}

func (f *Fault) Error() string { return f.Cause }

// FaultOf returns the Fault in err, or wraps err in a new one. It returns nil for nil.
func FaultOf(err error) *Fault {
	var fault *Fault
	switch {
	case err == nil || errors.As(err, &fault):
		return fault
	case errors.Is(err, context.DeadlineExceeded):
		return &Fault{Class: Transient, Blame: BlameUnknown, Reason: TimedOut, Cause: "no answer came in time"}
	}
	return &Fault{Class: Transient, Blame: BlameUnknown, Cause: "the call failed for an unknown reason", Detail: err.Error()}
}
