package harvest

import (
	"context"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/indexer"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

// noDocuments is a store that knows none beside those on the shelf.
type noDocuments struct{ Store }

func (noDocuments) Documents(context.Context, []catalog.Digest) ([]documents.Document, error) {
	return nil, nil
}

func TestOnlyADescriptionWithANewMeaningIsAnalysed(t *testing.T) {
	reader, err := description.NewReader(200, nil)
	if err != nil {
		t.Fatal(err)
	}
	wsdl := func(operation, comment string) []byte {
		return append(simulator.WSDL("urn:x", simulator.Operation{Name: operation}), comment...)
	}
	h := &Harvest{store: batched(t.Context(), noDocuments{}), cpu: make(chan struct{}, 1)}
	h.Reader = reader
	for name, body := range map[string][]byte{"same": wsdl("get", ""), "noise": wsdl("get", "<!-- today -->"), "new": wsdl("put", "")} {
		s, err := h.newShelf(t.Context(), nil)
		stored, unreadable := indexer.Read(reader, wsdl("get", ""))
		if err != nil || unreadable != nil {
			t.Fatal(err, unreadable)
		}
		stored.Body, stored.Index = nil, nil
		s.docs[stored.Digest] = stored
		if _, fault, err := s.identify(t.Context(), catalog.GetWSDL, body, stored.Digest); fault != nil || err != nil {
			t.Fatal(fault, err)
		}
		if analysed := s.docs[catalog.DigestOf(body)].Index != nil; analysed != (name == "new") {
			t.Errorf("%s: analysed is %v", name, analysed)
		}
	}
}
