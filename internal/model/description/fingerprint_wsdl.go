package description

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"
)

func (h *hasher) name(space *namespace, local string) {
	if space == nil {
		h.mark(0)
	} else {
		h.out = append(append(h.out, 1), space.sum[:]...)
	}
	h.text(local)
}

func (h *hasher) element(n, parent *Node) {
	h.mark('<')
	h.name(n.space, n.Name)
	child := n.first
	h.attributes = h.attributes[:0]
	for ; child != nil && child.Kind == Attribute; child = child.next {
		if !saysNothing(n, child) {
			h.attributes = append(h.attributes, child)
		}
	}
	slices.SortFunc(h.attributes, func(a, b *Node) int {
		if a.Name != b.Name {
			return cmp.Compare(a.Name, b.Name)
		}
		return cmp.Compare(a.space.name(), b.space.name())
	})
	for _, attribute := range h.attributes {
		h.attribute(n, attribute)
	}

	var children bag
	start := len(h.out)
	anyOrder := child != nil && child.next != nil && unordered(n, parent)
	for ; child != nil; child = child.next {
		if child.Kind == Element {
			h.element(child, n)
		} else {
			h.prose(child.Text)
		}
		if anyOrder {
			h.collect(&children, start)
		} else {
			h.squeeze(start)
		}
	}
	if anyOrder {
		h.bag(&children)
	}
	h.mark('>')
}

// prose writes the digest of an element's text, unless only noise is in it. A long text is folded some lines at a time.
func (h *hasher) prose(text string) {
	sum := sha256.New()
	start, empty := len(h.out), true
	for text != "" {
		end := min(len(text), longText)
		lineEnd, _, _ := strings.Cut(text[end:], "\n")
		end += len(lineEnd)
		if piece := h.quiet(Prose(text[:end])); piece != "" {
			h.out = append(append(h.out[:start], piece...), ' ')
			sum.Write(h.out[start:])
			empty = false
		}
		text = text[end:]
	}
	if !empty {
		h.out = sum.Sum(append(h.out[:start], '"'))
	}
}

func (h *hasher) attribute(element, a *Node) {
	value := a.Text
	if a.Name == "schemaLocation" || a.Name == "location" && element.Name == "import" {
		locations := strings.SplitN(value, " ", 100) // xsi:schemaLocation is a list
		for i, location := range locations {
			locations[i] = WithoutHost(location)
		}
		value = strings.Join(locations, " ")
	}
	h.mark('=')
	h.name(a.space, a.Name)
	h.name(a.valueSpace, h.quiet(value))
	for item := a.first; item != nil; item = item.next {
		h.mark(',')
		h.name(item.valueSpace, item.Text)
	}
}

// saysNothing reports whether an attribute is an endpoint's address, or only spells out its default.
func saysNothing(element, a *Node) bool {
	if a.space != nil {
		return false
	}
	switch element.vocabulary() {
	case bindingWords:
		return element.Name == "address" && a.Name == "location"
	case schemaWords:
		switch a.Name {
		case "minOccurs", "maxOccurs":
			return a.Text == "1"
		case "nillable", "abstract":
			return a.Text == "false"
		case "elementFormDefault", "attributeFormDefault":
			return a.Text == "unqualified"
		case "use":
			return a.Text == "optional"
		}
	}
	return false
}

// unordered reports whether the order of an element's children has no meaning.
func unordered(n, parent *Node) bool {
	switch n.vocabulary() {
	case wsdlWords:
		// In a port type, an output before the input makes another kind of operation.
		return n.Name != "message" && n.Name != "documentation" && !parent.Is(NamespaceWSDL, "portType")
	case schemaWords:
		switch n.Name {
		case "schema", "all", "choice", "complexType", "restriction", "extension", "attributeGroup", "annotation":
			return true
		}
	}
	return false
}
