package legacy

import (
	"cmp"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/details"
)

// The tree of a company. A type's name gives its element's, hence BusinessIdChange.
type (
	Company struct {
		CompanyForm            string
		DetailsURI             string `soap:"detailsUri"`
		BusinessID             string `soap:"businessId" rest:"businessCode" at:"-1"`
		Name                   string
		RegistrationDate       time.Time `optional:""`
		BusinessAddresses      []BusinessAddress
		BusinessAuxiliaryNames []BusinessAuxiliaryName
		BusinessIDChanges      []BusinessIdChange `soap:"businessIdChanges"`
		BusinessLines          []BusinessLine
		BusinessNames          []BusinessName
		CompanyForms           []CompanyForm
		ContactDetails         []ContactDetail
		Languages              []Language
		Liquidations           []Liquidation
		RegisteredEntries      []RegisteredEntry
		RegisteredOffices      []RegisteredOffice
		Stamps                 `at:"-1"`
	}
	Dates struct {
		RegistrationDate, EndDate time.Time `optional:""`
	}
	BusinessAddress struct {
		Source, Version                int64 `key:""`
		CareOf, Street, PostCode, City string
		Language                       string `key:""`
		Type                           int64  `key:""`
		Country                        string
		RegistrationDate               time.Time `optional:""`
		EndDate                        time.Time `optional:"" rest:"-"`
		Stamps
	}
	BusinessIdChange struct {
		Source                          int64 `key:""`
		Description, Reason, ChangeDate string
		Change                          string `key:""`
		OldID                           string `soap:"oldBusinessId" key:""`
		NewID                           string `soap:"newBusinessId" key:""`
		Language                        string `key:""`
		Stamps
	}
	CompanyForm struct {
		Source, Version int64 `key:""`
		Name            string
		Language        string `key:""`
		Type            int64  `key:""`
		Dates
		Stamps
	}
	ContactDetail struct {
		Source, Version int64  `key:""`
		Language        string `key:""`
		Value           string
		Type            string `key:""`
		Dates
		Stamps
	}
	Language struct {
		Source, Version int64 `key:"" at:"-1"`
		Name            string
		Language        string `key:"" at:"-1"`
		Dates
		Stamps
	}
	Liquidation struct {
		Source, Version int64 `key:"" at:"-1"`
		Name            string
		Language        string `key:"" at:"-1"`
		Type            int64  `key:"" rest:"-"`
		Dates
		Stamps
	}
	RegisteredEntry struct {
		Description      string `key:""`
		Status, Register int64  `key:""`
		Language         string `key:""`
		Authority        int64  `key:""`
		Dates
		Stamps
	}

	ordered = struct {
		Source, Ordering, Version int64 `key:""`
		Name                      string
		Language                  string `key:""`
		Dates
		Stamps
	}
	BusinessAuxiliaryName ordered
	BusinessLine          ordered
	BusinessName          ordered
	RegisteredOffice      ordered
)

// A calendar puts a register's dates at midnight in the server's zone.
type calendar struct{ zone *time.Location }

func (c calendar) dates(v details.Validity) Dates {
	return Dates{v.Registered.In(c.zone), v.Ended.In(c.zone)}
}

func orderedRows[T ~ordered](c calendar, rows []details.CompanyRow) []T {
	return convert(rows, func(r details.CompanyRow) T {
		return T(ordered{r.Source, r.Ordering, r.Version, r.Name, r.Language, c.dates(r.Validity), Stamps(r.Imported)})
	})
}

func (c calendar) companyOf(r catalog.Record) Company {
	return c.company(r.ID, r.Name, *cmp.Or(r.Details.YTJ, &details.Company{}))
}

// company builds a company's tree. Only imported rows have stamps at this point.
func (c calendar) company(id catalog.ID, name string, d details.Company) Company {
	return Company{
		d.Form, d.DetailsURI, id.Organization().Key, name, d.Registered.In(c.zone),
		convert(d.Addresses, func(a details.CompanyAddress) BusinessAddress {
			return BusinessAddress{
				a.Source, a.Version, a.CareOf, a.Street, a.PostCode, a.City, a.Language, a.Type, a.Country,
				a.Registered.In(c.zone), a.Ended.In(c.zone), Stamps(a.Imported),
			}
		}),
		orderedRows[BusinessAuxiliaryName](c, d.AuxiliaryNames),
		convert(d.IDChanges, func(r details.BusinessIDChange) BusinessIdChange {
			return BusinessIdChange{
				r.Source, r.Description, r.Reason, r.ChangeDate, r.Change, r.OldID, r.NewID, r.Language, Stamps(r.Imported),
			}
		}),
		orderedRows[BusinessLine](c, d.BusinessLines),
		orderedRows[BusinessName](c, d.Names),
		convert(d.Forms, func(r details.CompanyRow) CompanyForm {
			return CompanyForm{r.Source, r.Version, r.Name, r.Language, r.Type, c.dates(r.Validity), Stamps(r.Imported)}
		}),
		convert(d.Contacts, func(r details.CompanyContact) ContactDetail {
			return ContactDetail{r.Source, r.Version, r.Language, r.Value, r.Type, c.dates(r.Validity), Stamps(r.Imported)}
		}),
		convert(d.Languages, func(r details.CompanyRow) Language {
			return Language{r.Source, r.Version, r.Name, r.Language, c.dates(r.Validity), Stamps(r.Imported)}
		}),
		convert(d.Liquidations, func(r details.CompanyRow) Liquidation {
			return Liquidation{r.Source, r.Version, r.Name, r.Language, r.Type, c.dates(r.Validity), Stamps(r.Imported)}
		}),
		convert(d.RegisteredEntries, func(r details.RegisteredEntry) RegisteredEntry {
			dates := Dates{r.Registered.In(c.zone), r.Ended.In(c.zone)}
			return RegisteredEntry{r.Description, r.Status, r.Register, r.Language, r.Authority, dates, Stamps(r.Imported)}
		}),
		orderedRows[RegisteredOffice](c, d.RegisteredOffices),
		Stamps(d.Imported),
	}
}

// report adds the name of each list in which a row changed, once.
func (o Company) report(c *changes) {
	once(c, "Company", o)
	once(c, "BusinessAddress", o.BusinessAddresses...)
	once(c, "BusinessAuxiliaryName", o.BusinessAuxiliaryNames...)
	once(c, "BusinessIdChange", o.BusinessIDChanges...)
	once(c, "BusinessLine", o.BusinessLines...)
	once(c, "BusinessName", o.BusinessNames...)
	once(c, "CompanyForm", o.CompanyForms...)
	once(c, "ContactDetail", o.ContactDetails...)
	once(c, "Language", o.Languages...)
	once(c, "Liquidation", o.Liquidations...)
	once(c, "RegisteredEntry", o.RegisteredEntries...)
	once(c, "RegisteredOffice", o.RegisteredOffices...)
}
