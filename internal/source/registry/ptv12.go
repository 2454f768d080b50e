package registry

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/details"
	"github.com/xrcat/xrcat/internal/model/faults"
)

// ptv12 is version 12 of PTV's interface. It takes twenty IDs in a call, but does not say
// how they are separated, and a wrong guess would look like "not found". So it is asked for one.
type ptv12 struct {
	*client
	organizations *url.URL
	careOf        bool
}

func (p *ptv12) find(ctx context.Context, code string) ([]catalog.Record, error) {
	rows, err := p.search(ctx, code)
	if err != nil {
		return nil, err
	}
	var records []catalog.Record
	for _, guid := range slices.Sorted(maps.Keys(rows)) {
		o := rows[guid]
		if !o.whole() {
			o, err = p.byGUID(ctx, guid)
			if err != nil {
				return nil, err
			}
		}
		if cmp.Or(o.BusinessID, code) == code {
			records = append(records, PTVRecord(guid, code, o.details(p.careOf)))
		}
	}
	if len(records) == 0 && len(rows) > 0 {
		return nil, p.invalid("answered about another business ID than the one asked", "")
	}
	return records, nil
}

// search reads every page. Rows can move between pages meanwhile, so they are counted.
func (p *ptv12) search(ctx context.Context, code string) (map[string]ptv12Organization, error) {
	rows := map[string]ptv12Organization{}
	for page := 1; ; page++ {
		var reply struct {
			TotalItems *int
			TotalPages int
			Items      []ptv12Organization
		}
		query := url.Values{"businessIds": {code}, "page": {strconv.Itoa(page)}, "pageSize": {"100"}}
		if err := p.getJSON(ctx, p.organizations.JoinPath("search"), query, &reply); err != nil {
			return nil, err
		}
		before := len(rows)
		for _, row := range reply.Items {
			if !blank(row.ContentID) {
				rows[row.ContentID] = row
			}
		}
		if page < reply.TotalPages && reply.TotalPages <= maxPages && len(rows) > before {
			continue
		}
		if reply.TotalItems == nil || *reply.TotalItems != len(rows) {
			return nil, p.invalid("did not send as many organisations as it said it had", "")
		}
		return rows, nil
	}
}

func (p *ptv12) byGUID(ctx context.Context, guid string) (o ptv12Organization, err error) {
	err = p.getJSON(ctx, p.organizations.JoinPath(url.PathEscape(guid)), nil, &o)
	if r, ok := errors.AsType[*refusal](err); ok && r.Reason == faults.Setup {
		// The search was answered, so neither the address nor the key is wrong.
		return o, p.fault("listed an organisation that it then did not give", r.Detail)
	}
	if err == nil && !o.named() {
		return o, p.invalid("sent an organisation without a name", guid)
	}
	return o, err
}

type ptv12Organization struct {
	ContentID, ParentOrganizationContentID, BusinessID, OID, OrganizationType string

	LanguageVersions           map[string]ptv12Version
	ContactAddresses, Location *ptv12Addresses
}

type ptv12Version struct {
	Name, AlternativeName, Summary, Description string

	ContactEmails       []struct{ Email, AdditionalInformation string }
	ContactWebPages     []struct{ Name, URL string }
	ContactPhoneNumbers []struct{ Type, Number, DialCode, ChargeType, ChargeDescription, AdditionalInformation string }
}

type ptv12Addresses struct {
	StreetAddresses, PostOfficeBoxAddresses, OtherAddresses []ptv12Place

	ForeignAddresses []struct {
		Address     ptv12Texts
		CountryCode string
	}
}

type ptv12Place struct {
	StreetName, PostOfficeBox, AdditionalInformation ptv12Texts
	AddressDetail, PostalCode                        string
	Coordinates                                      []ptv12Point
}

type ptv12Point struct {
	Source            string
	Easting, Northing scalar
}

// ptv12Texts is text by language.
type ptv12Texts map[string]string

func (o ptv12Organization) named() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.LanguageVersions)), func(v ptv12Version) bool { return !blank(v.Name) })
}

// whole reports whether o is a complete organisation. A search can return a stub instead.
func (o ptv12Organization) whole() bool {
	return o.named() && o.BusinessID != "" && o.OrganizationType != "" && (o.Location != nil || o.ContactAddresses != nil)
}

// details converts o to the terms of version 11. Version 12 serves only published organisations.
func (o ptv12Organization) details(careOf bool) details.PTV {
	d := details.PTV{
		Parent: o.ParentOrganizationContentID, OID: o.OID, OrganizationType: o.OrganizationType, PublishingStatus: "Published",
		Addresses: append(o.Location.details("Visiting"), o.ContactAddresses.details("Postal")...),
	}
	for language, v := range o.LanguageVersions {
		text := func(kind, value string) details.PTVText {
			return details.PTVText{Language: language, Type: kind, Value: value}
		}
		d.Names = append(d.Names, ptvTexts(text("Name", v.Name), text("AlternativeName", v.AlternativeName))...)
		d.Descriptions = append(d.Descriptions, ptvTexts(text("Summary", v.Summary), text("Description", v.Description))...)
		for _, e := range v.ContactEmails {
			d.Emails = append(d.Emails, details.PTVEmail{Language: language, Value: e.Email, Description: e.AdditionalInformation})
		}
		for _, w := range v.ContactWebPages {
			d.WebPages = append(d.WebPages, details.PTVWebPage{Language: language, URL: w.URL, Value: w.Name})
		}
		for _, p := range v.ContactPhoneNumbers {
			d.Phones = append(d.Phones, details.PTVPhone{
				Language: language, Prefix: p.DialCode, Number: p.Number, FinnishServiceNumber: p.Type == "DomesticPhone",
				AdditionalInformation: p.AdditionalInformation, ChargeType: p.ChargeType, ChargeDescription: p.ChargeDescription,
			})
		}
	}
	if !careOf {
		withoutCareOf(d.Addresses)
	}
	return d
}

func (a *ptv12Addresses) details(kind string) (list []details.PTVAddress) {
	if a == nil {
		return nil
	}
	for _, place := range a.StreetAddresses {
		list = append(list, details.PTVAddress{Type: kind, SubType: "Street", Country: "FI", Street: place.details()})
	}
	for _, place := range a.PostOfficeBoxAddresses {
		list = append(list, details.PTVAddress{Type: kind, SubType: "PostOfficeBox", Country: "FI", Box: place.details()})
	}
	for _, place := range a.OtherAddresses {
		list = append(list, details.PTVAddress{Type: kind, SubType: "Other", Country: "FI", Other: place.details()})
	}
	for _, abroad := range a.ForeignAddresses {
		list = append(list, details.PTVAddress{Type: kind, SubType: "Foreign", Country: abroad.CountryCode, Foreign: abroad.Address.details()})
	}
	return list
}

var coordinateStates = map[string]string{"NLS": "Ok", "User": "EnteredByUser", "AccessibilityRegister": "EnteredByAR"}

func (p ptv12Place) details() *details.PTVPlace {
	place := &details.PTVPlace{
		Names: append(p.StreetName.details(), p.PostOfficeBox.details()...), StreetNumber: p.AddressDetail,
		PostalCode: p.PostalCode, AdditionalInformation: p.AdditionalInformation.details(),
	}
	if len(p.Coordinates) > 0 {
		// Version 11 has room for one point. Prefer the one that a person entered to the surveyed one.
		point := slices.MaxFunc(p.Coordinates, func(a, b ptv12Point) int {
			return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Northing, b.Northing), cmp.Compare(a.Easting, b.Easting))
		})
		place.Latitude, place.Longitude = string(point.Northing), string(point.Easting)
		place.CoordinateState = coordinateStates[point.Source]
	}
	return place
}

func (texts ptv12Texts) details() []details.PTVText {
	var list []details.PTVText
	for language, value := range texts {
		list = append(list, details.PTVText{Language: language, Value: value})
	}
	return ptvTexts(list...)
}
