package settings

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// A Size is a number of bytes, written as 32MiB or 500000.
type Size int64

// UnmarshalText parses a size.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n == 0 || n > 1<<40 {
		return fmt.Errorf("%q is no size: want one such as 32MiB", text)
	}
	*s = Size(n)
	return nil
}
