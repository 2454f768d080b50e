package contract

import (
	"context"
	"net/url"

	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/work"
)

// callSteps keeps the making of one call to a fraction of a second.
const callSteps = 3_000_000

// A Call is a request that an operation's description allows, with made-up values. Its texts come from the provider.
type Call struct {
	// Path is escaped, and relative to a REST service's address.
	Path    string
	Query   url.Values
	Headers []Pair
	// Body is a REST call's whole body, or the content of a SOAP body.
	Body, MediaType string
	// Parts are the fields of a multipart form, or a SOAP call's attachments.
	Parts []Part
	// SOAPHeaders are the elements that the description asks for besides X-Road's client, service, id and protocolVersion.
	SOAPHeaders []string
}

// A Pair is an HTTP header.
type Pair struct{ Name, Value string }

// A Part has a value, or else is a file that the caller supplies.
type Part struct {
	Name, Value string
	IsFile      bool
	MediaType   string
}

// Call makes a request for one of the contract's operations.
func (c *Contract) Call(operation *Operation) Call {
	budget := work.NewBudget(context.Background(), callSteps)
	scalars := scalar.NewChecker(budget)
	if c.wsdl == nil {
		return c.openAPI.call(operation, scalars, budget)
	}
	call := newXMLTypes(c.wsdl, scalars, budget).call(operation)
	if call.Body == "" {
		call.Body = c.Example(operation) // the request needs a type that is not known
	}
	return call
}
