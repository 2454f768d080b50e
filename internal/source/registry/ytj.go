package registry

import (
	"context"
	"net/url"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/details"
)

// ytj is version 3 of PRH's open data interface.
type ytj struct {
	*client
	companies *url.URL
	careOf    bool
}

func (y *ytj) find(ctx context.Context, code string) ([]catalog.Record, error) {
	var reply struct {
		TotalResults *int
		Companies    []ytjCompany
	}
	if err := y.getJSON(ctx, y.companies, url.Values{"businessId": {code}}, &reply); err != nil {
		return nil, err
	}
	for _, company := range reply.Companies {
		if company.BusinessID.Value == code {
			return []catalog.Record{company.record(y.careOf)}, nil
		}
	}
	// Only a count of 0 means that YTJ has no such company. A page of other companies proves nothing.
	if reply.TotalResults == nil || *reply.TotalResults != 0 || len(reply.Companies) > 0 {
		return nil, y.invalid("answered without saying whether it knows the business ID", "")
	}
	return nil, nil
}

// A ytjCompany is a company as YTJ sends it. It leaves out lastModified, which can change when no published value has.
type ytjCompany struct {
	BusinessID struct {
		Value            string
		RegistrationDate details.Date
	}
	EUID             struct{ Value string }
	Names            []ytjItem
	MainBusinessLine struct {
		ytjItem
		TypeCodeSet string
	}
	Website struct {
		ytjItem
		URL string
	}
	CompanyForms      []ytjItem
	CompanySituations []ytjItem
	RegisteredEntries []struct {
		ytjItem
		Register, Authority scalar
	}
	Addresses                   []ytjAddress
	TradeRegisterStatus, Status scalar
	RegistrationDate, EndDate   details.Date
}

// ytjItem has the fields that YTJ's lists share.
type ytjItem struct {
	Type, Version, Source     scalar
	Name                      string
	RegistrationDate, EndDate details.Date
	Descriptions              []struct {
		LanguageCode scalar
		Description  string
	}
}

type ytjAddress struct {
	ytjItem
	Street, BuildingNumber, Entrance, ApartmentNumber, ApartmentIDSuffix string
	PostOfficeBox, PostCode, Co, Country, FreeAddressLine                string
	PostOffices                                                          []ytjPostOffice
}

type ytjPostOffice struct {
	City                           string
	LanguageCode, MunicipalityCode scalar
}
