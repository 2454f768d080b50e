package contract

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// Locations lists the documents that one document imports, includes or refers to, sorted and without repeats.
// The caller reads them into [description.Document.Imports], and asks again about each that it has read.
//
// The document itself was found at the location at, which is "" for a description. A relative location is
// resolved against it, so the result is a URL, or a clean path relative to the description, which can begin with "../".
// X-Road's own schemas and the usual ones of the W3C are left out, since they are known without being read.
func Locations(document *description.Document, at string) []string {
	var locations []string
	if document.Format == description.WSDL {
		eachImport(document.Root, func(imported *description.Node) {
			if !isKnownImport(imported) {
				locations = append(locations, locate(at, importLocation(imported)))
			}
		})
	} else {
		eachReference(document.Root, func(_ *description.Node, reference string) {
			locations = append(locations, locate(at, reference))
		})
	}
	locations = slices.DeleteFunc(locations, func(location string) bool { return location == at })
	slices.Sort(locations)
	return slices.Compact(locations)
}

// locate resolves a reference against the location of the document that holds it, and drops its fragment.
func locate(at, reference string) string {
	reference, _, _ = strings.Cut(strings.TrimSpace(reference), "#")
	if reference == "" {
		return at
	}
	target, err := url.Parse(reference)
	if err == nil && (target.IsAbs() || target.Host != "") {
		return reference
	}
	base, baseErr := url.Parse(at)
	if err == nil && baseErr == nil && base.Host != "" {
		return base.ResolveReference(target).String()
	}
	reference = strings.ReplaceAll(reference, `\`, "/") // as tools on Windows write it
	at, _, _ = strings.Cut(at, "?")
	switch {
	case strings.HasPrefix(reference, "?"):
		return at + reference
	case strings.HasPrefix(reference, "/"):
		return path.Clean(reference)
	}
	return path.Join(path.Dir(at), reference)
}

// eachImport visits the elements by which a WSDL or a schema takes in another document.
func eachImport(n *description.Node, visit func(*description.Node)) {
	for child := range n.Children() {
		switch {
		case child.Is(wsdlSpace, "types"), child.Is(schemaSpace, "schema"):
			eachImport(child, visit)
		case isImport(child):
			visit(child)
		}
	}
}

func isImport(n *description.Node) bool {
	return n.Is(wsdlSpace, "import") || n.Is(schemaSpace, "import") || n.Is(schemaSpace, "include") || n.Is(schemaSpace, "redefine")
}

func importLocation(imported *description.Node) string {
	if imported.Space() == wsdlSpace {
		return imported.Attr("location")
	}
	return imported.Attr("schemaLocation")
}

func isKnownImport(imported *description.Node) bool { return isStandard(imported.Attr("namespace")) }

// isStandard reports a namespace whose schema no provider changes: one of X-Road, the W3C, SOAP or WS-I.
// Its definitions are told apart by their names, and so need not be read.
func isStandard(namespace string) bool {
	starts := []string{"http://www.w3.org/", "http://schemas.xmlsoap.org/", "http://ws-i.org/profiles/"}
	return isXRoad(namespace) || namespace == "http://x-road.eu/xsd/identifiers" ||
		slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(namespace, start) })
}

// shownLocation gives a location without its host, which varies with the node that answers and can be private.
func shownLocation(location string) string { return clip(description.WithoutHost(location), maxName) }

// eachReference visits each object that has a $ref. Examples are data, in which $ref means nothing.
func eachReference(n *description.Node, visit func(holder *description.Node, reference string)) {
	for child := range n.Children() {
		if child.Name == "$ref" && child.Kind == description.String {
			visit(n, child.Text)
		} else if child.Name != "example" || n.Name == "properties" || n.Name == "schemas" || n.Name == "definitions" {
			eachReference(child, visit)
		}
	}
}
