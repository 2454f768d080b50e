package contract

import (
	"maps"
	"slices"
	"strings"
)

const (
	xroadSpace = "http://x-road.eu/xsd/xroad.xsd"
	// filledDepth is how many levels of a call have their optional fields.
	filledDepth = 4
)

// envelopeHeaders are the headers that every X-Road message has.
var envelopeHeaders = []string{"client", "service", "id", "protocolVersion"}

func (x *xmlTypes) call(operation *Operation) Call {
	bound := operation.offer.bound
	action := soapChild(bound, "operation").Attr("soapAction")
	input, _ := x.messages(operation)
	call := Call{MediaType: "text/xml", Headers: []Pair{{"SOAPAction", `"` + action + `"`}}, Body: x.callBody(input)}
	for _, member := range input.members {
		inEnvelope := member.space == xroadSpace && slices.Contains(envelopeHeaders, member.name)
		if member.kind == header && !inEnvelope {
			call.SOAPHeaders = append(call.SOAPHeaders, x.callHeader(member))
		}
	}
	attachments := readBinding(bound.Element(wsdlSpace, "input")).attachments
	for _, name := range slices.Sorted(maps.Keys(attachments)) {
		call.Parts = append(call.Parts, Part{Name: name, IsFile: true, MediaType: attachments[name][0]})
	}
	return call
}

// callHeader writes a header by its declaration. One that is not declared gets its name in capitals, for the caller to replace.
func (x *xmlTypes) callHeader(member *particle) string {
	if isXRoad(member.space) { // the message's shape leaves out what the WSDL says of X-Road's headers
		member = x.globalElement(member.qname())
	}
	value := x.sample(member)
	if value == nil || x.shapeOf(member).takesAnything() {
		value = &xmlValue{text: strings.ToUpper(member.name)}
	}
	return xmlMember{member.qname(), value}.String()
}

// callBody gives a request with its optional fields if the validator accepts that, and else the smallest one.
func (x *xmlTypes) callBody(input *shape) string {
	smallest := x.smallest(input)
	if text, valid := x.valid(x.filled(smallest, input, filledDepth), input); valid {
		return text
	}
	if smallest == nil {
		return ""
	}
	var elements []string
	for _, child := range smallest.children {
		elements = append(elements, child.String())
	}
	return strings.Join(elements, "\n")
}

// filled gives the smallest value of a shape with each of its elements, and with the first alternative of each choice.
func (x *xmlTypes) filled(smallest *xmlValue, s *shape, depth int) *xmlValue {
	if smallest == nil || depth == 0 || s.abstract || s.content == nil {
		return smallest
	}
	var children []xmlMember
	var add func(p *particle)
	add = func(p *particle) {
		for i := 0; i < max(int(p.min), 1) && p.max > 0 && x.budget.Spend(100); i++ {
			switch {
			case p.branches() && len(p.children) > 0:
				add(p.children[0])
			case p.isGroup():
				for _, child := range p.children {
					add(child)
				}
			case !p.isWildcard():
				if value := x.filled(x.sample(p), x.shapeOf(p), depth-1); value != nil {
					children = append(children, xmlMember{p.qname(), value})
				}
			}
		}
	}
	add(s.content)
	return smallest.edited(func(v *xmlValue) { v.children = children })
}
