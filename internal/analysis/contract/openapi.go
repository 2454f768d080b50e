package contract

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}

// An openAPIIndex knows where each of a document's references leads. One that leads outside
// the document, or nowhere, has a nil target.
type openAPIIndex struct {
	root    *description.Node
	targets map[string]*description.Node
	// next has the target of each object that is a reference.
	next map[*description.Node]*description.Node
}

func (c *Contract) readOpenAPI(root *description.Node) {
	c.openAPI = &openAPIIndex{root, map[string]*description.Node{}, map[*description.Node]*description.Node{}}
	c.Specification = "OpenAPI " + clip(root.Value("openapi"), 20)
	if root.Value("openapi") == "" {
		c.Specification = "Swagger " + clip(root.Value("swagger"), 20)
	}
	c.Title = clip(root.Get("info").Value("title"), maxName)
	c.Documentation = paragraphs(root.Get("info").Value("description"))
	c.readReferences(root, map[*description.Node]map[string]*description.Node{})

	budget := maxSteps
	for path := range root.Get("paths").Children() {
		if strings.HasPrefix(path.Name, "x-") {
			continue
		}
		item := c.openAPI.resolve(path)
		if !item.IsObject() {
			c.warn("The path %q cannot be read.", path.Name)
			continue
		}
		for node := range item.Children() {
			if budget--; budget < 0 || c.full() {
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

func (c *Contract) readReferences(n *description.Node, keys map[*description.Node]map[string]*description.Node) {
	for child := range n.Children() {
		if child.Name != "$ref" || child.Kind != description.String {
			if child.Name != "example" || n.Name == "properties" {
				c.readReferences(child, keys)
			}
			continue
		}
		target, known := c.openAPI.targets[child.Text]
		if !known {
			if pointer, local := strings.CutPrefix(child.Text, "#"); !local {
				c.unresolved(description.WithoutHost(child.Text))
			} else if target = follow(c.openAPI.root, pointer, keys); target == nil {
				c.warn("The reference %q leads nowhere.", child.Text)
			}
			c.openAPI.targets[child.Text] = target
		}
		c.openAPI.next[n] = target
	}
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

// resolve follows references. It gives nil if they lead outside, nowhere or in a circle.
func (x *openAPIIndex) resolve(n *description.Node) *description.Node {
	for range 32 {
		target, refers := x.next[n]
		if !refers {
			return n
		}
		n = target
	}
	return nil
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
