// Package documents holds a service description as it is stored: its bytes, and what reading it showed.
package documents

import (
	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/search"
)

// A Document is a description with what was learnt by reading it.
type Document struct {
	Digest    catalog.Digest
	MediaType string
	// Fingerprint is a hash of the document's meaning. Rules identifies the release and the noise settings that
	// computed it.
	Fingerprint, Rules string
	// Covers lists a WSDL's services, each as code:version.
	Covers []string
	// Variant is the digest of the last other bytes that had the same meaning. They need not be parsed when they come
	// again.
	Variant catalog.Digest
	// Locations are those of the files that a description itself imports. It is nil if that is not known yet.
	Locations []string
	// Unread lists the imports, direct or not, that the latest run could not read. It is nil if no run has tried.
	Unread []Unread
	// ImportedBy is set if the document is no description, but the copy of that description's [Imports].
	ImportedBy catalog.Digest
	// Body is nil if the caller asked only for the other fields.
	Body []byte
	// Index holds the terms by which search finds the document. It is set only on a document that is about to be
	// stored.
	Index *search.Index `json:"-"`
}

// A Head is what can be told of a stored document without reading its body.
type Head struct {
	// Size is the length of the body.
	Size       int
	ImportedBy catalog.Digest
}

// Covering names a service as Document.Covers lists it.
func Covering(code, version string) string { return code + ":" + version }
