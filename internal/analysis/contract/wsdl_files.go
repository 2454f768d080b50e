package contract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A fileReader indexes a WSDL's schemas, and the files that it imports.
type fileReader struct {
	*Contract
	files map[string]*description.Document
	// seen holds each schema or WSDL that has been read, with the namespace that it was read into.
	seen map[placedFile]bool
	// unlocated has the imports that name only a namespace.
	unlocated []*description.Node
	redefined []globalName
}

type placedFile struct {
	root      *description.Node
	namespace string
}

func (c *Contract) readFiles(document *description.Document) {
	r := fileReader{Contract: c, files: document.Imports, seen: map[placedFile]bool{}}
	r.readFile(document.Root, "", "")
	// A redefinition is not read, so its name must count as undefined rather than keep its first meaning.
	for _, name := range r.redefined {
		delete(c.wsdl.globals, name)
	}
	// complete holds the namespaces of which nothing is missing.
	complete := map[string]bool{}
	for _, s := range c.wsdl.schemas {
		complete[s.namespace] = true
	}
	for _, imported := range r.unlocated {
		if namespace := imported.Attr("namespace"); !complete[namespace] && namespace != "" {
			c.unresolved(namespace, namespace)
			c.wsdl.unread[namespace] = cmp.Or(c.wsdl.unread[namespace], clip(namespace, maxName))
		}
	}
	for namespace := range c.wsdl.unread {
		delete(complete, namespace)
	}
	for _, s := range c.wsdl.schemas {
		c.checkReferences(s.node, complete)
	}
}

// readFile reads a WSDL or a schema that was found at a location. A schema without a namespace takes that of its includer.
func (r *fileReader) readFile(root *description.Node, at, includer string) {
	namespace := cmp.Or(root.Attr("targetNamespace"), includer)
	if r.seen[placedFile{root, namespace}] || len(r.wsdl.schemas) >= maxOperations {
		return
	}
	r.seen[placedFile{root, namespace}] = true
	if root.Is(schemaSpace, "schema") {
		r.readSchema(root, at, namespace)
		return
	}
	r.wsdl.definitions = append(r.wsdl.definitions, root)
	for types := range root.Elements(wsdlSpace, "types") {
		for node := range types.Elements(schemaSpace, "schema") {
			r.readFile(node, at, "")
		}
		for imported := range types.Elements(schemaSpace, "import") { // against the rules, but tools take it
			r.readImport(imported, at, namespace)
		}
	}
	for imported := range root.Elements(wsdlSpace, "import") {
		r.readImport(imported, at, namespace)
	}
}

func (r *fileReader) readSchema(node *description.Node, at, namespace string) {
	s := &schema{node, namespace, node.Attr("elementFormDefault") == "qualified", node.Attr("attributeFormDefault") == "qualified"}
	r.wsdl.schemas = append(r.wsdl.schemas, s)
	var imports []*description.Node
	for child := range node.Children() {
		if isImport(child) {
			imports = append(imports, child)
		} else if child.Space() == schemaSpace && child.Name != "annotation" {
			r.define(global{child, s})
		}
	}
	for _, imported := range imports {
		r.readImport(imported, at, namespace)
		for child := range imported.Children() {
			if child.Attr("name") != "" {
				r.redefined = append(r.redefined, global{child, s}.name())
			}
		}
	}
}

// readImport reads the file that an import, an include or a redefine names. Home is the namespace of the file that holds it.
func (r *fileReader) readImport(imported *description.Node, at, home string) {
	location := locate(at, importLocation(imported))
	namespace, includer := imported.Attr("namespace"), ""
	if imported.Name != "import" {
		namespace, includer = home, home
	}
	switch file := r.files[location]; {
	case isKnownImport(imported):
	case location == at:
		r.unlocated = append(r.unlocated, imported)
	case file != nil && file.Format == description.WSDL:
		r.readFile(file.Root, location, includer)
	default:
		shown := shownLocation(location)
		r.wsdl.unread[namespace] = cmp.Or(r.wsdl.unread[namespace], shown)
		if imported.Space() == wsdlSpace {
			r.omitted = appendName(r.omitted, shown)
		}
		if imported.Attr("namespace") == "" {
			r.unresolved(shown, shown)
		} else {
			r.unresolved(namespace+" ("+shown+")", shown)
		}
	}
}

func (g global) name() globalName {
	kind := g.node.Name
	if strings.HasSuffix(kind, "Type") {
		kind = "type"
	}
	return globalName{kind, description.QName{Space: g.schema.namespace, Local: g.node.Attr("name")}}
}

// own gives a name that the schema uses. In a schema that takes its includer's namespace, so do its names without one.
func (s *schema) own(name description.QName) description.QName {
	if name.Space == "" && s.node.Attr("targetNamespace") == "" {
		name.Space = s.namespace
	}
	return name
}

func (c *Contract) define(g global) {
	w, name := c.wsdl, g.name()
	if _, taken := w.globals[name]; taken {
		c.warn("The %s %q is defined more than once; the first is used.", name.kind, name.Local)
		return
	}
	w.globals[name] = g
	bare := globalName{name.kind, description.QName{Local: name.Local}}
	if _, taken := w.globals[bare]; !taken && g.schema.own(bare.QName) == name.QName {
		w.globals[bare] = g
	}
	if head := g.node.Attribute("", "substitutionGroup"); head != nil {
		key := g.schema.own(head.QName())
		w.substitutes[key] = append(w.substitutes[key], g)
	}
	if base := derivation(g.node.Element(schemaSpace, "complexContent")).Attribute("", "base"); base != nil {
		key := g.schema.own(base.QName())
		w.derived[key] = append(w.derived[key], g)
	}
}

// find also tries no namespace, for a schema in a WSDL that forgets to state its own.
func (w *wsdlIndex) find(kind string, name description.QName) (global, bool) {
	g, found := w.globals[globalName{kind, name}]
	if !found && w.unread[name.Space] == "" {
		g = w.globals[globalName{kind, description.QName{Local: name.Local}}]
		found = g.node != nil && g.schema.namespace == ""
	}
	return g, found
}

// checkReferences warns of names that the schemas which were read should define and do not.
func (c *Contract) checkReferences(n *description.Node, complete map[string]bool) {
	for child := range n.Children() {
		if child.Kind == description.Element && child.Name != "annotation" {
			c.checkReferences(child, complete)
		}
		if child.Kind != description.Attribute || !slices.Contains([]string{"type", "base", "ref"}, child.Name) {
			continue
		}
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

// checkReference warns of a message part that names nothing.
func (c *Contract) checkReference(kind string, reference *description.Node) {
	name := reference.QName()
	if reference == nil || isStandard(name.Space) {
		return
	}
	if _, found := c.wsdl.find(kind, name); !found {
		c.warn("A message uses the %s %q, which is not in this document.", kind, name.Local)
	}
}
