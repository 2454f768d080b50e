package legacy

import (
	"errors"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/lister/internal/legacy/wire"
)

// Stamps are the times that end each element of a tree.
type Stamps struct {
	Created, Changed, Fetched time.Time
	Removed                   time.Time `optional:""`
}

// The tree of ListMembers. CKAN fails on a key that it does not know, so nothing may be added.
type (
	Member struct {
		XRoadInstance, MemberClass, MemberCode, Name string
		Subsystems                                   []Subsystem
		Stamps
	}
	Subsystem struct {
		SubsystemCode string
		Services      []Service
		Stamps
	}
	Service struct {
		ServiceCode    string
		ServiceVersion *wire.Version
		ServiceType    catalog.ServiceType
		WSDL           *WSDL    `soap:"wsdl"`
		OpenAPI        *OPENAPI `soap:"openapi"`
		Stamps
	}
	WSDL struct {
		ExternalID string `soap:"externalId"`
		Stamps
	}
	OPENAPI WSDL
)

func memberOf(n *legacydata.Node) Member {
	id := n.ID.Member()
	return Member{id.Instance, id.Class, id.Code, n.Name, convert(n.Children, subsystemOf), Stamps(n.Stamps)}
}

func subsystemOf(n *legacydata.Node) Subsystem {
	return Subsystem{n.ID.Subsystem().Code, convert(n.Children, serviceOf), Stamps(n.Stamps)}
}

func serviceOf(n *legacydata.Node) Service {
	id := n.ID.Service()
	s := Service{ServiceCode: id.Code, ServiceVersion: orNull(wire.Version(id.Version)), ServiceType: n.Type, Stamps: Stamps(n.Stamps)}
	d := n.Description
	switch {
	case d != nil && n.Type == catalog.SOAP:
		s.WSDL = &WSDL{d.ExternalID, Stamps(d.Stamps)}
	case d != nil && n.Type == catalog.OpenAPI:
		s.OpenAPI = &OPENAPI{d.ExternalID, Stamps(d.Stamps)}
	}
	return s
}

func (c call) listMembers(in period) (out struct{ MemberList wire.Stream[Member] }, err error) {
	window, err := c.window(in)
	if err != nil {
		return out, fault("startDateTime and endDateTIme parameters are missing")
	}
	members, err := c.Store.MemberTrees(c.ctx, &window)
	out.MemberList = streamOf(members, memberOf)
	return out, err
}

type descriptionRequest struct {
	ExternalID wire.Param `soap:"externalId"`
}

func (c call) getWSDL(in descriptionRequest) (out struct{ Wsdl wire.CDATA }, err error) {
	doc, err := c.Store.ExternalDescription(c.ctx, catalog.SOAP, in.ExternalID.Text)
	if err != nil {
		return out, orFault(err, "wsdl with external id %s not found", in.ExternalID)
	}
	text, err := description.Unicode(doc.Body)
	out.Wsdl = wire.CDATA(text)
	return out, err
}

func (c call) getOpenAPI(in descriptionRequest) (out struct{ Openapi string }, err error) {
	doc, err := c.Store.ExternalDescription(c.ctx, catalog.OpenAPI, in.ExternalID.Text)
	if err != nil {
		return out, orFault(err, "OpenApi with external id %s not found", in.ExternalID)
	}
	if c.adapter && doc.MediaType == "application/yaml" { // CKAN saves whatever it gets as service.json
		parsed, err := c.Reader.Read(doc.Body)
		if err == nil {
			doc.Body, err = parsed.JSON()
		}
		if err != nil {
			return out, faultf("OpenApi with external id %s cannot be given as JSON: %v", in.ExternalID, err)
		}
	}
	out.Openapi, err = description.Unicode(doc.Body)
	return out, err
}

// orFault turns a missing thing into a fault, and leaves any other error as it is.
func orFault(err error, format string, values ...any) error {
	if errors.Is(err, errkind.ErrNotFound) {
		return faultf(format, values...)
	}
	return err
}

type memberRequest struct{ XRoadInstance, MemberClass, MemberCode wire.Param }

func (m memberRequest) id() catalog.MemberID {
	return catalog.MemberID{Instance: m.XRoadInstance.Text, Class: m.MemberClass.Text, Code: m.MemberCode.Text}
}

type serviceRequest struct {
	memberRequest
	ServiceCode, SubsystemCode wire.Param
	ServiceVersion             wire.Param `optional:""`
}

func (c call) getServiceType(in serviceRequest) (out struct{ Type catalog.ServiceType }, err error) {
	subsystem := catalog.SubsystemID{Member: in.id(), Code: in.SubsystemCode.Text}
	id := catalog.ServiceID{Subsystem: subsystem, Code: in.ServiceCode.Text, Version: in.ServiceVersion.Text}
	service, err := c.Store.Record(c.ctx, id.ID())
	out.Type = knownType(service.Type)
	return out, orFault(err, `Service with xRoadInstance "%s", memberClass "%s", memberCode "%s", `+
		`subsystemCode "%s", serviceCode "%s" and serviceVersion "%s" not found`,
		in.XRoadInstance, in.MemberClass, in.MemberCode, in.SubsystemCode, in.ServiceCode, in.ServiceVersion)
}

// knownType is for the replies that have no word for an unknown type.
func knownType(t catalog.ServiceType) catalog.ServiceType {
	if t == catalog.SOAP || t == catalog.OpenAPI {
		return t
	}
	return catalog.REST
}

func (c call) isProvider(in memberRequest) (out struct{ Provider bool }, err error) {
	member, err := c.Store.Record(c.ctx, in.id().ID())
	if err == nil && !member.Active() {
		err = errkind.ErrNotFound
	}
	if err != nil {
		return out, orFault(err, `Member with xRoadInstance "%s", memberClass "%s" and memberCode "%s" not found`,
			in.XRoadInstance, in.MemberClass, in.MemberCode)
	}
	services, err := c.Store.Records(c.ctx, queries.Query{Kind: catalog.KindService, Under: member.ID, Limit: 1})
	out.Provider = len(services) > 0
	return out, err
}
