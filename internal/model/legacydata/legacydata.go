// Package legacydata holds what X-Road Catalog's clients know and xrcat's records have no place
// for: external ids, error rows, the moment of the import, and stamps as that system kept
// them. It does no I/O.
package legacydata

import (
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// An Import says when the catalogue was imported from X-Road Catalog. It is zero if it never was.
type Import struct {
	// Time is when the import committed.
	Time time.Time `json:"time"`
	// Latest is Time, or the latest imported change if a wrong clock put that after it.
	Latest time.Time `json:"latest"`
	// Seq is the last log entry that the import wrote.
	Seq int64 `json:"seq"`
	// Fetched is how fresh the old database was.
	Fetched Fetched `json:"fetched,omitempty"`
}

// An ExternalID is one row of X-Road Catalog's tables wsdl and open_api. Every row is kept,
// duplicates and empty ones too. Descriptions first seen by a harvest have none: their id
// is derived.
type ExternalID struct {
	// Type is catalog.SOAP for a WSDL and catalog.OpenAPI for an OpenAPI document. Each has its own ids.
	Type catalog.ServiceType
	// ID is opaque, of any shape.
	ID      string
	Service catalog.ID
	// Listed marks the row that ListMembers shows, one for each service and type. The other rows' ids can still be
	// fetched.
	Listed bool
	// Digest names the row's text, which must be among the stored descriptions. It may be empty:
	// there was no text yet, or the row is a duplicate. An id answers with the latest description
	// that the log has for its service and type, and with this one only if there is none.
	Digest catalog.Digest
	// Stamps are the row's own, exactly.
	catalog.Stamps
}

// An Error is a row of X-Road Catalog's error log. A nil part is null, which clients can tell from "".
type Error struct {
	ID                   int64     `json:"-"`
	Created              time.Time `json:"-"`
	Message              string    `json:"message"`
	Code                 string    `json:"code"`
	Instance             *string   `json:"instance,omitempty"`
	MemberClass          *string   `json:"member_class,omitempty"`
	MemberCode           *string   `json:"member_code,omitempty"`
	SubsystemCode        *string   `json:"subsystem_code,omitempty"`
	GroupCode            *string   `json:"group_code,omitempty"`
	ServiceCode          *string   `json:"service_code,omitempty"`
	ServiceVersion       *string   `json:"service_version,omitempty"`
	SecurityCategoryCode *string   `json:"security_category_code,omitempty"`
	ServerCode           *string   `json:"server_code,omitempty"`
}

// Subject is what the row is about, as far as its leading parts tell: a subsystem at most.
func (e Error) Subject() catalog.ID {
	var parts []string
	for _, part := range []*string{e.Instance, e.MemberClass, e.MemberCode, e.SubsystemCode} {
		if part == nil || *part == "" {
			break
		}
		parts = append(parts, *part)
	}
	return Prefix(parts...)
}

// Prefix is the beginning of an identifier: an instance, then a class, a member and a subsystem.
func Prefix(parts ...string) (id catalog.ID) {
	for i, part := range parts {
		if i > 0 {
			id += "/"
		}
		id += catalog.ID(strings.TrimSuffix(string(catalog.MemberID{Instance: part}.ID()), "//"))
	}
	return id
}
