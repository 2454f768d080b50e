package redaction

import (
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
)

// A Ban keeps a redacted description or name from being stored again.
type Ban struct {
	Time time.Time `json:"time"`

	// Digests name the erased documents, and other bytes that are known to have the same meaning.
	Digests []catalog.Digest `json:"digests,omitempty"`
	// Fingerprints holds the fingerprints of the banned meaning, under each set of rules that has read it.
	Fingerprints map[string][]string `json:"fingerprints,omitempty"`
	// Noise and MaxDepth are the reader's settings when the ban was made. With them that reader can be rebuilt after
	// the settings change.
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

// Forbids reports whether a document has the banned meaning. It calls body only if the document was fingerprinted under
// other rules than the ban's own.
func (b *Ban) Forbids(doc documents.Document, body func() ([]byte, error)) (bool, error) {
	if len(b.Digests) == 0 {
		return false, nil
	}
	if slices.Contains(b.Digests, doc.Digest) || b.knows(doc.Fingerprint) {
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
	parsed, _ := reader.Read(text) // a document that this reader refuses cannot be the one that it once read
	return parsed != nil && b.knows(parsed.Fingerprint), nil
}

// knows looks for a fingerprint under all rules. A release that changes the rules leaves most fingerprints
// as they were, and the erased document cannot be read again.
func (b *Ban) knows(fingerprint string) bool {
	for _, fingerprints := range b.Fingerprints {
		if slices.Contains(fingerprints, fingerprint) {
			return true
		}
	}
	return false
}

// Blank returns a record without the banned content. If it had any, the record is also marked as redacted.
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
