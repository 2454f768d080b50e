package contract

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/work"
)

// sampleSteps keeps the making of one request to a fraction of a second.
const sampleSteps = 3_000_000

// SmallestRequest gives the smallest valid body of an operation's request: the element inside the SOAP body, or JSON.
// A validator has accepted it. Found is false if the operation takes no such body, or if none could be made and checked.
func (c *Contract) SmallestRequest(operation *Operation) (body string, found bool) {
	budget := work.NewBudget(context.Background(), sampleSteps)
	scalars := scalar.NewChecker(budget)
	if c.wsdl != nil {
		x := newXMLTypes(c.wsdl, scalars, budget)
		input, _ := x.messages(operation)
		if body, found = x.valid(x.smallest(input), input); !found {
			return "", false
		}
		return body, true
	}
	bodies := c.openAPI.request(operation, c.openAPI.resolve).bodies
	if len(bodies) == 0 || !isJSON(bodies[0].mediaType) {
		return "", false
	}
	t := bodies[0].typeIn(jsontype.NewReader(apiDocuments{c.openAPI}, "readOnly", scalars, budget))
	sample := t.Sample()
	if sample == nil || t.Valid([]*jsontype.Value{sample}) == nil {
		return "", false
	}
	var indented bytes.Buffer
	err := json.Indent(&indented, []byte(sample.JSON()), "", "  ")
	return indented.String(), err == nil
}
