package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// A Record is a member, subsystem, service, server or organisation. All kinds share this type, so that one comparison,
// one table and one log serve them all. The fields of the other kinds stay zero.
type Record struct {
	Kind Kind `json:"kind" enum:"member,subsystem,service,server,organization"`
	ID   ID   `json:"id"`
	// Name is a member's or an organisation's name, or the one a subsystem may have from X-Road 7.7.
	Name string `json:"name,omitempty"`
	Service
	Server
	Organization
	// Annotations are written by people. No harvest touches them.
	Annotations Annotations `json:"annotations,omitzero"`
	// Redacted lists what an administrator has blanked in this record, now or in its past. It only grows.
	Redacted []Redaction `json:"redacted,omitempty"`
	Stamps
	// Source is the call whose answer last held this record. Only a complete answer to that call can remove it.
	Source Source `json:"-"`
}

// A Redaction tells whoever keeps a copy of a record what to erase from it.
type Redaction struct {
	Field string `json:"field" enum:"name,description"`
	// Description names the document that was erased. An erased name has no such field, because a name can be guessed
	// from its hash. Treat any text that the record no longer has as the erased name.
	Description Digest    `json:"description,omitempty"`
	Time        time.Time `json:"time"`
}

// Same reports whether r and other describe the same redaction.
func (r Redaction) Same(other Redaction) bool {
	return r.Field == other.Field && r.Description == other.Description && r.Time.Equal(other.Time)
}

// Stamps say when a record was first seen, last different, last seen and removed.
type Stamps struct {
	Created time.Time `json:"created"`
	Changed time.Time `json:"changed"`
	Fetched time.Time `json:"fetched"`
	Removed time.Time `json:"removed,omitzero"`
}

// Active reports whether the record is in the ecosystem now.
func (s Stamps) Active() bool { return s.Removed.IsZero() }

// ServiceType says how a service is called and described.
type ServiceType string

// The types of service. A provider older than X-Road 7 does not state the type of its REST services. They stay Unknown
// until the provider serves a description, or answers that there is none.
const (
	SOAP    ServiceType = "SOAP"
	OpenAPI ServiceType = "OPENAPI"
	REST    ServiceType = "REST"
	Unknown ServiceType = "UNKNOWN"
)

// Service is what a service's record holds.
type Service struct {
	Type      ServiceType `json:"type,omitempty" enum:"SOAP,OPENAPI,REST,UNKNOWN"`
	Endpoints []Endpoint  `json:"endpoints,omitzero"`
	// Description names the service's WSDL or OpenAPI document, if it has one.
	Description        Digest    `json:"description,omitempty"`
	DescriptionCreated time.Time `json:"description_created,omitzero"`
	DescriptionChanged time.Time `json:"description_changed,omitzero"`
	// Imports names the stored copy of the files that the description imports, if any were read.
	// That copy belongs to one description, so Imports changes whenever Description does.
	Imports Digest `json:"imports,omitempty"`
}

// Contract names the description together with what it imports. It is empty if there is no description.
func (s Service) Contract() Digest { return cmp.Or(s.Imports, s.Description) }

// An Endpoint is one of a REST service's access-control entries.
type Endpoint struct {
	Method string `json:"method"`
	Path   string `json:"path"`
}

// Server is what a Security Server's record holds.
type Server struct {
	Address string `json:"address,omitempty"`
	// Clients are the members and subsystems that it hosts.
	Clients []ID `json:"clients,omitzero"`
}

// A Digest is the SHA-256 of a description's bytes, in lower-case hexadecimal.
type Digest string

// DigestOf names a description by its bytes.
func DigestOf(body []byte) Digest {
	sum := sha256.Sum256(body)
	return Digest(hex.EncodeToString(sum[:]))
}

// A Source is a call that is made again in every run, together with the subject that it asks about.
type Source struct {
	Call Call `json:"call"`
	// Subject is an instance, a subsystem, a service, or a code in a registry.
	Subject ID `json:"subject"`
}

// A Call is a metaservice, or the name of a registry.
type Call string

// The metaservices.
const (
	ListClients Call = "listClients"
	GlobalConf  Call = "verificationconf"
	ListSOAP    Call = "soap.listMethods"
	ListREST    Call = "rest.listMethods"
	GetWSDL     Call = "getWsdl"
	GetOpenAPI  Call = "getOpenAPI"
)
