package livecheck

import (
	"context"
	"fmt"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/faults"
)

// Detail fetches a service's description from its provider. If there is none to serve, the error is an *Error. For a
// service that the caller's scopes do not cover, it is errkind.ErrNotFound.
func (s *Service) Detail(ctx context.Context, id catalog.ID, limit time.Duration) (documents.Document, error) {
	if !s.Available() {
		return documents.Document{}, ErrNoCollector
	}
	waiting, cancel := s.within(ctx, limit)
	defer cancel()
	c, err := s.detailCall(ctx, id)
	if err != nil {
		return documents.Document{}, err
	}
	a := s.ask(waiting, c)
	access.Spent(ctx, string(c.target.id), a.waited)
	if problem := a.problem(); problem != nil {
		return documents.Document{}, problem
	}
	banned, err := s.store.Redacted(ctx, a.doc)
	if err != nil {
		return documents.Document{}, err
	}
	if banned {
		return documents.Document{}, &Error{redacted, "The provider still serves a description that the administrator has redacted."}
	}
	return a.doc, nil
}

func (s *Service) detailCall(ctx context.Context, id catalog.ID) (call, error) {
	unknown := fmt.Errorf("service %s: %w", id, errkind.ErrNotFound)
	grant := access.From(ctx)
	if id.Kind() != catalog.KindService || !grant.Covers(access.Descriptions, id) || !grant.Covers(access.Overview, id) {
		return call{}, unknown
	}
	chosen, err := s.choose(ctx, id.Parent())
	if err != nil {
		return call{}, err
	}
	if len(chosen.targets) == 0 {
		return call{}, &Error{"not_hosted", "The subsystem is on no Security Server, or is one that the catalogue does not ask."}
	}
	c := call{chosen.targets[0], catalog.GetOpenAPI, id, time.Now(), chosen.breakers}
	service, known := c.target.services[id]
	switch {
	case !known:
		return c, unknown
	case service.Type == catalog.REST:
		return c, errPlainREST
	case service.Type == catalog.SOAP:
		c.name = catalog.GetWSDL
	}
	return c, nil
}

// read refuses a body that is not the description that was asked for.
func (s *Service) read(name catalog.Call, body []byte) (documents.Document, *faults.Fault) {
	parsed, err := s.reader.Read(body)
	if err != nil || (parsed.Format == description.WSDL) != (name == catalog.GetWSDL) {
		const cause = "the provider's reply is no description of this service"
		return documents.Document{}, &faults.Fault{Reason: faults.InvalidReply, Cause: cause}
	}
	return documents.Document{
		Digest: catalog.DigestOf(body), MediaType: parsed.MediaType, Fingerprint: parsed.Fingerprint, Rules: s.reader.Rules(), Body: body,
	}, nil
}
