package harvest

import (
	"context"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/indexer"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A shelf holds the descriptions that one visit deals with, so that none is read twice and
// bytes that were seen before are not read at all.
type shelf struct {
	h *Harvest
	// docs holds a Body only for those that are not stored yet.
	docs map[catalog.Digest]documents.Document
	// reread marks the stored documents whose fingerprint, variant or list of imports is to be updated.
	reread map[catalog.Digest]bool
	// cutOff marks pairs of a stored document and one that is only its beginning.
	cutOff map[[2]catalog.Digest]bool
}

func (h *Harvest) newShelf(ctx context.Context, services []catalog.Record) (*shelf, error) {
	s := &shelf{
		h: h, docs: map[catalog.Digest]documents.Document{}, reread: map[catalog.Digest]bool{}, cutOff: map[[2]catalog.Digest]bool{},
	}
	var digests []catalog.Digest
	for _, r := range services {
		if r.Description != "" && !slices.Contains(digests, r.Description) {
			digests = append(digests, r.Description)
		}
	}
	return s, s.load(ctx, digests...)
}

func (s *shelf) load(ctx context.Context, digests ...catalog.Digest) error {
	docs, err := s.h.store.Documents(ctx, digests)
	for _, doc := range docs {
		s.docs[doc.Digest] = doc
	}
	return err
}

// identify gives the document that a fetched body stands for. That is the stored one if they differ only by noise.
// A body that is no description gives a fault.
func (s *shelf) identify(
	ctx context.Context, call catalog.Call, body []byte, stored catalog.Digest,
) (documents.Document, *faults.Fault, error) {
	digest := catalog.DigestOf(body)
	doc := s.docs[stored]
	if digest != stored && digest != doc.Variant {
		fault, err := s.shelve(ctx, digest, body)
		if fault != nil || err != nil {
			return documents.Document{}, fault, err
		}
		doc, err = s.unlessNoise(ctx, digest, stored, body)
		if err != nil {
			return doc, nil, err
		}
	}
	if (call == catalog.GetWSDL) != (doc.MediaType == "text/xml") {
		return documents.Document{}, noDescription("it is a description of the other protocol"), nil
	}
	return doc, nil, nil
}

// shelve puts a fetched body on the shelf. It parses the body only if neither the shelf nor the store knows it.
func (s *shelf) shelve(ctx context.Context, digest catalog.Digest, body []byte) (*faults.Fault, error) {
	if _, known := s.docs[digest]; known {
		return nil, nil
	}
	if err := s.load(ctx, digest); err != nil {
		return nil, err
	}
	if _, known := s.docs[digest]; known {
		return nil, nil
	}
	doc, err := s.h.read(body, s.novel)
	if err != nil {
		return noDescription(err.Error()), nil
	}
	s.docs[digest] = doc
	return nil, nil
}

// novel reports whether a fingerprint is new to the shelf. Only then is a body indexed for search,
// since one that differs from a stored document only by noise is seldom stored.
func (s *shelf) novel(fingerprint string) bool {
	for _, doc := range s.docs {
		if doc.Fingerprint == fingerprint {
			return false
		}
	}
	return true
}

func noDescription(why string) *faults.Fault {
	return &faults.Fault{
		Class: faults.Permanent, Blame: faults.BlameProvider, Reason: faults.InvalidReply, Cause: "the reply is no description: " + why,
		Remedy: "check that the description's URL in the Security Server leads to the whole file",
	}
}

// unlessNoise chooses between a fetched document and the stored one.
func (s *shelf) unlessNoise(ctx context.Context, fetched, stored catalog.Digest, body []byte) (documents.Document, error) {
	if _, known := s.docs[stored]; !known {
		return s.docs[fetched], nil
	}
	for _, digest := range []catalog.Digest{fetched, stored} {
		if err := s.refresh(ctx, digest); err != nil {
			return documents.Document{}, err
		}
	}
	doc, old := s.docs[fetched], s.docs[stored]
	if doc.Fingerprint == old.Fingerprint || s.damagedCopy(body, old) {
		old.Variant = fetched
		s.docs[stored] = old
		s.reread[stored] = true
		return old, nil
	}
	if doc.MediaType != "application/yaml" { // the other formats do not parse when cut off
		return doc, nil
	}
	oldBody, err := s.bodyIfStored(ctx, stored)
	s.cutOff[[2]catalog.Digest{stored, fetched}] = err == nil && s.h.beginning(body, oldBody)
	return doc, err
}

// damagedCopy reports whether a stored document is what another collector made of a body that is not UTF-8.
// Such a collector stored U+FFFD for each letter that it could not read, and the provider has changed nothing.
func (s *shelf) damagedCopy(body []byte, stored documents.Document) bool {
	if utf8.Valid(body) {
		return false
	}
	damaged, _ := unicode.UTF8.NewDecoder().Bytes(body) // it replaces what is invalid, and so cannot fail
	doc, err := s.h.read(damaged, never)
	return err == nil && doc.Fingerprint == stored.Fingerprint
}

// refresh fingerprints a stored document again if the rules have changed since it was read,
// so that neither an upgrade nor a new --noise pattern shows as a change.
func (s *shelf) refresh(ctx context.Context, digest catalog.Digest) error {
	doc := s.docs[digest]
	if doc.Rules == s.h.Reader.Rules() {
		return nil
	}
	body, err := s.bodyIfStored(ctx, digest)
	if err != nil {
		return err
	}
	again, unreadable := s.h.read(body, never)
	if unreadable == nil {
		doc.Fingerprint, doc.Rules, doc.Variant = again.Fingerprint, again.Rules, ""
		s.docs[digest] = doc
		s.reread[digest] = true
	}
	return nil
}

// body gives a document's bytes from the shelf, or else from the store.
func (s *shelf) body(ctx context.Context, digest catalog.Digest) ([]byte, error) {
	body := s.docs[digest].Body
	if body != nil {
		return body, nil
	}
	doc, err := s.h.store.Description(ctx, digest)
	return doc.Body, err
}

// bodyIfStored is body, but gives no bytes for a document that was redacted during this run.
func (s *shelf) bodyIfStored(ctx context.Context, digest catalog.Digest) ([]byte, error) {
	body, err := s.body(ctx, digest)
	if errors.Is(err, errkind.ErrNotFound) {
		return nil, nil
	}
	return body, err
}

// handOver adds to u the documents that the changes need, and the verdicts on them.
func (s *shelf) handOver(ctx context.Context, changes []catalog.Change, stored map[catalog.ID]catalog.Record, u *runstate.Update) error {
	for digest := range s.reread {
		u.Reread = append(u.Reread, s.docs[digest])
	}
	needed := map[catalog.Digest]bool{}
	for _, change := range changes {
		needed[change.Data.Description] = true
		needed[change.Data.Imports] = true
	}
	for digest, doc := range s.docs {
		if doc.Body == nil || !needed[digest] {
			continue
		}
		if doc.Index == nil && doc.ImportedBy == "" { // it looked like noise, but is another service's first
			indexed, err := s.h.read(doc.Body, always)
			if err != nil {
				return err
			}
			doc.Index = indexed.Index
		}
		u.Documents = append(u.Documents, doc)
	}
	return s.judge(ctx, changes, stored, u)
}

func (h *Harvest) read(body []byte, wantIndex func(fingerprint string) bool) (documents.Document, error) {
	h.cpu <- struct{}{}
	defer func() { <-h.cpu }()
	return indexer.ReadIf(h.Reader, body, wantIndex)
}

// always and never say whether read is to index a description for search.
func always(string) bool { return true }
func never(string) bool  { return false }
