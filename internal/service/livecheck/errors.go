package livecheck

import (
	"strings"

	"github.com/xrcat/xrcat/internal/model/faults"
)

// Status says how a source answered.
type Status string

// The statuses.
const (
	OK          Status = "ok"
	Timeout     Status = "timeout"
	Failed      Status = "error"
	Invalid     Status = "invalid"
	CircuitOpen Status = "circuit_open"
)

// An Error says why a provider's answer is missing. It never holds the provider's own text.
type Error struct {
	Code    string `json:"code" enum:"timeout,circuit_open,invalid_reply,unreachable,refused,not_hosted,catalog_fault,no_description,redacted"`
	Message string `json:"message" doc:"A sentence fit to show to people"`
}

const (
	timedOut      = "timeout"
	circuitOpen   = "circuit_open"
	invalidReply  = "invalid_reply"
	noDescription = "no_description"
	redacted      = "redacted"
)

func (e *Error) Error() string { return e.Message }

// Status is the status that goes with the error.
func (e *Error) Status() Status {
	switch e.Code {
	case timedOut:
		return Timeout
	case circuitOpen:
		return CircuitOpen
	case invalidReply:
		return Invalid
	}
	return Failed
}

// Absent reports whether the service has no description to give, as opposed to a provider that failed.
func (e *Error) Absent() bool { return e.Code == noDescription || e.Code == redacted }

var errPlainREST = &Error{noDescription, "This is a REST service without a description."}

// problem puts a failure into our own words. A fault's Code and Detail are the provider's text, and stay out.
func (a answer) problem() *Error {
	f := a.Fault
	switch {
	case a.late:
		return &Error{timedOut, "The provider did not answer within the time limit."}
	case a.spared:
		return &Error{circuitOpen, "The provider keeps failing, so it is not asked for a while."}
	case f == nil:
		return nil
	case f.Reason == faults.TimedOut:
		return &Error{timedOut, "The provider did not answer in time."}
	case f.Reason == faults.PlainREST:
		return errPlainREST
	case f.Reason == faults.NotHosted:
		return &Error{"not_hosted", sentence(f.Cause)}
	case f.Class == faults.Ours || f.Blame == faults.BlameUs:
		return &Error{"catalog_fault", "The catalogue cannot ask just now, because of a fault on its own side."}
	case f.Reason == faults.InvalidReply:
		return &Error{invalidReply, sentence(f.Cause)}
	case f.Silences():
		return &Error{"unreachable", sentence(f.Cause)}
	default:
		return &Error{"refused", sentence(f.Cause)}
	}
}

func sentence(cause string) string {
	first := min(1, len(cause))
	return strings.ToUpper(cause[:first]) + cause[first:] + "."
}
