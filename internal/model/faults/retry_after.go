package faults

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// ParseRetryAfter reads HTTP's Retry-After header, which holds seconds or a date. It is 0 for anything else.
func ParseRetryAfter(header string, now time.Time) time.Duration {
	header = strings.TrimSpace(header)
	seconds, err := strconv.ParseUint(header, 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) { // too large a number reads as the largest
		return time.Duration(seconds) * time.Second
	}
	date, err := time.Parse(time.RFC1123, header)
	if err != nil {
		return 0
	}
	return max(date.Sub(now), 0)
}
