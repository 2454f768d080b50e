// Package errkind gives errors a kind, so that one table can turn any of them into an HTTP status.
// Test for a kind with errors.Is.
package errkind

import (
	"errors"
	"fmt"
)

// The kinds of error. An error of no kind is a fault in xrcat itself.
var (
	ErrInvalid     = errors.New("not accepted")  // the request is wrong, whatever is stored
	ErrForbidden   = errors.New("not allowed")   // the caller lacks the right
	ErrNotFound    = errors.New("not found")     // it does not exist, or the caller may not know of it
	ErrConflict    = errors.New("in conflict")   // the present state does not allow it
	ErrStale       = errors.New("out of date")   // it has changed since the caller read it
	ErrGone        = errors.New("gone")          // it existed, and will not come back
	ErrUnavailable = errors.New("not available") // it may work later
)

// ErrOutage is how the store marks an error which says that the database cannot be used.
// Its own text is all that a caller is told.
var ErrOutage = New(ErrUnavailable, "the database cannot be used just now: try again, and see xrcat's log")

// New makes an error of a kind, as fmt.Errorf would. The kind adds nothing to the text.
func New(kind error, format string, args ...any) error {
	return Mark(kind, fmt.Errorf(format, args...))
}

// Mark gives err a kind and keeps its text. It is nil for nil.
func Mark(kind, err error) error {
	if err == nil {
		return nil
	}
	return &marked{kind: kind, err: err}
}

type marked struct{ kind, err error }

func (m *marked) Error() string   { return m.err.Error() }
func (m *marked) Unwrap() []error { return []error{m.err, m.kind} }
