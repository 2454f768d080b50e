package contract

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A messageBinding says where the parts of a message travel.
type messageBinding struct {
	body    *description.Node
	headers []*description.Node
	// attachments holds the media types that each attached part may have.
	attachments map[string][]string
}

func readBinding(direction *description.Node) *messageBinding {
	b := &messageBinding{}
	b.read(direction)
	return b
}

func (b *messageBinding) read(n *description.Node) {
	for child := range n.Children() {
		switch space := child.Space(); {
		case child.Kind != description.Element:
		case space == description.NamespaceMIME && child.Name == "content":
			if b.attachments == nil {
				b.attachments = map[string][]string{}
			}
			b.attachments[child.Attr("part")] = append(b.attachments[child.Attr("part")], cmp.Or(child.Attr("type"), "*/*"))
		case space == description.NamespaceMIME:
			b.read(child)
		case space != description.NamespaceSOAP && space != description.NamespaceSOAP12:
		case child.Name == "body":
			b.body = child
		case child.Name == "header":
			b.headers = append(b.headers, child)
		}
	}
}

func (b *messageBinding) use() string { return cmp.Or(b.body.Attr("use"), "literal") }

func (x *schemas) messages(operation *Operation) (input, output *shape) {
	o := operation.offer
	if o == nil {
		return newShape("", nil), newShape("", nil)
	}
	input, output = x.message(o, "input", o.name), x.message(o, "output", o.name+"Response")
	for node := range o.abstract.Elements(wsdlSpace, "fault") {
		for part := range x.parts(output, node) {
			output.add(nil, x.part(part, fault)).min = 0
		}
	}
	return input, output
}

// parts yields the parts of the message that a node names, for as long as s has room.
func (x *schemas) parts(s *shape, user *description.Node) iter.Seq[*description.Node] {
	return func(yield func(*description.Node) bool) {
		message := x.wsdl.message(user)
		if name := user.Attribute("", "message"); name != nil && message == nil {
			s.lacks(name.QName())
		}
		for child := range message.Children() {
			if !x.step(s) || child.Is(wsdlSpace, "part") && !yield(child) {
				return
			}
		}
	}
}

// message gives an input or an output as it travels: its body, then attachments and headers.
func (x *schemas) message(o *offer, direction, wrapperName string) *shape {
	s := newShape("", nil)
	if o.abstract == nil {
		s.lacks(description.QName{Local: o.name})
	}
	user := o.abstract.Element(wsdlSpace, direction)
	name := user.Attr("message")
	binding := readBinding(o.bound.Element(wsdlSpace, direction))
	inHeader := map[string]bool{}
	for _, h := range binding.headers {
		inHeader[h.Attr("part")] = inHeader[h.Attr("part")] || h.Attr("message") == name
	}
	listed := binding.body.Attribute("", "parts")
	inBody := setOf(strings.Fields(listed.QName().Local))

	// A document-style part with a type is against the rules, but common. X-Road needs the
	// body to be named after the service, so it is wrapped as in rpc style.
	holder, namespace := s, x.wsdl.namespace
	if binding.body.Attribute("", "namespace") != nil {
		namespace = binding.body.Attr("namespace")
	}
	wrap := func() {
		holder = newShape("", nil)
		s.add(s.content, &particle{name: wrapperName, space: namespace, min: 1, max: 1, shape: holder})
	}
	if x.wsdl.message(user) != nil && o.style() == "rpc" {
		wrap()
	}
	for part := range x.parts(s, user) {
		partName := part.Attr("name")
		if types := binding.attachments[partName]; types != nil {
			slices.Sort(types)
			content := &shape{name: strings.Join(types, ", "), value: &value{builtin: "base64Binary"}}
			s.add(nil, &particle{kind: attachment, name: partName, min: 1, max: 1, declaration: part, shape: content})
			delete(binding.attachments, partName)
		} else if inBody[partName] || listed == nil && !inHeader[partName] {
			if holder == s && part.Attr("element") == "" {
				wrap()
			}
			holder.add(holder.content, x.part(part, element))
		}
	}
	for _, h := range binding.headers {
		for part := range x.parts(s, h) {
			if part.Attr("name") == h.Attr("part") {
				s.add(nil, x.part(part, header))
				break
			}
		}
	}
	return s
}

func (x *schemas) part(part *description.Node, k kind) *particle {
	p := x.particle(particle{kind: k, name: part.Attr("name"), min: 1, max: 1, declaration: part})
	if reference := part.Attribute("", "element"); reference != nil {
		x.refer(p, "element", reference.QName())
	}
	if k == header && isXRoad(p.space) {
		// X-Road fixes these, whether or not the document carries a copy of its schema.
		p.shape, p.nillable = x.builtin("anyType"), false
		if !slices.Contains(envelopeHeaders, p.name) {
			p.min = 0
		}
	}
	return p
}

func setOf(items []string) map[string]bool {
	if len(items) == 0 {
		return nil
	}
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
