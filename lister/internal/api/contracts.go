package api

import (
	"context"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// An Operation has its fields where they were asked for.
type Operation struct {
	contract.Operation
	Input   []contract.Field `json:"input,omitzero"`
	Output  []contract.Field `json:"output,omitzero"`
	Example string           `json:"example,omitempty" doc:"A skeleton of the request's body"`
}

func operationOf(c *contract.Contract, operation *contract.Operation, fields bool) Operation {
	if !fields {
		return Operation{Operation: *operation}
	}
	messages := c.Messages(operation)
	return Operation{*operation, messages.Input, messages.Output, c.Example(operation)}
}

// Operations is a page of a description's operations, with what the description says of itself.
type Operations struct {
	web.List[Operation]
	Total         int                `json:"total" doc:"The number of operations on all pages"`
	Format        description.Format `json:"format" enum:"wsdl,openapi"`
	Specification string             `json:"specification"`
	Title         string             `json:"title,omitempty"`
	Documentation string             `json:"documentation,omitempty"`
	Warnings      []string           `json:"warnings,omitempty" doc:"Where the document breaks its specification"`
	Unresolved    []string           `json:"unresolved,omitempty" doc:"Imports and external references, which are never followed"`
}

// maxPageFields ends a page early, since a thousand trees of a large schema would take gigabytes.
const maxPageFields = 20_000

func (a *api) operations(ctx context.Context, in *struct {
	DescriptionPath
	web.Paging
	Fields bool   `query:"fields" doc:"Include each operation's trees of fields. A page of large ones ends before its limit"`
	Name   string `query:"name" example:"GET /parcels" doc:"Only the operation with this name"`
}) (page Operations, err error) {
	skip, err := in.AfterNumber()
	if err != nil {
		return page, err
	}
	c, err := a.insight().Contract(ctx, in.Digest)
	if err != nil {
		return page, err
	}
	operations := c.Operations
	if in.Name != "" {
		operations = slices.DeleteFunc(slices.Clone(operations), func(o contract.Operation) bool { return o.Name != in.Name })
	}
	page = Operations{
		Total: len(operations), Format: c.Format, Specification: c.Specification, Title: c.Title, Documentation: c.Documentation,
		Warnings: c.Warnings, Unresolved: c.Unresolved,
	}
	page.Items = []Operation{}
	for i, size := skip, 0; i < int64(len(operations)); i++ {
		if len(page.Items) == in.Limit || size > maxPageFields {
			page.Next = strconv.FormatInt(i, 10)
			break
		}
		item := operationOf(c, &operations[i], in.Fields)
		page.Items = append(page.Items, item)
		size += weigh(item.Input) + weigh(item.Output)
	}
	return page, nil
}

// weigh counts fields, and long texts as several.
func weigh(fields []contract.Field) int {
	n := len(fields)
	for _, f := range fields {
		n += len(f.Documentation)/200 + len(f.Enumeration)/10 + weigh(f.Children)
	}
	return n
}

// A ServiceItem is a service with what its history and its description say of it.
type ServiceItem struct {
	Item
	ComingBreaks []insight.ComingBreak `json:"coming_breaks,omitempty" doc:"Breaks in test environments that are not yet in production"`
	Versions     []insight.Version     `json:"versions" doc:"The latest 1000, newest first"`
	Operation    *Operation            `json:"operation,omitempty" doc:"A SOAP service's own, with the descriptions scope"`
	Warnings     []string              `json:"warnings,omitempty" doc:"What is wrong with its description, with the descriptions scope"`
}

const maxVersions = 1000

func (a *api) service(ctx context.Context, in *struct {
	One
	Fields bool `query:"fields" doc:"Include the operation's trees of fields"`
}) (service ServiceItem, err error) {
	service.Item, err = a.one(ctx, catalog.KindService, &in.One)
	if err != nil {
		return service, err
	}
	at, _ := web.OptionalTime("at", in.At) // a.one has refused a bad time
	versions, err := a.insight().Versions(ctx, service.ID)
	if err != nil {
		return service, err
	}
	service.Versions = insight.AsOf(versions, at)
	service.Versions = service.Versions[:min(len(service.Versions), maxVersions)]
	offer, err := a.insight().Offer(ctx, service.Record)
	service.Warnings = offer.Warnings
	if offer.Operation != nil {
		service.Operation = new(operationOf(offer.Contract, offer.Operation, in.Fields))
	}
	service.Deprecation.Operations = offer.Deprecated()
	if err == nil && at.IsZero() { // what is coming is known only of the present
		service.ComingBreaks, err = a.insight().ComingBreaks(ctx, service.ID, a.Previews.InTest(service.ID))
	}
	return service, err
}

func (a *api) findings(ctx context.Context, in *struct {
	ID   string `path:"id" doc:"A service's identifier, with its slashes"`
	From string `query:"from" doc:"A version's seq, or its description's SHA-256. By default the one before to"`
	To   string `query:"to" doc:"Another. By default the latest"`
}) (insight.Verdict, error) {
	id, err := web.OptionalID("id", in.ID)
	if err != nil {
		return insight.Verdict{}, err
	}
	return a.insight().Between(ctx, id, in.From, in.To)
}
