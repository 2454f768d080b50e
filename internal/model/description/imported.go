package description

import (
	"errors"
	"strings"
)

// ReadImported parses a document that a description imports: an XML Schema, another WSDL, or
// the JSON or YAML that a $ref leads to. Its Format is that of the descriptions that can import it.
func (r *Reader) ReadImported(body []byte) (*Document, error) {
	text, err := Unicode(body)
	if err != nil {
		return nil, err
	}
	sum := hasher{noise: r.noise}
	start := strings.TrimLeft(text, whiteSpace)
	if strings.HasPrefix(start, "<") {
		root, err := parseXML(text, r.maxDepth, checkImportedRoot)
		if err != nil {
			return nil, err
		}
		sum.element(root, nil)
		return &Document{Format: WSDL, MediaType: "text/xml", Fingerprint: sum.finish(), Root: root}, nil
	}
	root, mediaType, err := r.parseData(text, strings.HasPrefix(start, "{"))
	if err != nil {
		return nil, err
	}
	if !root.IsObject() {
		return nil, errors.New("the document is neither an XML Schema nor a JSON or YAML object")
	}
	sum.value(root, top)
	return &Document{Format: OpenAPI, MediaType: mediaType, Fingerprint: sum.finish(), Root: root}, nil
}

func checkImportedRoot(root *Node) error {
	if root.Is(NamespaceSchema, "schema") || root.Is(NamespaceWSDL, "definitions") {
		return nil
	}
	return errors.New("the document is neither an XML Schema nor a WSDL")
}
