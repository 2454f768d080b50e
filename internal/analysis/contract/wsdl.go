package contract

import (
	"cmp"
	"slices"
	"strings"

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
	imports   bool // another WSDL
	messages  map[string]*description.Node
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
	namespace                              string
	qualifiedElements, qualifiedAttributes bool
}

// An offer is one version of an operation. Either of its halves can be missing.
type offer struct {
	name, version   string
	abstract, bound *description.Node // in the portType and in the binding
	protocol        *description.Node // the binding's soap:binding
}

func (c *Contract) readWSDL(root *description.Node) {
	w := &wsdlIndex{
		namespace: root.Attr("targetNamespace"),
		messages:  map[string]*description.Node{}, offers: map[string][]*offer{}, globals: map[globalName]global{},
		derived: map[description.QName][]global{}, substitutes: map[description.QName][]global{},
	}
	c.wsdl, c.Specification = w, "WSDL 1.1"
	c.readTitle(root)
	c.readSchemas(root)
	for imported := range root.Elements(wsdlSpace, "import") {
		c.unresolved(importName(imported, "location"))
		w.imports = true
	}
	for message := range root.Elements(wsdlSpace, "message") {
		w.messages[message.Attr("name")] = message
		for part := range message.Elements(wsdlSpace, "part") {
			c.checkReference("element", part.Attribute("", "element"))
			c.checkReference("type", part.Attribute("", "type"))
		}
	}
	c.readOperations(root)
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

func importName(imported *description.Node, attribute string) string {
	namespace, location := imported.Attr("namespace"), description.WithoutHost(imported.Attr(attribute))
	if namespace == "" || location == "" {
		return namespace + location
	}
	return namespace + " (" + location + ")"
}

func (c *Contract) readSchemas(root *description.Node) {
	var imports []*description.Node
	inline := map[string]bool{}
	for types := range root.Elements(wsdlSpace, "types") {
		for node := range types.Elements(schemaSpace, "schema") {
			s := &schema{node.Attr("targetNamespace"), node.Attr("elementFormDefault") == "qualified", node.Attr("attributeFormDefault") == "qualified"}
			inline[s.namespace] = true
			for child := range node.Children() {
				switch {
				case child.Space() != schemaSpace || child.Name == "annotation":
				case child.Name == "import" || child.Name == "include" || child.Name == "redefine":
					imports = append(imports, child)
				default:
					c.define(global{child, s})
				}
			}
		}
	}
	for _, imported := range imports {
		if imported.Attr("schemaLocation") != "" || !inline[imported.Attr("namespace")] {
			c.unresolved(importName(imported, "schemaLocation"))
		}
	}
	// With an import about, a name that is missing here may well be defined there.
	for _, imported := range imports {
		if imported.Attr("schemaLocation") != "" {
			delete(inline, cmp.Or(imported.Attr("namespace"), c.wsdl.namespace))
		}
	}
	for types := range root.Elements(wsdlSpace, "types") {
		c.checkReferences(types, inline)
	}
}

func (c *Contract) define(g global) {
	w, name := c.wsdl, globalName{g.node.Name, description.QName{Space: g.schema.namespace, Local: g.node.Attr("name")}}
	if strings.HasSuffix(name.kind, "Type") {
		name.kind = "type"
	}
	if _, taken := w.globals[name]; taken {
		c.warn("The %s %q is defined more than once; the first is used.", name.kind, name.Local)
		return
	}
	w.globals[name] = g
	if head := g.node.Attribute("", "substitutionGroup"); head != nil {
		w.substitutes[head.QName()] = append(w.substitutes[head.QName()], g)
	}
	if name.kind == "type" {
		if base := derivation(g.node.Element(schemaSpace, "complexContent")).Attribute("", "base"); base != nil {
			w.derived[base.QName()] = append(w.derived[base.QName()], g)
		}
	}
}

// derivation gives the extension or the restriction inside a node.
func derivation(n *description.Node) *description.Node {
	return cmp.Or(n.Element(schemaSpace, "extension"), n.Element(schemaSpace, "restriction"))
}

// find also tries no namespace, for a schema that takes the namespace of whichever includes it.
func (w *wsdlIndex) find(kind string, name description.QName) (global, bool) {
	g, found := w.globals[globalName{kind, name}]
	if !found {
		g, found = w.globals[globalName{kind, description.QName{Local: name.Local}}]
	}
	return g, found
}

// checkReferences warns of names that the document's own schemas should define and do not.
func (c *Contract) checkReferences(n *description.Node, complete map[string]bool) {
	for child := range n.Children() {
		switch {
		case child.Kind == description.Element && child.Name != "annotation":
			c.checkReferences(child, complete)
		case child.Kind != description.Attribute:
		case child.Name == "type" || child.Name == "base" || child.Name == "ref":
			name, kind := child.QName(), "type"
			if child.Name == "ref" {
				kind = n.Name
			}
			if name.Space != schemaSpace && (complete[name.Space] || name.Space == "") {
				if _, found := c.wsdl.find(kind, name); !found {
					c.warn("The %s %q is used but not defined.", kind, name.Local)
				}
			}
		}
	}
}

// checkReference warns of a message part that names nothing, unless an import could hold it.
func (c *Contract) checkReference(kind string, reference *description.Node) {
	name := reference.QName()
	if reference == nil || isBuiltin(name) || isXRoad(name.Space) {
		return
	}
	if _, found := c.wsdl.find(kind, name); !found {
		c.warn("A message uses the %s %q, which is not in this document.", kind, name.Local)
	}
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

func (c *Contract) readOperations(root *description.Node) {
	w := c.wsdl
	abstracts, first := map[portOperation][]*description.Node{}, map[string]*description.Node{}
	var names []string
	for portType := range root.Elements(wsdlSpace, "portType") {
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
	for binding := range root.Elements(wsdlSpace, "binding") {
		protocol, portType, repeats := soapChild(binding, "binding"), binding.Attr("type"), map[string]int{}
		for bound := range binding.Elements(wsdlSpace, "operation") {
			name := bound.Attr("name")
			abstract := cmp.Or(overload(abstracts[portOperation{portType, name}], bound, repeats[name]), first[name])
			if repeats[name]++; abstract == nil {
				c.warn("The binding has an operation %q that no port type in this document has.", name)
			}
			for _, version := range description.Versions(bound) {
				w.addOffer(&offer{name, version, abstract, bound, protocol})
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
		if name := child.Attr("message"); name != "" && c.wsdl.messages[name] == nil {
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
