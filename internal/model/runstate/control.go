package runstate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xrcat/xrcat/catalog"
)

// A Pool is a set of workers that make one kind of call.
type Pool string

// The pools.
const (
	ListClients        Pool = "list-clients"
	ListMethods        Pool = "list-methods"
	FetchWSDL          Pool = "fetch-wsdl"
	FetchOpenAPI       Pool = "fetch-openapi"
	FetchCompanies     Pool = "fetch-companies"
	FetchOrganizations Pool = "fetch-organizations"
	FetchUsage         Pool = "fetch-usage"
)

// Pools lists them in the order that work flows.
var Pools = []Pool{ListClients, ListMethods, FetchWSDL, FetchOpenAPI, FetchCompanies, FetchOrganizations, FetchUsage}

// XRoad reports whether the pool calls the Security Server, and so counts against its limits.
func (p Pool) XRoad() bool { return p != FetchCompanies && p != FetchOrganizations }

// A Security Server has 500 threads for all its traffic, so more than this could only do harm.
const (
	MaxPoolSize = 256
	MaxMaxCalls = 1024
)

// Limits bound the load on the Security Server.
type Limits struct {
	// MaxCalls is the most calls in flight; 0 is the sum of the pools.
	MaxCalls int `json:"max_calls"`
	// MaxRate is the most calls a second; 0 is no limit.
	MaxRate float64 `json:"max_rate"`
}

// Tuning is pool sizes and limits, any of which may be unset. Stored tuning overrides the settings, and those the default.
type Tuning struct {
	Sizes    map[Pool]int `json:"sizes,omitempty"`
	MaxCalls *int         `json:"max_calls,omitempty"`
	MaxRate  *float64     `json:"max_rate,omitempty"`
}

// DefaultTuning sets every size and limit.
func DefaultTuning() Tuning {
	return Tuning{Sizes: map[Pool]int{
		ListClients: 2, ListMethods: 16, FetchWSDL: 8, FetchOpenAPI: 8, FetchCompanies: 2, FetchOrganizations: 1, FetchUsage: 8,
	}, MaxCalls: new(int), MaxRate: new(float64)}
}

// With gives t overridden by whatever above sets.
func (t Tuning) With(above Tuning) Tuning {
	sizes := map[Pool]int{}
	maps.Copy(sizes, t.Sizes)
	maps.Copy(sizes, above.Sizes)
	t.Sizes = sizes
	if above.MaxCalls != nil {
		t.MaxCalls = above.MaxCalls
	}
	if above.MaxRate != nil {
		t.MaxRate = above.MaxRate
	}
	return t
}

// Limits gives the limits of a tuning that sets both, as one built on DefaultTuning does.
func (t Tuning) Limits() Limits { return Limits{MaxCalls: *t.MaxCalls, MaxRate: *t.MaxRate} }

// Check refuses unknown pools and values out of range.
func (t Tuning) Check() error {
	for _, pool := range slices.Sorted(maps.Keys(t.Sizes)) {
		if !slices.Contains(Pools, pool) {
			return fmt.Errorf("there is no pool %q: use one of %v", pool, Pools)
		}
		if size := t.Sizes[pool]; size < 0 || size > MaxPoolSize {
			return fmt.Errorf("pool %s cannot have %d workers: use 0 to %d", pool, size, MaxPoolSize)
		}
	}
	if t.MaxCalls != nil && (*t.MaxCalls < 0 || *t.MaxCalls > MaxMaxCalls) {
		return fmt.Errorf("max-calls cannot be %d: use 1 to %d, or 0 for the sum of the pools", *t.MaxCalls, MaxMaxCalls)
	}
	if t.MaxRate != nil && (*t.MaxRate != 0 && !(*t.MaxRate >= 0.01 && *t.MaxRate <= 1e6)) {
		return fmt.Errorf("max-rate cannot be %v: use 0.01 to 1000000 calls a second, or 0 for no limit", *t.MaxRate)
	}
	return nil
}

// Control is what administrators have asked for. It is kept in the database, where the
// collector reads it, so that any process can take the order and it outlasts a restart.
type Control struct {
	Tuning Tuning `json:"tuning"`
	// Settings is the tuning that the latest run's process was started with, for other processes to show.
	Settings Tuning `json:"settings"`
	Paused   bool   `json:"paused"`
	// Requests are the scopes of runs to start at once: a subsystem, a member, an instance, or "" for everything.
	Requests []catalog.ID `json:"requests,omitempty"`
	// Cancel is the run to stop.
	Cancel int64 `json:"cancel,omitempty"`
}

// Request queues a run, unless one of the same scope is waiting.
func (c *Control) Request(scope catalog.ID) {
	if !slices.Contains(c.Requests, scope) {
		c.Requests = append(c.Requests, scope)
	}
}
