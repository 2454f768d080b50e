// Package indexer turns the bytes of a description into a document that can be stored and searched.
package indexer

import (
	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/search"
)

// Read makes a document, ready to store and to be found, of a description's bytes.
func Read(reader *description.Reader, body []byte) (documents.Document, error) {
	return ReadIf(reader, body, func(string) bool { return true })
}

// ReadIf is Read, but leaves out the index unless wantIndex asks for it. Indexing is the costly part.
func ReadIf(reader *description.Reader, body []byte, wantIndex func(fingerprint string) bool) (documents.Document, error) {
	parsed, err := reader.Read(body)
	if err != nil {
		return documents.Document{}, err
	}
	doc := documents.Document{
		Digest: catalog.DigestOf(body), MediaType: parsed.MediaType, Fingerprint: parsed.Fingerprint, Rules: reader.Rules(),
		Covers: make([]string, len(parsed.Covers)), Locations: append([]string{}, contract.Locations(parsed, "")...), Body: body,
	}
	for i, operation := range parsed.Covers {
		doc.Covers[i] = documents.Covering(operation.Code, operation.Version)
	}
	if wantIndex(parsed.Fingerprint) {
		doc.Index = Extract(parsed)
	}
	return doc, nil
}

// Extract indexes a parsed description, and keeps nothing of its memory. An analysis that
// fails gives an empty index, since it must not stop a harvest.
func Extract(document *description.Document) (index *search.Index) {
	defer func() {
		if recover() != nil {
			index = &search.Index{}
		}
	}()
	c := contract.Analyse(document)
	terms := c.Terms()
	if c.Format == description.OpenAPI { // it describes one service, whose title this is
		for _, text := range []string{c.Title, c.Documentation} {
			if text != "" {
				terms = append(terms, contract.Term{Text: text, Where: contract.InDocumentation})
			}
		}
	}
	names := splitVersions(c, terms)
	uses := make([]search.Use, len(terms))
	for i, t := range terms {
		uses[i] = search.Use{Term: search.Term{Where: search.Where(t.Where), Text: t.Text}, Operations: t.Operations}
	}
	return search.NewIndex(uses, names, c.Format != description.OpenAPI)
}
