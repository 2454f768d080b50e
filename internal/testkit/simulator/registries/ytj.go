package registries

import (
	"net/http"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

func (r *Registries) ytj(w http.ResponseWriter, request *http.Request) {
	companies := list{}
	if e, found := r.entries[request.URL.Query().Get("businessId")]; found && e.finnish() && !e.Public {
		companies = append(companies, r.company(e))
	}
	r.reply(w, object{"totalResults": len(companies), "companies": companies})
}

func (r *Registries) company(e Entry) object {
	const ended = "2025-02-28"
	founded, town, trade := e.founded().Format(time.DateOnly), pick(e, towns), pick(e, trades)
	item := func(kind any, fields object) object {
		fields["type"], fields["registrationDate"], fields["source"] = kind, founded, "1"
		return fields
	}
	described := func(w words) list {
		return list{
			object{"languageCode": "1", "description": w.fi},
			object{"languageCode": "2", "description": w.sv},
			object{"languageCode": "3", "description": w.en},
		}
	}
	address := func(kind int, fields object) object {
		fields["postCode"], fields["postOffices"] = town.postCode, list{
			object{"city": town.name.fi, "languageCode": "1", "municipalityCode": town.code},
			object{"city": town.name.sv, "languageCode": "2", "municipalityCode": town.code},
		}
		return item(kind, fields)
	}
	entry := func(register, authority string) object {
		return item("1", object{"register": register, "authority": authority, "descriptions": described(words{"Rekisterissä", "Registrerad", "Registered"})})
	}
	name := item("1", object{"name": e.Name, "version": 1})
	names := list{name}
	if e.OtherName != "" {
		names = append(names, item("2", object{"name": e.OtherName, "version": 1}))
	}
	company := object{
		"businessId":        object{"value": e.Code, "registrationDate": founded, "source": "3"},
		"euId":              object{"value": "FIFPRO." + e.Code, "source": "1"},
		"names":             names,
		"mainBusinessLine":  item(trade.code, object{"typeCodeSet": "TOIMI3", "descriptions": described(trade.name)}),
		"website":           object{"url": "www." + e.domain(), "registrationDate": founded, "source": "0"},
		"companyForms":      list{item("16", object{"version": 1, "descriptions": described(words{"Osakeyhtiö", "Aktiebolag", "Limited company"})})},
		"companySituations": list{},
		"registeredEntries": list{entry("1", "2"), entry("4", "1")},
		"addresses": list{
			address(1, object{"street": pick(e, streets).fi, "buildingNumber": e.house(), "entrance": "", "co": ""}),
			address(2, object{"street": "", "postOfficeBox": e.box(), "co": e.careOf()}),
		},
		"tradeRegisterStatus": "1", "status": "2", "registrationDate": founded, "lastModified": r.modified(),
	}
	switch e.Status {
	case catalog.StatusBankrupt:
		company["companySituations"] = list{object{"type": "KONK", "registrationDate": ended, "source": "1"}}
	case catalog.StatusInLiquidation:
		company["companySituations"] = list{object{"type": "SELTILA", "registrationDate": ended, "source": "1"}}
	case catalog.StatusCeased:
		company["tradeRegisterStatus"] = "4"
		company["endDate"] = ended
		company["addresses"] = list{}
		name["endDate"] = ended
	}
	return company
}

func (e Entry) careOf() string {
	if e.CareOf == "" {
		return ""
	}
	return "c/o " + e.CareOf
}
