package description

import (
	"math"
	"strconv"
	"strings"
)

// A role says how to read a value. The same key is a keyword in one place and a field's name
// or example data in another, and only a keyword has noise.
type role uint8

const (
	keywords   role = iota // an object of the specification, or a list of them
	top                    // the document itself
	names                  // an object whose keys the author chose
	data                   // an example or a default, taken literally
	keywordSet             // a list in any order
	dataSet
	scopeSets // security requirements: a list in any order, of names with lists in any order
	prose
	servers
	serverURL
	reference
	version
	ignored
)

func memberRole(parent role, member *Node) role {
	switch parent {
	case data, dataSet:
		return data
	case names:
		return keywords
	case scopeSets:
		return dataSet
	case top:
		switch member.Name {
		case "host", "schemes":
			return ignored
		case "openapi", "swagger":
			return version
		}
	case servers:
		if member.Name == "url" {
			return serverURL
		}
	}
	switch member.Name {
	case "description", "summary", "title":
		return prose
	case "parameters":
		if member.Kind == Object {
			return names
		}
		return keywordSet
	case "properties", "patternProperties", "schemas", "definitions", "$defs", "responses", "headers", "requestBodies",
		"securitySchemes", "securityDefinitions", "variables", "links", "callbacks", "webhooks", "encoding":
		return names
	case "example", "examples", "default", "const", "scopes", "mapping":
		return data
	case "enum", "required", "type", "consumes", "produces", "schemes":
		return dataSet
	case "tags", "allOf", "anyOf", "oneOf":
		return keywordSet
	case "security":
		return scopeSets
	case "servers":
		return servers
	case "$ref":
		return reference
	}
	return keywords
}

func (h *hasher) value(n *Node, as role) {
	switch {
	case n.Kind == Object:
		h.object(n, as)
	case n.Kind == Array:
		h.array(n, as)
	case n.Kind == String || as == version:
		h.mark('"')
		h.text(h.quiet(meaning(n.Text, as)))
	case n.Kind == Number:
		h.mark('0')
		h.text(canonicalNumber(n.Text))
	default:
		h.mark('!')
		h.text(n.Text)
	}
}

func (h *hasher) object(n *Node, as role) {
	var members bag
	start := len(h.out)
	for member := n.first; member != nil; member = member.next {
		role := memberRole(as, member)
		// Variables that the path does not use can only name hosts.
		if role == ignored || as == servers && member.Name == "variables" && !strings.Contains(WithoutHost(n.Value("url")), "{") {
			continue
		}
		h.text(member.Name)
		h.value(member, role)
		h.collect(&members, start)
	}
	h.mark('{')
	h.bag(&members)
}

func (h *hasher) array(n *Node, as role) {
	itemRole, anyOrder := as, as == scopeSets || as == servers
	switch as {
	case keywordSet:
		itemRole, anyOrder = keywords, true
	case dataSet:
		itemRole, anyOrder = data, true
	}
	var items bag
	h.mark('[')
	start := len(h.out)
	for item := n.first; item != nil; item = item.next {
		h.value(item, itemRole)
		if anyOrder {
			h.collect(&items, start)
		} else {
			h.squeeze(start)
		}
	}
	if anyOrder {
		h.bag(&items)
	}
	h.mark(']')
}

func meaning(text string, as role) string {
	switch as {
	case prose:
		return Prose(text)
	case serverURL:
		return strings.TrimSuffix(WithoutHost(text), "/")
	case reference:
		return WithoutHost(text)
	}
	return text
}

// canonicalNumber spells 1000, 1000.0 and 1e3 alike. Whole numbers keep every digit.
func canonicalNumber(text string) string {
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return text
	}
	size := math.Abs(number)
	if size >= 1e40 || size > 0 && size < 1e-9 {
		return strconv.FormatFloat(number, 'e', -1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}
