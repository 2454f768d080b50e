package runstate

import "time"

// A Member is a process in a cluster, as it describes itself.
type Member struct {
	// ID is new each time that it joins.
	ID      string    `json:"id"`
	Address string    `json:"address"`
	Leader  bool      `json:"leader"`
	Version string    `json:"version"`
	Joined  time.Time `json:"joined"`
	// Server is the Security Server that it calls.
	Server string       `json:"server"`
	Sizes  map[Pool]int `json:"pools"`
	Limits
	// Timeout is its deadline for a call.
	Timeout time.Duration `json:"timeout_ns"`
	// Jobs counts those that it has done for a leader.
	Jobs int64 `json:"jobs"`
}
