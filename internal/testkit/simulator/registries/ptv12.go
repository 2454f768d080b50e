package registries

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func keyed(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("X-Api-Key") != Key {
			problem(w, http.StatusForbidden, "Invalid or missing api key")
			return
		}
		handler(w, request)
	}
}

func problem(w http.ResponseWriter, status int, detail string) {
	writeJSON(w, status, object{"title": http.StatusText(status), "status": status, "detail": detail})
}

func (r *Registries) ptv12Search(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	size, err := strconv.Atoi(query.Get("pageSize"))
	if err != nil || size < 1 || size > 100 || !query.Has("page") {
		problem(w, http.StatusBadRequest, "page and pageSize are required")
		return
	}
	codes := strings.Split(query.Get("businessIds"), ",")
	all := r.units(func(u unit) bool { return slices.Contains(codes, u.Code) })
	units, number, pages := page(all, request, size)
	items := list{}
	for _, u := range units {
		if u.part == 2 { // a search can give a stub
			items = append(items, object{"contentId": u.guid()})
		} else {
			items = append(items, r.ptv12Organization(u))
		}
	}
	r.reply(w, object{"page": number, "pageSize": size, "totalItems": len(all), "totalPages": pages, "items": items})
}

func (r *Registries) ptv12ByGUID(w http.ResponseWriter, request *http.Request) {
	units := r.units(func(u unit) bool { return u.guid() == request.PathValue("guid") })
	if len(units) == 0 {
		problem(w, http.StatusNotFound, "No such content")
		return
	}
	r.reply(w, r.ptv12Organization(units[0]))
}

func (r *Registries) ptv12Organization(u unit) object {
	versions := object{}
	for language, name := range u.names() {
		version := object{"name": name, "alternativeName": nil, "isAlternativeNamePrimary": false, "summary": u.summary(language)}
		if language == "fi" {
			version["contactEmails"] = list{object{"email": "kirjaamo@" + u.domain(), "additionalInformation": "Kirjaamo"}}
			version["contactWebPages"] = list{object{"name": "Verkkosivut", "url": "https://www." + u.domain()}}
			version["contactPhoneNumbers"] = list{object{
				"type": "InternationalPhone", "dialCode": "+358", "number": u.phone(), "chargeType": "Chargeable", "additionalInformation": "Vaihde",
			}}
		}
		versions[language] = version
	}
	postCode, street := pick(u.Entry, towns).postCode, pick(u.Entry, streets)
	return object{
		"contentId": u.guid(), "parentOrganizationContentId": u.parent(), "businessId": u.Code, "oid": nil,
		"organizationType": "State", "publishedAt": r.modified() + "Z", "languageVersions": versions,
		"location": object{"streetAddresses": list{object{
			"streetName": object{"fi": street.fi, "sv": street.sv}, "addressDetail": u.house(), "postalCode": postCode,
			"coordinates": list{object{"system": "EPSG:3067", "source": "NLS", "northing": u.north(), "easting": u.east()}},
		}}},
		"contactAddresses": object{"postOfficeBoxAddresses": list{object{
			"postOfficeBox": object{"fi": "PL " + u.box(), "sv": "PB " + u.box()}, "postalCode": postCode,
			"additionalInformation": object{"fi": u.careOf()},
		}}},
	}
}
