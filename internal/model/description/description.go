// Package description tells a WSDL or an OpenAPI document from a body that is none, parses it
// once into a tree, and fingerprints its meaning. It reads one file at a time, and follows no import itself.
package description

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/net/html/charset"
)

// Format is a family of descriptions.
type Format string

// The formats. OpenAPI includes Swagger 2.0.
const (
	WSDL    Format = "wsdl"
	OpenAPI Format = "openapi"
)

// algorithm must rise whenever some document's fingerprint would come out differently.
const algorithm = "2"

// A Document is a parsed description. It is never modified, so goroutines can share it.
type Document struct {
	Format Format
	// MediaType is text/xml, application/json or application/yaml.
	MediaType string
	// Fingerprint is equal for documents that differ only by noise.
	Fingerprint string
	// Covers lists the operations that a WSDL's bindings offer, each once.
	Covers []Operation
	// Root is the parsed tree. Its strings share the memory of the whole document.
	Root *Node
	// Imports holds the documents that a description imports, directly or not, by their location.
	// Whoever reads them sets it before the description is shared. The fingerprint does not cover them.
	Imports map[string]*Document
}

// An Operation is a SOAP service as a WSDL names it.
type Operation struct{ Code, Version string }

// A Reader reads descriptions. It is safe for concurrent use.
type Reader struct {
	maxDepth int
	// patterns are as they were written, and noise and replacements are their two kinds compiled.
	patterns     []string
	noise        []*regexp.Regexp
	replacements []replacement
	rules        string
}

// NewReader gives a reader that refuses nesting past maxDepth. Its fingerprints ignore the
// known generation times, and whatever the noise patterns match in a text or a value.
func NewReader(maxDepth int, noise []string) (*Reader, error) {
	if maxDepth < 1 {
		return nil, fmt.Errorf("the nesting limit is %d: it must be at least 1", maxDepth)
	}
	r := &Reader{maxDepth: maxDepth, rules: algorithm}
	patterns := slices.Compact(slices.Sorted(slices.Values(noise)))
	r.patterns = patterns
	for _, pattern := range patterns {
		if err := r.addNoise(pattern); err != nil {
			return nil, err
		}
	}
	if len(patterns) > 0 {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", patterns))
		r.rules += fmt.Sprintf("-%x", sum[:6])
	}
	return r, nil
}

// Rules names the algorithm and the patterns. Fingerprints made under different rules
// cannot be compared.
func (r *Reader) Rules() string { return r.rules }

// Read parses a body. The error says why it is no description, and never quotes it.
// A document that is well-formed but breaks its own specification is accepted.
func (r *Reader) Read(body []byte) (*Document, error) {
	text, err := Unicode(body)
	if err != nil {
		return nil, err
	}
	start := strings.TrimLeft(text, whiteSpace)
	switch {
	case start == "":
		return nil, errors.New("the document is empty")
	case start[0] == '<':
		return r.readWSDL(text)
	default:
		return r.readOpenAPI(text, start[0] == '{' || start[0] == '[')
	}
}

func (r *Reader) readWSDL(text string) (*Document, error) {
	root, err := parseXML(text, r.maxDepth, checkRoot)
	if err != nil {
		return nil, err
	}
	sum := hasher{noise: r.noise}
	sum.element(r.replaced(text, root), nil)
	return &Document{Format: WSDL, MediaType: "text/xml", Fingerprint: sum.finish(), Covers: covers(root), Root: root}, nil
}

var errHTML = errors.New("the document is an HTML page, not a WSDL or an OpenAPI description")

func checkRoot(root *Node) error {
	switch {
	case root.Is(NamespaceWSDL, "definitions"):
		return nil
	case strings.EqualFold(root.Name, "html"):
		return errHTML
	case root.Is("http://www.w3.org/ns/wsdl", "description"):
		return errors.New("the document is WSDL 2.0, and X-Road takes only WSDL 1.1")
	default:
		return errors.New("the document is XML, but its root is not the definitions element of WSDL 1.1")
	}
}

func covers(root *Node) []Operation {
	var operations []Operation
	seen := map[Operation]bool{}
	for binding := range root.Elements(NamespaceWSDL, "binding") {
		for operation := range binding.Elements(NamespaceWSDL, "operation") {
			code := strings.Clone(operation.Attr("name"))
			for _, version := range Versions(operation) {
				if o := (Operation{code, strings.Clone(version)}); code != "" && !seen[o] {
					seen[o] = true
					operations = append(operations, o)
				}
			}
		}
	}
	return operations
}

// Versions gives the X-Road versions of a binding's operation, or one empty version if it
// states none. Each generation of X-Road had its own namespace, so any is accepted.
func Versions(operation *Node) []string {
	var versions []string
	for child := range operation.Children() {
		if child.Kind == Element && child.Name == "version" {
			versions = append(versions, child.Content())
		}
	}
	if versions == nil {
		return []string{""}
	}
	return versions
}

func (r *Reader) readOpenAPI(text string, likeJSON bool) (*Document, error) {
	root, mediaType, err := r.parseData(text, likeJSON)
	switch {
	case err != nil:
		return nil, err
	case root.Value("openapi") == "" && root.Value("swagger") == "":
		return nil, errors.New("the document is neither a WSDL nor an OpenAPI description: it has no openapi or swagger key")
	case !root.Get("paths").IsObject() && !root.Get("webhooks").IsObject() && !root.Get("components").IsObject():
		return nil, errors.New("the OpenAPI document has no paths, webhooks or components: it may be cut off")
	}
	sum := hasher{noise: r.noise}
	sum.value(root, top)
	return &Document{Format: OpenAPI, MediaType: mediaType, Fingerprint: sum.finish(), Root: root}, nil
}

func (r *Reader) parseData(text string, likeJSON bool) (root *Node, mediaType string, err error) {
	if likeJSON {
		root, err = parseJSON(text, r.maxDepth)
		if !errors.Is(err, errMalformed) {
			return root, "application/json", err
		}
	}
	// YAML's flow style opens as JSON does. If both fail, JSON's complaint is the useful one.
	root, yamlErr := parseYAML(text, r.maxDepth)
	if yamlErr == nil || err == nil {
		err = yamlErr
	}
	return root, "application/yaml", err
}

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)

// Unicode gives the body as UTF-8. Valid UTF-8 is taken as such whatever it declares, since
// Security Servers and editors re-encode files. The text can share the memory of body, which must not be modified afterwards.
func Unicode(body []byte) (string, error) {
	if !utf8.Valid(body) {
		contentType := "text/plain"
		match := declaredEncoding.FindSubmatch(body[:min(len(body), 256)])
		if match != nil {
			contentType += "; charset=" + string(match[1])
		}
		encoding, _, _ := charset.DetermineEncoding(body, contentType)
		decoded, err := encoding.NewDecoder().Bytes(body)
		if err != nil {
			return "", errors.New("the document is not text in a known encoding")
		}
		return strings.ToValidUTF8(strings.TrimPrefix(string(decoded), "\uFEFF"), "\uFFFD"), nil
	}
	return strings.TrimPrefix(unsafe.String(unsafe.SliceData(body), len(body)), "\uFEFF"), nil
}

// Noise gives the patterns that, with NewReader, make a reader of the same Rules.
func (r *Reader) Noise() []string { return slices.Clone(r.patterns) }

// MaxDepth is the deepest nesting that the reader takes.
func (r *Reader) MaxDepth() int { return r.maxDepth }
