package watchstate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// A Preview says that one instance is the test environment of another.
type Preview struct{ Test, Production catalog.ID }

// Previews are all such pairs. An instance can have several test environments, and serve several as one.
type Previews []Preview

// ParsePreviews reads pairs written as TEST=PROD.
func ParsePreviews(texts []string) (Previews, error) {
	var previews Previews
	for _, text := range texts {
		test, production, _ := strings.Cut(text, "=")
		preview := Preview{catalog.ID(strings.TrimSpace(test)), catalog.ID(strings.TrimSpace(production))}
		if !isInstance(preview.Test) || !isInstance(preview.Production) || preview.Test == preview.Production {
			return nil, fmt.Errorf("%q: want two different instances as TEST=PROD, such as ee-test=EE", text)
		}
		if slices.Contains(previews, Preview{Test: preview.Production, Production: preview.Test}) {
			return nil, fmt.Errorf("%q is given both ways round: keep the one with the test environment first", text)
		}
		if !slices.Contains(previews, preview) {
			previews = append(previews, preview)
		}
	}
	return previews, nil
}

func isInstance(id catalog.ID) bool {
	_, err := catalog.ParseID(string(id))
	return err == nil && !strings.ContainsAny(string(id), "/:=")
}

// InTest gives the identifiers that id has in the test environments of its instance.
func (p Previews) InTest(id catalog.ID) (namesakes []catalog.ID) {
	for _, preview := range p {
		if id.Under(preview.Production) {
			namesakes = append(namesakes, preview.Test+id[len(preview.Production):])
		}
	}
	return namesakes
}

// InProduction gives the identifiers that id has in the instances for which its own is a test environment.
func (p Previews) InProduction(id catalog.ID) (namesakes []catalog.ID) {
	for _, preview := range p {
		if id.Under(preview.Test) {
			namesakes = append(namesakes, preview.Production+id[len(preview.Test):])
		}
	}
	return namesakes
}

// Foretells reports whether an entry of the log is a break in a test environment.
func (p Previews) Foretells(c catalog.Change) bool {
	return c.Breaking && len(p.InProduction(c.ID)) > 0
}
