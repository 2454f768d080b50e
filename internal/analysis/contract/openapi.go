package contract

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}

// An openAPIIndex knows where the references of a document and of its imports lead.
type openAPIIndex struct {
	root *description.Node
	// next has the target of each object that is a reference. It is nil if the reference cannot be followed,
	// and broken then names what is missing: a file, or else the whole reference.
	next   map[*description.Node]*description.Node
	broken map[*description.Node]string
	// unreadRoutes has the paths whose operations are behind such a reference.
	unreadRoutes map[string]bool
	// siblings says that the keywords beside a $ref count, as they do since OpenAPI 3.1.
	swagger, siblings bool
}

func (c *Contract) readOpenAPI(document *description.Document) {
	root := document.Root
	c.openAPI = &openAPIIndex{
		root: root, next: map[*description.Node]*description.Node{}, broken: map[*description.Node]string{}, unreadRoutes: map[string]bool{},
		swagger: root.Value("openapi") == "",
	}
	c.openAPI.siblings = !c.openAPI.swagger && !strings.HasPrefix(root.Value("openapi")+".", "3.0.")
	c.Specification = "OpenAPI " + clip(root.Value("openapi"), 20)
	if c.openAPI.swagger {
		c.Specification = "Swagger " + clip(root.Value("swagger"), 20)
	}
	c.Title = clip(root.Get("info").Value("title"), maxName)
	c.Documentation = paragraphs(root.Get("info").Value("description"))
	c.readReferences(document)

	budget := maxSteps
	for path := range root.Get("paths").Children() {
		if strings.HasPrefix(path.Name, "x-") {
			continue
		}
		item := c.openAPI.resolve(path)
		if !item.IsObject() {
			c.warn("The path %q cannot be read.", path.Name)
			if item == nil {
				c.omitted = appendName(c.omitted, c.openAPI.brokenReference(path))
				c.openAPI.unreadRoutes[route(path.Name)] = true
			}
			continue
		}
		for node := range item.Children() {
			budget--
			if budget < 0 {
				c.omitted = append(c.omitted, pastTheLimit)
				return
			}
			if c.full() {
				return
			}
			if method := strings.ToLower(node.Name); slices.Contains(methods, method) {
				c.addOperation(strings.ToUpper(method), clip(path.Name, maxName), node, item)
				budget -= size(node)
			}
		}
	}
}

func size(n *description.Node) (children int) {
	for range n.Children() {
		children++
	}
	return children
}

func (c *Contract) addOperation(method, path string, node, item *description.Node) {
	name := method + " " + path
	if node.Get("responses") == nil && !strings.HasPrefix(c.Specification, "OpenAPI 3.1") {
		c.warn("The operation %q has no responses.", name)
	}
	c.Operations = append(c.Operations, Operation{
		Name: name, Method: method, Path: path, ID: clip(node.Value("operationId"), maxName),
		Title: clip(node.Value("summary"), maxProse), Documentation: paragraphs(node.Value("description")),
		Deprecated: node.Value("deprecated") == "true", node: node, pathItem: item,
	})
}

func (c *Contract) readReferences(document *description.Document) {
	keys := map[*description.Node]map[string]*description.Node{}
	read := func(at string, root *description.Node) {
		type outcome struct {
			target *description.Node
			broken string
		}
		known := map[string]outcome{}
		eachReference(root, func(holder *description.Node, reference string) {
			o, seen := known[reference]
			if !seen {
				o.target, o.broken = c.target(document, at, reference, keys)
				known[reference] = o
			}
			c.openAPI.next[holder] = o.target
			if o.target == nil {
				c.openAPI.broken[holder] = o.broken
			}
		})
	}
	read("", document.Root)
	for _, location := range slices.Sorted(maps.Keys(document.Imports)) {
		read(location, document.Imports[location].Root)
	}
}

// target follows a reference that stands in the file at a location. If it cannot, it names what is missing.
func (c *Contract) target(document *description.Document, at, reference string, keys map[*description.Node]map[string]*description.Node) (*description.Node, string) {
	location := locate(at, reference)
	file := document
	if location != "" {
		file = document.Imports[location]
	}
	if file == nil || file.Format != description.OpenAPI {
		c.unresolved(description.WithoutHost(reference), shownLocation(location))
		return nil, shownLocation(location)
	}
	_, pointer, _ := strings.Cut(reference, "#")
	target := file.Root
	if pointer != "" {
		target = follow(target, pointer, keys)
	}
	if target == nil {
		c.warn("The reference %q leads nowhere.", description.WithoutHost(reference))
	}
	return target, clip(description.WithoutHost(reference), maxName)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// follow walks a JSON pointer, indexing the collections on its way in keys.
func follow(n *description.Node, pointer string, keys map[*description.Node]map[string]*description.Node) *description.Node {
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		if keys[n] == nil {
			index := map[string]*description.Node{}
			for child := range n.Children() {
				if n.Kind == description.Array {
					index[strconv.Itoa(len(index))] = child
				} else {
					index[child.Name] = child
				}
			}
			keys[n] = index
		}
		if n = keys[n][pointerEscapes.Replace(step)]; n == nil {
			return nil
		}
	}
	return n
}

// maxHops is the most references that can lead through each other.
const maxHops = 32

// resolve follows references. It gives nil if they lead outside, nowhere or in a circle.
func (x *openAPIIndex) resolve(n *description.Node) *description.Node {
	for range maxHops {
		target, refers := x.next[n]
		if !refers {
			return n
		}
		n = target
	}
	return nil
}

// brokenReference names what keeps resolve from following a reference.
func (x *openAPIIndex) brokenReference(n *description.Node) string {
	for i := 0; i < maxHops && x.next[n] != nil; i++ {
		n = x.next[n]
	}
	return cmp.Or(x.broken[n], clip(n.Value("$ref"), maxName))
}

// jsonSchemas is the model of an OpenAPI document.
type jsonSchemas struct {
	builder
	*openAPIIndex
	scalars map[string]*shape
}

func newJSONSchemas(index *openAPIIndex) *jsonSchemas {
	return &jsonSchemas{newBuilder(), index, map[string]*shape{}}
}

// get is Node.Get, charged to the budget, since a shared object can be both large and asked often.
func (x *jsonSchemas) get(n *description.Node, key string) *description.Node {
	if !n.IsObject() || x.steps > maxSteps {
		return nil
	}
	passed := 0
	for member := range n.Children() {
		if member.Name == key {
			return member
		}
		if passed++; passed%64 == 0 {
			x.steps++
		}
	}
	return nil
}

func (x *jsonSchemas) text(n *description.Node, key string) string {
	if member := x.get(n, key); member != nil && member.Kind != description.Null {
		return member.Text
	}
	return ""
}

func (x *jsonSchemas) documentation(p *particle) string {
	for _, n := range []*description.Node{p.declaration, x.resolve(p.declaration), x.shapeOf(p).node} {
		if text := cmp.Or(x.text(n, "description"), x.text(n, "title")); text != "" {
			return clip(text, maxProse)
		}
	}
	return ""
}

func (x *jsonSchemas) messages(operation *Operation) (input, output *shape) {
	input, output = newShape("", nil), newShape("", nil)
	// An operation's parameter overrides its path's.
	seen := map[[2]string]bool{}
	for _, owner := range []*description.Node{operation.node, operation.pathItem} {
		for listed := range x.get(owner, "parameters").Children() {
			if !x.step(input) {
				break
			}
			p := x.parameter(listed)
			if key := [2]string{p.space, p.name}; !seen[key] {
				seen[key] = true
				input.add(nil, p)
			}
		}
	}
	if listed := x.get(operation.node, "requestBody"); listed != nil {
		p := x.payload(body, "body", listed)
		if x.text(x.resolve(listed), "required") != "true" {
			p.min = 0
		}
		input.add(nil, p)
	}
	for listed := range x.get(operation.node, "responses").Children() {
		if x.step(output) && !strings.HasPrefix(listed.Name, "x-") {
			output.add(nil, x.payload(response, listed.Name, listed)).min = 0
		}
	}
	return input, output
}

func (x *jsonSchemas) parameter(listed *description.Node) *particle {
	n := x.resolve(listed)
	p := x.payload(parameter, x.text(n, "name"), listed)
	if n == nil {
		p.name = p.shape.name
	}
	if p.space = x.text(n, "in"); p.space == "body" {
		p.kind = body
	}
	if p.space != "path" && x.text(n, "required") != "true" {
		p.min = 0
	}
	return p
}

// payload reads a parameter, a request body or a response. Of several media types it takes JSON.
func (x *jsonSchemas) payload(k kind, name string, listed *description.Node) *particle {
	n := x.resolve(listed)
	schema, mediaType := x.get(n, "schema"), ""
	for media := range x.get(n, "content").Children() {
		if x.steps++; schema == nil || !strings.Contains(mediaType, "json") && strings.Contains(media.Name, "json") {
			schema, mediaType = x.get(media, "schema"), media.Name
		}
	}
	if n == nil {
		schema = listed
	} else if schema == nil && k == parameter {
		schema = n // Swagger 2.0 writes the type in the parameter
	}
	p := x.property(name, schema)
	p.kind, p.min, p.space = k, 1, mediaType
	if x.shapeOf(p); x.text(n, "description") != "" {
		p.declaration = n
	}
	return p
}
