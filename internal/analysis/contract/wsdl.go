package contract

import (
	"cmp"
	"slices"

	"github.com/xrcat/xrcat/internal/model/description"
)

const (
	wsdlSpace   = description.NamespaceWSDL
	schemaSpace = description.NamespaceSchema
	maxVersions = 100 // of one operation
)

// A wsdlIndex finds a WSDL's definitions by name.
type wsdlIndex struct {
	namespace string
	// definitions has the root of the description, and those of the WSDLs that it imports.
	definitions []*description.Node
	schemas     []*schema
	// unread has, for a namespace, the location of an import that was not read.
	unread map[string]string
	// messages also has each message without its namespace, since documents often get that wrong.
	messages map[description.QName]*description.Node
	// offers holds each operation's versions.
	offers  map[string][]*offer
	globals map[globalName]global
	// derived lists the types that extend a type, and substitutes the elements that can stand for one.
	derived, substitutes map[description.QName][]global
}

type globalName struct {
	kind string // element, attribute, group, attributeGroup or type
	description.QName
}

// A global is a top-level definition of a schema.
type global struct {
	node   *description.Node
	schema *schema
}

type schema struct {
	node                                   *description.Node
	namespace                              string
	qualifiedElements, qualifiedAttributes bool
}

// An offer is one version of an operation. Either of its halves can be missing.
type offer struct {
	name, version   string
	abstract, bound *description.Node // in the portType and in the binding
	protocol        *description.Node // the binding's soap:binding
	// overloads are the other operations of the same name and version in the same binding.
	overloads []*offer
}

func (c *Contract) readWSDL(document *description.Document) {
	w := &wsdlIndex{
		namespace: document.Root.Attr("targetNamespace"), unread: map[string]string{},
		messages: map[description.QName]*description.Node{}, offers: map[string][]*offer{}, globals: map[globalName]global{},
		derived: map[description.QName][]global{}, substitutes: map[description.QName][]global{},
	}
	c.wsdl = w
	c.Specification = "WSDL 1.1"
	c.readTitle(document.Root)
	c.readFiles(document)
	for _, root := range w.definitions {
		for message := range root.Elements(wsdlSpace, "message") {
			w.messages[description.QName{Space: root.Attr("targetNamespace"), Local: message.Attr("name")}] = message
			w.messages[description.QName{Local: message.Attr("name")}] = message
			for part := range message.Elements(wsdlSpace, "part") {
				c.checkReference("element", part.Attribute("", "element"))
				c.checkReference("type", part.Attribute("", "type"))
			}
		}
	}
	c.readOperations()
}

// each lists the messages, port types or bindings of the description and of the WSDLs that it imports.
func (w *wsdlIndex) each(name string) (nodes []*description.Node) {
	for _, root := range w.definitions {
		nodes = slices.AppendSeq(nodes, root.Elements(wsdlSpace, name))
	}
	return nodes
}

// message gives the message that an input, an output, a fault or a header names, or nil.
func (w *wsdlIndex) message(user *description.Node) *description.Node {
	name := user.Attribute("", "message").QName()
	return cmp.Or(w.messages[name], w.messages[description.QName{Local: name.Local}])
}

func (c *Contract) readTitle(root *description.Node) {
	var about, titled notes
	about.read(root.Element(wsdlSpace, "documentation"))
	service := root.Element(wsdlSpace, "service")
	titled.read(service.Element(wsdlSpace, "port"))
	titled.read(service)
	c.Title = clip(cmp.Or(titled.title(), about.title(), service.Attr("name"), root.Attr("name")), maxName)
	c.Documentation = description.Prose(cmp.Or(about.documentation(), titled.documentation()))
}

// derivation gives the extension or the restriction inside a node.
func derivation(n *description.Node) *description.Node {
	return cmp.Or(n.Element(schemaSpace, "extension"), n.Element(schemaSpace, "restriction"))
}

// isXRoad reports a namespace of X-Road's own headers, of any generation.
func isXRoad(namespace string) bool {
	switch namespace {
	case "http://x-road.eu/xsd/xroad.xsd", "http://x-road.eu/xsd/x-road.xsd", "http://x-road.ee/xsd/x-road.xsd",
		"http://x-rd.net/xsd/xroad.xsd", "http://x-tee.riik.ee/xsd/xtee.xsd", "http://x-road.eu/xsd/representation.xsd":
		return true
	}
	return false
}

type portOperation struct{ portType, name string }

func (c *Contract) readOperations() {
	w := c.wsdl
	abstracts, first := map[portOperation][]*description.Node{}, map[string]*description.Node{}
	var names []string
	for _, portType := range w.each("portType") {
		for node := range portType.Elements(wsdlSpace, "operation") {
			key := portOperation{portType.Attr("name"), node.Attr("name")}
			if key.name == "" {
				c.warn("An operation has no name.")
				continue
			}
			if first[key.name] == nil {
				first[key.name], names = node, append(names, key.name)
			}
			if len(abstracts[key]) < maxVersions {
				abstracts[key] = append(abstracts[key], node)
			}
			c.checkMessages(node)
		}
	}
	for _, binding := range w.each("binding") {
		protocol, portType, repeats := soapChild(binding, "binding"), binding.Attr("type"), map[string]int{}
		for bound := range binding.Elements(wsdlSpace, "operation") {
			name := bound.Attr("name")
			abstract := cmp.Or(overload(abstracts[portOperation{portType, name}], bound, repeats[name]), first[name])
			if repeats[name]++; abstract == nil {
				c.warn("The binding has an operation %q that no port type in this document has.", name)
			}
			for _, version := range description.Versions(bound) {
				w.addOffer(&offer{name: name, version: version, abstract: abstract, bound: bound, protocol: protocol})
			}
		}
	}
	for _, name := range names {
		if c.full() {
			break
		}
		if w.offers[name] == nil {
			c.warn("The operation %q is in no binding.", name)
			w.addOffer(&offer{name: name, abstract: first[name]})
		}
		c.Operations = append(c.Operations, w.operation(w.offers[name][0]))
	}
}

func (c *Contract) checkMessages(operation *description.Node) {
	for child := range operation.Children() {
		if name := child.Attr("message"); name != "" && c.wsdl.message(child) == nil {
			c.warn("The operation %q uses the message %q, which is not in this document.", operation.Attr("name"), name)
		}
	}
}

// overload picks among operations of one name: by the name of the input, or else by position.
func overload(candidates []*description.Node, bound *description.Node, position int) *description.Node {
	if len(candidates) == 0 {
		return nil
	}
	if name := bound.Element(wsdlSpace, "input").Attr("name"); name != "" && len(candidates) > 1 {
		for _, candidate := range candidates {
			if candidate.Element(wsdlSpace, "input").Attr("name") == name {
				return candidate
			}
		}
	}
	return candidates[min(position, len(candidates)-1)]
}

// addOffer keeps one binding of each version: SOAP 1.1 if there is one, since X-Road carries no other.
func (w *wsdlIndex) addOffer(o *offer) {
	offers := w.offers[o.name]
	i := slices.IndexFunc(offers, func(known *offer) bool { return known.version == o.version })
	if i < 0 && len(offers) < maxVersions {
		w.offers[o.name] = append(offers, o)
	} else if i >= 0 && o.rank() > offers[i].rank() {
		offers[i] = o
	} else if i >= 0 && o.protocol == offers[i].protocol && o.abstract != offers[i].abstract && len(offers[i].overloads) < maxVersions {
		offers[i].overloads = append(offers[i].overloads, o)
	}
}

func (o *offer) rank() int {
	return slices.Index([]string{description.NamespaceSOAP12, description.NamespaceSOAP}, o.protocol.Space())
}

func soapChild(n *description.Node, name string) *description.Node {
	return cmp.Or(n.Element(description.NamespaceSOAP, name), n.Element(description.NamespaceSOAP12, name))
}

func (o *offer) style() string {
	return cmp.Or(soapChild(o.bound, "operation").Attr("style"), o.protocol.Attr("style"), "document")
}

func (w *wsdlIndex) operation(o *offer) Operation {
	var about notes
	about.read(cmp.Or(o.abstract.Element(wsdlSpace, "documentation"), o.bound.Element(wsdlSpace, "documentation")))
	operation := Operation{
		Name: clip(o.name, maxName), Version: clip(o.version, maxName), offer: o,
		Title: about.title(), Titles: about.titles, Notes: about.notes, Documentation: about.documentation(),
	}
	if o.protocol != nil {
		operation.Style = clip(o.style()+"/"+readBinding(o.bound.Element(wsdlSpace, "input")).use(), maxName)
	}
	if offers := w.offers[o.name]; len(offers) > 1 {
		for _, other := range offers {
			operation.Versions = append(operation.Versions, clip(other.version, maxName))
		}
	}
	return operation
}
