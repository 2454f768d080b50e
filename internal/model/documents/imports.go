package documents

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/xrcat/xrcat/catalog"
)

// Imports is the stored copy of the files that one description imports, directly or not.
// It is kept as a document of its own, whose digest is the Imports of a service.
type Imports struct {
	Description catalog.Digest `json:"description"`
	// Files holds each file's text by its location.
	Files map[string]string `json:"files"`
}

// Document gives the form in which the copy is stored. Equal copies give equal bytes.
func (i Imports) Document() Document {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(i) // strings always encode
	digest := catalog.DigestOf(body.Bytes())
	return Document{
		Digest: digest, MediaType: "application/json", Fingerprint: string(digest), Covers: []string{},
		ImportedBy: i.Description, Body: body.Bytes(),
	}
}

// ParseImports reads the body that [Imports.Document] wrote.
func ParseImports(body []byte) (Imports, error) {
	var imports Imports
	if err := json.Unmarshal(body, &imports); err != nil || imports.Description == "" {
		return Imports{}, errors.New("the document is no copy of a description's imports")
	}
	return imports, nil
}

// An Unread is a location that a description refers to, and that could not be read.
type Unread struct {
	Location string `json:"location" doc:"A URL, or a path relative to the description"`
	Reason   string `json:"reason"`
	Kept     bool   `json:"kept,omitempty" doc:"Whether the last good copy stands in for it"`
}

// Unresolved is one location that cannot be read, with the services whose descriptions need it.
type Unresolved struct {
	Unread
	Services int          `json:"services" doc:"How many services need it"`
	Examples []catalog.ID `json:"examples" doc:"The first few of them"`
}

// UnresolvedList is what the catalogue's present descriptions need and cannot read, most needed first.
type UnresolvedList struct {
	Items []Unresolved `json:"items"`
	// Unexamined is above zero after an upgrade or an import until the next run, and on a mirror.
	Unexamined int `json:"unexamined" doc:"Services whose imports no run has looked at yet. Their locations are not listed"`
}
