package wire

import (
	_ "embed"
	"fmt"
	"io"
	"reflect"
	"strings"
	"text/template"
)

//go:embed services.wsdl.tmpl
var wsdlText string

var wsdlTemplate = template.Must(template.New("wsdl").Parse(wsdlText))

// An Operation is a request and a reply, as the types of their messages.
type Operation struct {
	Name, Title    string
	Request, Reply reflect.Type
}

// WSDL describes operations that are served at address.
func WSDL(to io.Writer, address string, operations []Operation) error {
	s := schema{known: map[reflect.Type]bool{}}
	for _, op := range operations {
		for _, message := range []field{{name: op.Name, typ: op.Request}, {name: op.Name + "Response", typ: op.Reply}} {
			fmt.Fprintf(&s.elements,
				"      <xsd:element name=%q><xsd:complexType><xsd:sequence>\n%s      </xsd:sequence></xsd:complexType></xsd:element>\n",
				message.name, s.sequence(message.typ))
		}
	}
	return wsdlTemplate.Execute(to, struct {
		Namespace, Address, Schema string
		Operations                 []Operation
		Headers                    []string
	}{
		Namespace, attribute(address), s.elements.String() + s.types.String(), operations,
		[]string{"client", "service", "userId", "id", "issue", "protocolVersion"},
	})
}

type schema struct {
	elements, types strings.Builder
	known           map[reflect.Type]bool
}

func (s *schema) sequence(t reflect.Type) string {
	var out strings.Builder
	for _, f := range layoutOf(t).soap {
		occurs := ""
		if f.optional {
			occurs = ` minOccurs="0"`
		}
		fmt.Fprintf(&out, "        <xsd:element name=%q type=%q%s/>\n", f.name, s.name(f.typ), occurs)
	}
	return out.String()
}

// name gives a type's qualified name, and defines it when it is first met.
func (s *schema) name(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == timeType || t == reflect.TypeFor[TimeParam]():
		return "xsd:dateTime"
	case t.Kind() == reflect.String || t == reflect.TypeFor[Param]():
		return "xsd:string"
	case t.Kind() == reflect.Bool:
		return "xsd:boolean"
	case t.Kind() == reflect.Int64:
		return "xsd:long"
	}
	name := t.Name()
	var content string
	item := itemType(t)
	if item != nil {
		name = item.Name() + "List"
		content = fmt.Sprintf("        <xsd:element name=%q type=%q minOccurs=\"0\" maxOccurs=\"unbounded\"/>\n",
			small(item.Name()), s.name(item))
	} else {
		content = s.sequence(t)
	}
	if !s.known[t] {
		s.known[t] = true
		fmt.Fprintf(&s.types, "      <xsd:complexType name=%q><xsd:sequence>\n%s      </xsd:sequence></xsd:complexType>\n", name, content)
	}
	return "tns:" + name
}
