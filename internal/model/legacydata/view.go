package legacydata

import (
	"crypto/sha256"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A Window is the time from Start up to, and not including, End.
type Window struct{ Start, End time.Time }

// Holds reports whether t is in the window.
func (w Window) Holds(t time.Time) bool { return !t.Before(w.Start) && t.Before(w.End) }

// A Node is a member, a subsystem or a service, with X-Road Catalog's stamps: neither a new
// description nor a subsystem's name moves Changed.
type Node struct {
	ID   catalog.ID
	Name string
	Type catalog.ServiceType
	catalog.Stamps
	// Description is that of the service's present type, if it has one.
	Description *Description
	// Children are in the order of their codes, removed ones included.
	Children []*Node
}

// A Description is a WSDL or an OpenAPI document without its text.
type Description struct {
	ExternalID string
	catalog.Stamps
}

// ChangedIn reports whether the latest change of the node, or of anything below it, is in w.
func (n *Node) ChangedIn(w Window) bool {
	if w.Holds(n.Changed) || n.Description != nil && w.Holds(n.Description.Changed) {
		return true
	}
	for _, child := range n.Children {
		if child.ChangedIn(w) {
			return true
		}
	}
	return false
}

// derivedVersion is the UUID version for schemes of one's own. X-Road Catalog made version 4.
const derivedVersion = 8

// DeriveID gives the external id of a description that no import brought. It has the old
// shape, and depends on nothing that a change, a removal or a return can move.
func DeriveID(service catalog.ID, kind catalog.ServiceType, created time.Time) string {
	hash := uuid.NewHash(sha256.New(), uuid.Nil, []byte(string(kind)+" "+string(service)), derivedVersion)
	return strconv.FormatInt(created.UnixMilli(), 10) + "_" + hash.String()
}

// DerivedAt gives the millisecond in an id, if DeriveID can have made it.
func DerivedAt(id string) (created time.Time, ok bool) {
	digits, rest, _ := strings.Cut(id, "_")
	millis, err := strconv.ParseUint(digits, 10, 48)
	hash, badHash := uuid.Parse(rest)
	return time.UnixMilli(int64(millis)), err == nil && badHash == nil && hash.Version() == derivedVersion
}

// An ErrorQuery selects rows of the error log, oldest first and then by id.
type ErrorQuery struct {
	Window
	// Under leaves out the rows that name nothing in X-Road.
	Under catalog.ID
	// A Limit of 0 is none.
	Offset, Limit int64
}

// A Logged is a row of the error log. It is a failure that xrcat recorded, unless Imported is set.
type Logged struct {
	ID       int64
	Created  time.Time
	Question runstate.Question
	// About is the member, subsystem or service that the row names, if any.
	About    catalog.ID
	Cause    string
	Imported *Error
}

// A Table is one of X-Road Catalog's, named by a kind of record, a type of description or a registry.
type Table string

// TableOf gives the table of a record that a call brought.
func TableOf(kind catalog.Kind, call catalog.Call) Table {
	if kind == catalog.KindOrganization {
		return Table(call)
	}
	return Table(kind)
}

// Fetched holds the greatest fetched stamp of each table.
type Fetched map[Table]time.Time

// Note takes one stamp into account.
func (f Fetched) Note(table Table, at time.Time) { f[table] = Later(f[table], at) }

// Later gives the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
