package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/details"
)

// ptv11 is version 11 of PTV's interface.
type ptv11 struct {
	*client
	organizations *url.URL
	careOf        bool
	// index is a lock and the value that it guards: whoever takes the value from the channel holds the lock. Unlike
	// with a mutex, the wait can end with a context.
	index chan *ptvIndex
}

func newPTV11(c *client, organizations *url.URL, careOf bool) *ptv11 {
	p := &ptv11{c, organizations, careOf, make(chan *ptvIndex, 1)}
	p.index <- &ptvIndex{}
	return p
}

func (p *ptv11) find(ctx context.Context, code string) ([]catalog.Record, error) {
	found, err := p.byCode(ctx, code)
	if isServerError(err) {
		found, err = p.pastTheCap(ctx, code, err)
	}
	if err != nil {
		return nil, err
	}
	var records []catalog.Record
	for _, o := range found {
		if cmp.Or(o.BusinessCode, code) != code {
			continue
		}
		record := PTVRecord(o.ID, code, o.details(p.careOf))
		if record.Name == "" {
			return nil, p.invalid("sent an organisation without a name", o.ID)
		}
		records = append(records, record)
	}
	if len(records) == 0 && len(found) > 0 {
		return nil, p.invalid("answered about another business ID than the one asked", "")
	}
	return records, nil
}

func (p *ptv11) byCode(ctx context.Context, code string) ([]ptv11Organization, error) {
	return p.several(ctx, p.organizations.JoinPath("businesscode", code), nil)
}

// several asks for organisations in full. PTV answers "none" with a 404, and so does a wrong address. So a 404 means
// "none" only if its body is PTV's own message.
func (p *ptv11) several(ctx context.Context, address *url.URL, query url.Values) ([]ptv11Organization, error) {
	var found []ptv11Organization
	err := p.getJSON(ctx, address, query, &found)
	message := ptvMessage(err, http.StatusNotFound)
	switch {
	case strings.Contains(message, "organization") && strings.Contains(message, "not found"):
		return nil, nil
	case err != nil:
		return nil, err
	case found == nil || slices.ContainsFunc(found, func(o ptv11Organization) bool { return blank(o.ID) }):
		return nil, p.invalid("answered with something other than organisations", "")
	}
	return found, nil
}

// ptvMessage gives, in lower case, what PTV itself said in a refusal of that status.
func ptvMessage(err error, status int) string {
	var reply struct{ ErrorMessage string }
	r, ok := errors.AsType[*refusal](err)
	if !ok || r.status != status || json.Unmarshal(r.body, &reply) != nil {
		return ""
	}
	return strings.ToLower(reply.ErrorMessage)
}

type ptv11Organization struct {
	ID, OID, ParentOrganizationID, BusinessCode string
	OrganizationType, PublishingStatus          string
	OrganizationNames, OrganizationDescriptions ptv11Texts
	SubOrganizations                            []struct{ ID string }
	Emails                                      []struct{ Language, Value, Description string }
	WebPages                                    []struct{ Language, URL, Value string }
	PhoneNumbers                                []struct {
		Language, PrefixNumber, Number                              string
		AdditionalInformation, ServiceChargeType, ChargeDescription string
		IsFinnishServiceNumber                                      bool
	}
	Addresses []struct {
		Type, SubType, Country                            string
		StreetAddress, PostOfficeBoxAddress, OtherAddress *ptv11Place
		ForeignAddress                                    ptv11Texts
	}
}

type ptv11Texts []struct{ Language, Type, Value string }

type ptv11Place struct {
	Street, PostOfficeBox, PostOffice, AdditionalInformation ptv11Texts
	StreetNumber, PostalCode, CoordinateState                string
	Latitude, Longitude                                      scalar
	Municipality                                             *struct {
		Code string
		Name ptv11Texts
	}
}

func (o ptv11Organization) details(careOf bool) details.PTV {
	d := details.PTV{
		Parent: o.ParentOrganizationID, OID: o.OID, OrganizationType: o.OrganizationType, PublishingStatus: o.PublishingStatus,
		Names: o.OrganizationNames.details(), Descriptions: o.OrganizationDescriptions.details(),
	}
	for _, e := range o.Emails {
		d.Emails = append(d.Emails, details.PTVEmail{Language: e.Language, Value: e.Value, Description: e.Description})
	}
	for _, w := range o.WebPages {
		d.WebPages = append(d.WebPages, details.PTVWebPage{Language: w.Language, URL: w.URL, Value: w.Value})
	}
	for _, p := range o.PhoneNumbers {
		d.Phones = append(d.Phones, details.PTVPhone{
			Language: p.Language, Prefix: p.PrefixNumber, Number: p.Number, FinnishServiceNumber: p.IsFinnishServiceNumber,
			AdditionalInformation: p.AdditionalInformation, ChargeType: p.ServiceChargeType, ChargeDescription: p.ChargeDescription,
		})
	}
	for _, a := range o.Addresses {
		d.Addresses = append(d.Addresses, details.PTVAddress{
			Type: a.Type, SubType: a.SubType, Country: a.Country, Foreign: a.ForeignAddress.details(),
			Street: a.StreetAddress.details(), Box: a.PostOfficeBoxAddress.details(), Other: a.OtherAddress.details(),
		})
	}
	if !careOf {
		withoutCareOf(d.Addresses)
	}
	return d
}

func (texts ptv11Texts) details() []details.PTVText {
	var list []details.PTVText
	for _, text := range texts {
		list = append(list, details.PTVText{Language: text.Language, Type: text.Type, Value: text.Value})
	}
	return ptvTexts(list...)
}

func (p *ptv11Place) details() *details.PTVPlace {
	if p == nil {
		return nil
	}
	place := &details.PTVPlace{
		Names: slices.Concat(p.Street, p.PostOfficeBox).details(), StreetNumber: p.StreetNumber, PostalCode: p.PostalCode,
		PostOffices: p.PostOffice.details(), AdditionalInformation: p.AdditionalInformation.details(),
		Latitude: string(p.Latitude), Longitude: string(p.Longitude), CoordinateState: p.CoordinateState,
	}
	if p.Municipality != nil {
		place.Municipality = &details.PTVMunicipality{Code: p.Municipality.Code, Names: p.Municipality.Name.details()}
	}
	return place
}
