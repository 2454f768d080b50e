package contract

import (
	"cmp"
	"slices"
	"strings"
)

// A Field is a part of a request or a response.
type Field struct {
	// Name is "*" for a wildcard, and the status for an OpenAPI response.
	Name string `json:"name"`
	// In is set unless the field is an ordinary element or property: attribute, header,
	// attachment, fault, path, query, cookie, formData, body or response.
	In        string `json:"in,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	// Type is the built-in type of a value, or the name of a structure if it has one.
	Type      string `json:"type,omitempty"`
	Required  bool   `json:"required"`
	MinOccurs int    `json:"min_occurs"`
	// MaxOccurs is Unbounded (-1) where there is no limit. A JSON array is its item, repeated.
	MaxOccurs int  `json:"max_occurs"`
	Nillable  bool `json:"nillable,omitempty"`
	// Choice says that the field is one of several alternatives.
	Choice        bool     `json:"choice,omitempty"`
	Documentation string   `json:"documentation,omitempty"`
	Enumeration   []string `json:"enumeration,omitempty"`
	// Constraints are XML Schema's other facets, such as "maxLength 11".
	Constraints []string `json:"constraints,omitempty"`
	Children    []Field  `json:"children,omitempty"`
	// Recursive says that the field has the type of one above it, and is not expanded again.
	Recursive bool `json:"recursive,omitempty"`
	// Unresolved says that its type, or a part of that, is not in the document.
	Unresolved bool `json:"unresolved,omitempty"`
	// Truncated says that children or values were left out to keep the tree small.
	Truncated bool `json:"truncated,omitempty"`

	member *particle
}

// Messages is what an operation takes and returns.
type Messages struct {
	Input  []Field `json:"input"`
	Output []Field `json:"output"`
}

// The limits of one message's tree.
const (
	maxFields      = 2000
	maxFieldDepth  = 30
	maxFieldText   = 2 << 20
	maxEnumeration = 200
)

// Messages expands one of the contract's operations.
func (c *Contract) Messages(operation *Operation) Messages {
	m := c.model()
	input, output := m.messages(operation)
	return Messages{expand(m, input), expand(m, output)}
}

// A branch is a field whose children are still to be written.
type branch struct {
	field *Field
	shape *shape
	above *branch
	depth int
}

// expand goes level by level, so that what is cut from a large tree is its deepest part.
func expand(m model, message *shape) []Field {
	root := Field{Children: []Field{}}
	fields, text := 0, 0
	for queue := []*branch{{field: &root, shape: message}}; len(queue) > 0; queue = queue[1:] {
		b := queue[0]
		members := b.shape.members[:min(len(b.shape.members), maxFields-fields)]
		if b.depth >= maxFieldDepth || text > maxFieldText {
			members = nil
		}
		b.field.Truncated = b.field.Truncated || len(members) < len(b.shape.members)
		b.field.Children = slices.Grow(b.field.Children, len(members))
		fields += len(members)
		for _, member := range members {
			s := m.shapeOf(member)
			b.field.Children = append(b.field.Children, newField(m, member, s, text > maxFieldText))
			field := &b.field.Children[len(b.field.Children)-1]
			text += len(field.Documentation) + len(strings.Join(field.Enumeration, "")) + len(strings.Join(field.Constraints, ""))
			for above := b; above != nil && !field.Recursive; above = above.above {
				field.Recursive = above.shape == s
			}
			if len(s.members) > 0 && !field.Recursive {
				queue = append(queue, &branch{field, s, b, b.depth + 1})
			}
		}
	}
	return root.Children
}

var places = map[kind]string{
	attribute: "attribute", anyAttribute: "attribute", header: "header", attachment: "attachment",
	fault: "fault", body: "body", response: "response",
}

func newField(m model, p *particle, s *shape, brief bool) Field {
	least, most := p.occurs()
	if most == many {
		most = Unbounded
	}
	f := Field{
		Name: clip(p.name, maxName), In: places[p.kind], Type: s.name, member: p,
		Required: least > 0, MinOccurs: int(least), MaxOccurs: int(most), Nillable: p.nillable,
		Unresolved: s.unresolved != "", Truncated: s.truncated || brief,
	}
	switch space := clip(p.space, maxName); {
	case p.kind == parameter:
		f.In = space
	case p.kind != body && p.kind != response:
		f.Namespace = space
	case space != "body":
		f.MediaType = space
	}
	for group := p.parent; group != nil; group = group.parent {
		f.Choice = f.Choice || group.branches()
	}
	if v := s.value; v != nil && p.kind != attachment && s.unresolved == "" {
		f.Type = cmp.Or(v.builtin, s.name)
	}
	if f.Type = clip(f.Type, maxName); p.kind == header && isXRoad(p.space) {
		f.Type = ""
	}
	if !brief {
		f.Documentation = m.documentation(p)
		f.describeValue(s.value)
	}
	return f
}

func (f *Field) describeValue(v *value) {
	if v == nil {
		return
	}
	f.Truncated = f.Truncated || len(v.enumeration) > maxEnumeration
	for _, allowed := range v.enumeration[:min(len(v.enumeration), maxEnumeration)] {
		f.Enumeration = append(f.Enumeration, clip(allowed, maxName))
	}
	for name, text := range v.facets {
		f.Constraints = append(f.Constraints, name+" "+clip(text, maxName))
	}
	for _, pattern := range v.patterns {
		f.Constraints = append(f.Constraints, "pattern "+clip(pattern, maxName))
	}
	slices.Sort(f.Constraints)
}
