package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Example gives a skeleton of an operation's request: the content of the SOAP body, or the
// JSON body. It has every field once, and the first alternative of each choice. It is empty
// if the operation takes no body, or one that is neither.
func (c *Contract) Example(operation *Operation) string {
	m := c.model()
	input, _ := m.messages(operation)
	fields := expand(m, input)
	if c.wsdl != nil {
		var w xmlExample
		for _, field := range fields {
			w.root(field)
		}
		return strings.TrimSuffix(w.String(), "\n")
	}
	for _, field := range fields {
		if field.In == "body" && (field.MediaType == "" || strings.Contains(field.MediaType, "json") || field.MediaType == "*/*") {
			var indented bytes.Buffer
			if json.Indent(&indented, []byte(jsonExample(field)), "", "  ") == nil {
				return indented.String()
			}
		}
	}
	return ""
}

// shown reports whether a field belongs in an example.
func shown(f Field) bool {
	for p := f.member; p.parent != nil; p = p.parent {
		if p.parent.kind == choice && p.parent.children[0] != p {
			return false
		}
	}
	return f.Name != "*" && (f.Required || !f.Recursive)
}

var numberTypes = []string{
	"number", "decimal", "float", "double", "integer", "nonNegativeInteger", "positiveInteger",
	"long", "int", "short", "byte", "unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte",
}

func placeholder(f Field) string {
	if len(f.Enumeration) > 0 {
		return f.Enumeration[0]
	}
	name, format, _ := strings.Cut(f.Type, " ")
	switch {
	case name == "boolean":
		return "false"
	case name == "negativeInteger" || name == "nonPositiveInteger":
		return "-1"
	case slices.Contains(numberTypes, name):
		return "1"
	case name == "date" || format == "(date)":
		return "2030-01-31"
	case name == "dateTime" || format == "(date-time)":
		return "2030-01-31T12:00:00Z"
	case name == "time":
		return "12:00:00"
	}
	return "?"
}

func jsonExample(f Field) string {
	text := jsonValue(f)
	if f.MaxOccurs != 1 {
		return "[" + text + "]"
	}
	return text
}

func jsonValue(f Field) string {
	if f.member.shape.value != nil {
		text := placeholder(f)
		if !strings.HasPrefix(f.Type, "string") && json.Valid([]byte(text)) {
			return text
		}
		return jsonString(text)
	}
	var members []string
	for _, child := range f.Children {
		switch {
		case !shown(child) || child.member.declaration.Value("readOnly") == "true":
		case child.member.kind != variant:
			members = append(members, jsonString(child.Name)+":"+jsonExample(child))
		default:
			text := jsonExample(child)
			if text[0] != '{' {
				return text
			}
			if text != "{}" {
				members = append(members, text[1:len(text)-1])
			}
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string always has a JSON form
	return string(quoted)
}

type xmlExample struct {
	strings.Builder
	namespaces []string
}

func (w *xmlExample) root(f Field) {
	if f.In == "" {
		w.namespaces = nil
		w.collect(f)
		w.element(f, 0)
	}
}

func (w *xmlExample) collect(f Field) {
	if f.Namespace != "" && !slices.Contains(w.namespaces, f.Namespace) {
		w.namespaces = append(w.namespaces, f.Namespace)
	}
	for _, child := range f.Children {
		if written(child) {
			w.collect(child)
		}
	}
}

func written(f Field) bool { return shown(f) && (f.In == "" || f.Required) }

func (w *xmlExample) name(f Field) string {
	name := xmlName(f.Name)
	if f.Namespace == "" {
		return name
	}
	return fmt.Sprintf("ns%d:%s", slices.Index(w.namespaces, f.Namespace)+1, name)
}

func (w *xmlExample) element(f Field, depth int) {
	indent := strings.Repeat("  ", depth)
	w.WriteString(indent + "<" + w.name(f))
	if depth == 0 {
		for i, namespace := range w.namespaces {
			fmt.Fprintf(w, ` xmlns:ns%d="%s"`, i+1, xmlEscaped(namespace))
		}
	}
	var children []Field
	for _, child := range f.Children {
		if written(child) && child.In == "" {
			children = append(children, child)
		} else if written(child) {
			fmt.Fprintf(w, ` %s="%s"`, w.name(child), xmlEscaped(placeholder(child)))
		}
	}
	switch {
	case len(children) > 0:
		w.WriteString(">\n")
		for _, child := range children {
			w.element(child, depth+1)
		}
		w.WriteString(indent + "</" + w.name(f) + ">\n")
	case f.member.shape.value != nil:
		w.WriteString(">" + xmlEscaped(placeholder(f)) + "</" + w.name(f) + ">\n")
	default:
		w.WriteString("/>\n")
	}
}
