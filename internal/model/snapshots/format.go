// Package snapshots models the files of Estonia's catalogue collector, which xrcat both imports and serves.
// A snapshot is one of its index files: the services of one X-Road instance at one moment.
package snapshots

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/description"
)

// A Status is the outcome of a listing, or of fetching a description.
type Status string

// The statuses. A listing is only ever OK or Error.
const (
	OK      Status = "OK"
	Error   Status = "ERROR"
	Timeout Status = "TIMEOUT"
	Skipped Status = "SKIPPED"
)

// A Subsystem is an element of a snapshot. The fields of these types are in the collector's order.
type Subsystem struct {
	Instance   string    `json:"xRoadInstance"`
	Class      string    `json:"memberClass"`
	Member     string    `json:"memberCode"`
	Code       string    `json:"subsystemCode"`
	SOAPStatus Status    `json:"subsystemStatus"`
	RESTStatus Status    `json:"servicesStatus"`
	Methods    []Method  `json:"methods"`
	Services   []Service `json:"services"`
}

// ID takes the subsystem's identifier from its four keys.
func (s Subsystem) ID() catalog.SubsystemID {
	return catalog.SubsystemID{Member: catalog.MemberID{Instance: s.Instance, Class: s.Class, Code: s.Member}, Code: s.Code}
}

// A Method is a SOAP service, or an operation of a WSDL that the provider does not list.
type Method struct {
	Code    string `json:"serviceCode"`
	Version string `json:"serviceVersion"`
	Status  Status `json:"methodStatus"`
	// WSDL is a link relative to the instance's folder. It is empty unless the status is OK.
	WSDL string `json:"wsdl"`
}

// A Service is a REST service. One that is OK and has no link is plain REST.
type Service struct {
	Code      string     `json:"serviceCode"`
	Status    Status     `json:"status"`
	OpenAPI   string     `json:"openapi"`
	Endpoints []Endpoint `json:"endpoints"`
}

// An Endpoint is an operation of an OpenAPI document.
type Endpoint struct {
	Verb string `json:"verb"`
	Path string `json:"path"`
	// Summary and Description are whatever JSON value the document has there.
	Summary     jsontext.Value `json:"summary"`
	Description jsontext.Value `json:"description"`
}

// IsVerb reports whether a key of an OpenAPI path names an operation.
func IsVerb(key string) bool {
	return slices.Contains([]string{"get", "put", "post", "delete", "options", "head", "patch", "trace"}, key)
}

// Endpoints lists an OpenAPI document's operations in the document's order.
// Like the collector, it gives none if a path or an operation is not an object.
func Endpoints(document *description.Document) []Endpoint {
	var endpoints []Endpoint
	for path := range document.Root.Get("paths").Children() {
		if !path.IsObject() {
			return nil
		}
		for operation := range path.Children() {
			if !IsVerb(operation.Name) {
				continue
			}
			if !operation.IsObject() {
				return nil
			}
			// The names are cloned, since they would keep the whole document in memory.
			endpoints = append(endpoints, Endpoint{
				Verb: strings.Clone(operation.Name), Path: strings.Clone(path.Name),
				Summary: valueOf(operation.Get("summary")), Description: valueOf(operation.Get("description")),
			})
		}
	}
	return endpoints
}

func valueOf(node *description.Node) jsontext.Value {
	if node == nil {
		return jsontext.Value(`""`)
	}
	return node.AppendJSON(nil)
}

// A Report is an element of history.json.
type Report struct {
	Time string `json:"reportTime"`
	Path string `json:"reportPath"`
}

// LastReport is the content of status.json.
type LastReport struct {
	Time string `json:"lastReport"`
}
