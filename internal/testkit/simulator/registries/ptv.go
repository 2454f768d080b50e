package registries

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

const ptvCap, ptvPageSize = 100, 1000

// A unit is an organisation in PTV: an entry itself, as part 0, or one of its departments.
type unit struct {
	Entry
	part int
}

func (r *Registries) units(keep func(unit) bool) (units []unit) {
	for _, e := range r.sorted() {
		for part := 0; e.finnish() && e.Public && part <= e.Parts; part++ {
			if u := (unit{e, part}); keep(u) {
				units = append(units, u)
			}
		}
	}
	return units
}

func (u unit) guid() string {
	return uuid.NewSHA1(uuid.NameSpaceOID, fmt.Append(nil, u.Code, "/", u.part)).String()
}

func (u unit) parent() any {
	if u.part == 0 {
		return nil
	}
	return unit{u.Entry, 0}.guid()
}

// listed is false for every tenth department, which stands for one with no published service.
func (u unit) listed() bool { return u.part%10 != 9 }

// names returns the unit's names by language. A department's do not depend on its parent's, so a rename changes one
// record.
func (u unit) names() map[string]string {
	switch {
	case u.part > 0:
		return map[string]string{"fi": fmt.Sprint("Palveluyksikkö ", u.part), "sv": fmt.Sprint("Serviceenhet ", u.part)}
	case u.OtherName != "":
		return map[string]string{"fi": u.Name, "sv": u.OtherName}
	}
	return map[string]string{"fi": u.Name}
}

func (u unit) summary(language string) string {
	if language == "sv" {
		return "Offentliga tjänster för invånare och företag."
	}
	return "Julkisia palveluja asukkaille ja yrityksille."
}

func (u unit) north() int { return 6_670_000 + u.number(9001) }
func (u unit) east() int  { return 380_000 + u.number(7001) }

func (r *Registries) ptvByCode(w http.ResponseWriter, request *http.Request) {
	code := request.PathValue("code")
	r.ptvReply(w, r.units(func(u unit) bool { return u.Code == code }), "Organizations with code '"+code+"' not found.")
}

func (r *Registries) ptvByGUIDs(w http.ResponseWriter, request *http.Request) {
	guids := strings.Split(request.URL.Query().Get("guids"), ",")
	if len(guids) > ptvCap {
		writeJSON(w, http.StatusBadRequest, object{"guids": list{"At most 100 are allowed."}})
		return
	}
	r.ptvReply(w, r.units(func(u unit) bool { return slices.Contains(guids, u.guid()) }), "Organizations not found.")
}

func (r *Registries) ptvReply(w http.ResponseWriter, units []unit, notFound string) {
	switch {
	case len(units) == 0:
		writeJSON(w, http.StatusNotFound, object{"errorMessage": notFound})
	case len(units) > ptvCap:
		writeJSON(w, http.StatusInternalServerError, object{"errorMessage": "An unexpected error occurred."})
	default:
		var organizations list
		for _, u := range units {
			organizations = append(organizations, r.ptvOrganization(u))
		}
		r.reply(w, organizations)
	}
}

func (r *Registries) ptvPage(w http.ResponseWriter, request *http.Request) {
	units, number, pages := page(r.units(unit.listed), request, ptvPageSize)
	var items list
	for _, u := range units {
		items = append(items, object{"id": u.guid(), "name": u.names()["fi"], "parentOrganizationId": u.parent()})
	}
	r.reply(w, object{"pageNumber": number, "pageSize": ptvPageSize, "pageCount": pages, "itemList": items})
}

func page(all []unit, request *http.Request, size int) (units []unit, number, pages int) {
	number, _ = strconv.Atoi(request.URL.Query().Get("page")) // none is the first
	number, pages = max(number, 1), (len(all)+size-1)/size
	if number > pages {
		return nil, number, pages
	}
	return all[(number-1)*size : min(number*size, len(all))], number, pages
}

func (r *Registries) ptvOrganization(u unit) object {
	town := pick(u.Entry, towns)
	both := func(w words) list {
		return list{object{"language": "fi", "value": w.fi}, object{"language": "sv", "value": w.sv}}
	}
	place := func(fields object) object {
		fields["postalCode"], fields["postOffice"] = town.postCode, both(town.name)
		fields["municipality"] = object{"code": town.code, "name": both(town.name)}
		return fields
	}
	var names, descriptions, parts list
	for _, language := range []string{"fi", "sv"} {
		if name, has := u.names()[language]; has {
			names = append(names, object{"language": language, "type": "Name", "value": name})
			descriptions = append(descriptions, object{"language": language, "type": "Summary", "value": u.summary(language)})
		}
	}
	for part := 1; u.part == 0 && part <= u.Parts; part++ {
		sub := unit{u.Entry, part}
		parts = append(parts, object{"id": sub.guid(), "name": sub.names()["fi"]})
	}
	return object{
		"id": u.guid(), "parentOrganizationId": u.parent(), "oid": nil, "businessCode": u.Code, "subOrganizations": parts,
		"organizationType": "State", "publishingStatus": "Published", "modified": r.modified() + ".123456",
		"organizationNames": names, "organizationDescriptions": descriptions,
		"emails":   list{object{"language": "fi", "value": "kirjaamo@" + u.domain(), "description": "Kirjaamo"}},
		"webPages": list{object{"language": "fi", "url": "https://www." + u.domain(), "value": "Verkkosivut"}},
		"phoneNumbers": list{object{
			"language": "fi", "prefixNumber": "+358", "number": u.phone(), "isFinnishServiceNumber": false,
			"additionalInformation": "Vaihde", "serviceChargeType": "Chargeable", "chargeDescription": nil,
		}},
		"addresses": list{
			object{"type": "Visiting", "subType": "Street", "country": "FI", "postOfficeBoxAddress": nil, "streetAddress": place(object{
				"street": both(pick(u.Entry, streets)), "streetNumber": u.house(), "additionalInformation": list{},
				"latitude": strconv.Itoa(u.north()), "longitude": strconv.Itoa(u.east()), "coordinateState": "Ok",
			})},
			object{"type": "Postal", "subType": "PostOfficeBox", "country": "FI", "streetAddress": nil, "postOfficeBoxAddress": place(object{
				"postOfficeBox":         both(words{fi: "PL " + u.box(), sv: "PB " + u.box()}),
				"additionalInformation": list{object{"language": "fi", "value": u.careOf()}},
			})},
		},
	}
}
