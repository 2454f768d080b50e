// Package errkind holds the kinds of error that callers tell apart.
package errkind

import "errors"

// ErrNotFound says that what was asked for does not exist.
var ErrNotFound = errors.New("not found")
