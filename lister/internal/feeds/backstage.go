package feeds

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/xrcat/xrcat/catalog"
)

// maxEntityName is Backstage's limit on a name or a tag.
const maxEntityName = 63

type entity[Spec any] struct {
	APIVersion string   `yaml:"apiVersion"`
	Kind       string   `yaml:"kind"`
	Metadata   metadata `yaml:"metadata"`
	Spec       Spec     `yaml:"spec"`
}

type metadata struct {
	Name        string `yaml:"name"`
	Namespace   string `yaml:"namespace"`
	Title       string `yaml:"title"`
	Description string `yaml:"description,omitempty"`
	Annotations struct {
		ID catalog.ID `yaml:"xrcat/id"`
	} `yaml:"annotations"`
	Tags  []string     `yaml:"tags,omitempty"`
	Links []entityLink `yaml:"links"`
}

type entityLink struct {
	URL   string `yaml:"url"`
	Title string `yaml:"title"`
}

type groupSpec struct {
	Type     string   `yaml:"type"`
	Children []string `yaml:"children"`
}

type systemSpec struct {
	Owner string `yaml:"owner"`
}

type apiSpec struct {
	Type       string     `yaml:"type"`
	Lifecycle  string     `yaml:"lifecycle"`
	Owner      string     `yaml:"owner"`
	System     string     `yaml:"system,omitempty"`
	Definition definition `yaml:"definition"`
}

// A definition is a URL for Backstage to read, or else text.
type definition struct{ url, text string }

func (d definition) MarshalYAML() (any, error) {
	if d.url == "" {
		return d.text, nil
	}
	return struct {
		Text string `yaml:"$text"`
	}{d.url}, nil
}

// backstage writes each providing member as a Group, each subsystem as a System and each
// service as an API.
func (f *feeds) backstage(ctx context.Context, in *listingInput) ([]byte, error) {
	l, err := f.list(ctx, in, catalog.KindMember, catalog.KindSubsystem)
	if err != nil {
		return nil, err
	}
	var out entities
	written := map[catalog.ID]bool{}
	for _, service := range l.services {
		member := service.ID.Member().ID()
		subsystem := service.ID.Subsystem().ID()
		spec := apiSpec{
			Type: strings.ToLower(protocol(service.Record)), Lifecycle: cmp.Or(service.Annotations.Lifecycle, "production"),
			Owner: entityName(member), Definition: definition{service.document, outline(service)},
		}
		if !written[member] {
			writeEntity(&out, l, "Group", l.provider(member), groupSpec{"organization", []string{}})
			written[member] = true
		}
		if !written[subsystem] {
			writeEntity(&out, l, "System", l.provider(subsystem), systemSpec{spec.Owner})
			written[subsystem] = true
		}
		if subsystem != member {
			spec.System = entityName(subsystem)
		}
		switch {
		case service.document == "":
		case service.Type == catalog.SOAP:
			spec.Type = "wsdl"
		default:
			spec.Type = "openapi"
		}
		writeEntity(&out, l, "API", service.Record, spec)
	}
	return out.Bytes(), out.err
}

// entities is a YAML stream, and the first error in writing it.
type entities struct {
	bytes.Buffer
	err error
}

func writeEntity[Spec any](out *entities, l listing, kind string, r catalog.Record, spec Spec) {
	m := metadata{
		Name: entityName(r.ID), Namespace: "x-road", Title: title(r), Links: []entityLink{{l.page(r.ID), "X-Road catalogue"}},
		Description: punctuation.ReplaceAllString(r.Annotations.Notes, `\$0`), // Backstage renders it as Markdown
	}
	m.Annotations.ID = r.ID
	for _, tag := range r.Annotations.Tags {
		tag = slug(tag, maxEntityName)
		if tag != "" && !slices.Contains(m.Tags, tag) {
			m.Tags = append(m.Tags, tag)
		}
	}
	body, err := yaml.Marshal(entity[Spec]{"backstage.io/v1alpha1", kind, m, spec})
	out.err = cmp.Or(out.err, err)
	fmt.Fprintf(out, "---\n%s", body)
}

var punctuation = regexp.MustCompile(`[[:punct:]]`)

// entityName is stable and unique: the hash keeps apart identifiers that differ only in case,
// in symbols or beyond the length that fits.
func entityName(id catalog.ID) string {
	sum := sha256.Sum256([]byte(id))
	hash := fmt.Sprintf("-%x", sum[:6])
	return strings.TrimPrefix(slug(string(id), maxEntityName-len(hash))+hash, "-")
}

func slug(text string, limit int) string {
	separates := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	text = strings.Join(strings.FieldsFunc(strings.ToLower(text), separates), "-")
	return strings.TrimSuffix(text[:min(len(text), limit)], "-")
}

// outline stands in for a description, since Backstage demands a definition.
func outline(service offer) string {
	lines := []string{fmt.Sprintf("The X-Road service %s, at %s", service.ID, service.endpoint)}
	for _, e := range service.Endpoints {
		lines = append(lines, e.Method+" "+e.Path)
	}
	return strings.Join(lines, "\n")
}
