package redaction

import (
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
)

// A Ban keeps redacted content from being stored again. It is of a description or of a name.
type Ban struct {
	Time time.Time `json:"time"`

	// Digests are the erased documents, and the other bytes known to mean the same.
	Digests []catalog.Digest `json:"digests,omitempty"`
	// Fingerprints holds the meaning under each set of rules that it was read by.
	Fingerprints map[string][]string `json:"fingerprints,omitempty"`
	// Noise and MaxDepth remake one of those readers, whatever the settings have become.
	Noise    []string `json:"noise,omitempty"`
	MaxDepth int      `json:"max_depth,omitempty"`

	Phrase Phrase `json:"phrase,omitzero"`
	// Subsystem or Code says whose name it is: that of a subsystem, or of the members and organisations with a code.
	Subsystem catalog.ID `json:"subsystem,omitempty"`
	Code      string     `json:"code,omitempty"`
}

// OfDescription bans the meaning of a stored document.
func OfDescription(doc documents.Document, reader *description.Reader) *Ban {
	b := &Ban{Fingerprints: map[string][]string{}, Noise: reader.Noise(), MaxDepth: reader.MaxDepth()}
	b.Add(doc)
	if parsed, err := reader.Read(doc.Body); err == nil {
		b.Learn(documents.Document{Rules: reader.Rules(), Fingerprint: parsed.Fingerprint})
	}
	return b
}

// Add bans one more document of the same meaning.
func (b *Ban) Add(doc documents.Document) {
	b.Learn(doc)
	for _, digest := range []catalog.Digest{doc.Digest, doc.Variant} {
		if digest != "" && !slices.Contains(b.Digests, digest) {
			b.Digests = append(b.Digests, digest)
		}
	}
}

// Learn notes the fingerprint of a banned document, and reports whether it is new.
func (b *Ban) Learn(doc documents.Document) bool {
	if doc.Fingerprint == "" || slices.Contains(b.Fingerprints[doc.Rules], doc.Fingerprint) {
		return false
	}
	b.Fingerprints[doc.Rules] = append(b.Fingerprints[doc.Rules], doc.Fingerprint)
	return true
}

// Forbids reports whether a document has the banned meaning. It asks for the body only if
// the document was read by other rules than the ban's own.
func (b *Ban) Forbids(doc documents.Document, body func() ([]byte, error)) (bool, error) {
	if len(b.Digests) == 0 {
		return false, nil
	}
	if slices.Contains(b.Digests, doc.Digest) || slices.Contains(b.Fingerprints[doc.Rules], doc.Fingerprint) {
		return true, nil
	}
	reader, err := description.NewReader(b.MaxDepth, b.Noise)
	if err != nil || reader.Rules() == doc.Rules {
		return false, err
	}
	text, err := body()
	if err != nil {
		return false, err
	}
	parsed, _ := reader.Read(text) // what this reader refuses is not what it once read
	return parsed != nil && slices.Contains(b.Fingerprints[reader.Rules()], parsed.Fingerprint), nil
}

// Blank gives a record without the banned content and with a mark of that, if it had any.
func (b *Ban) Blank(r catalog.Record) (blanked catalog.Record, had bool) {
	mark := catalog.Redaction{Field: Name, Time: b.Time}
	if slices.Contains(b.Digests, r.Description) {
		mark.Field, mark.Description = Description, r.Description
		r.Description, r.Imports = "", ""
		had = true
	} else {
		r, had = b.blankName(r)
	}
	if had {
		r = Marked(r, mark)
	}
	return r, had
}

// Marked adds the marks that a record lacks.
func Marked(r catalog.Record, marks ...catalog.Redaction) catalog.Record {
	for _, mark := range marks {
		if !slices.ContainsFunc(r.Redacted, mark.Same) {
			r.Redacted = append(slices.Clip(r.Redacted), mark)
		}
	}
	return r
}
