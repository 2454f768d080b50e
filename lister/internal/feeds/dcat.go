package feeds

import (
	"context"
	"encoding/json"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

const dcatPath = "/v1/dcat.jsonld"

// dcatContext is inline, so that a reader needs no network.
const dcatContext = `{
	"dcat": "http://www.w3.org/ns/dcat#", "dct": "http://purl.org/dc/terms/", "foaf": "http://xmlns.com/foaf/0.1/",
	"rdfs": "http://www.w3.org/2000/01/rdf-schema#", "xsd": "http://www.w3.org/2001/XMLSchema#",
	"dct:issued": {"@type": "xsd:dateTime"}, "dct:modified": {"@type": "xsd:dateTime"}
}`

// A node is a link. It has a type, since DCAT-AP's shapes check the class of what is linked to.
type node struct {
	ID   string `json:"@id"`
	Type string `json:"@type"`
}

type agent struct {
	node
	Name       string `json:"foaf:name"`
	Identifier string `json:"dct:identifier,omitempty"`
}

type dcatCatalog struct {
	Context json.RawMessage `json:"@context"`
	node
	Title       string        `json:"dct:title"`
	Description string        `json:"dct:description"`
	Publisher   agent         `json:"dct:publisher"`
	Homepage    node          `json:"foaf:homepage"`
	Services    []dataService `json:"dcat:service,omitempty"`
}

type dataService struct {
	node
	Identifier  catalog.ID `json:"dct:identifier"`
	Title       string     `json:"dct:title"`
	Description string     `json:"dct:description,omitempty"`
	Publisher   agent      `json:"dct:publisher"`
	Endpoint    node       `json:"dcat:endpointURL"`
	Document    node       `json:"dcat:endpointDescription,omitzero"`
	Page        node       `json:"foaf:page"`
	Keywords    []string   `json:"dcat:keyword"`
	Issued      time.Time  `json:"dct:issued"`
	Modified    time.Time  `json:"dct:modified"`
}

func (f *feeds) dcat(ctx context.Context, in *listingInput) ([]byte, error) {
	l, err := f.list(ctx, in, catalog.KindMember)
	if err != nil {
		return nil, err
	}
	// A fragment tells a thing from the page that is about it.
	c := dcatCatalog{
		Context: json.RawMessage(dcatContext), node: node{l.at(dcatPath, l.query), "dcat:Catalog"}, Title: f.options.Title,
		Description: "Services offered over X-Road, as their providers list them. " +
			"Call one through your own Security Server, in place of " + f.options.EndpointBase + ".",
		Publisher: agent{node: node{l.at("/#publisher", nil), "foaf:Agent"}, Name: f.options.Publisher},
		Homepage:  node{l.at("/", nil), "foaf:Document"},
	}
	for _, service := range l.services {
		member := l.provider(service.ID.Member().ID())
		page := l.page(service.ID)
		s := dataService{
			node: node{page + "#service", "dcat:DataService"}, Identifier: service.ID, Title: title(service.Record),
			Description: service.Annotations.Notes,
			Publisher:   agent{node{l.page(member.ID) + "#member", "foaf:Agent"}, title(member), string(member.ID)},
			Endpoint:    node{service.endpoint, "rdfs:Resource"}, Page: node{page, "foaf:Document"},
			Keywords: append([]string{"X-Road", protocol(service.Record)}, service.Annotations.Tags...),
			Issued:   service.Created, Modified: service.Changed,
		}
		if service.Annotations.Changed.After(s.Modified) {
			s.Modified = service.Annotations.Changed
		}
		if service.document != "" {
			s.Document = node{service.document, "rdfs:Resource"}
		}
		c.Services = append(c.Services, s)
	}
	return json.Marshal(c)
}

func protocol(service catalog.Record) string {
	if service.Type == catalog.SOAP {
		return "SOAP"
	}
	return "REST"
}
