package registries

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

const dailyFile = "ettevotja_rekvisiidid__lihtandmed.csv.zip"

// EstonianHeader gives the columns of the daily file.
func EstonianHeader() []string {
	return strings.Fields(`nimi ariregistri_kood ettevotja_oiguslik_vorm ettevotja_oigusliku_vormi_alaliik kmkr_nr
		ettevotja_staatus ettevotja_staatus_tekstina ettevotja_esmakande_kpv ettevotja_aadress asukoht_ettevotja_aadressis
		asukoha_ehak_kood asukoha_ehak_tekstina indeks_ettevotja_aadressis ads_adr_id ads_ads_oid
		ads_normaliseeritud_taisaadress teabesysteemi_link`)
}

// EstonianRow gives the entry's row in the daily file.
func (e Entry) EstonianRow() []string {
	form, vat := "Osaühing", fmt.Sprint("EE", 109_000_000+e.number(999_983))
	switch {
	case e.SoleTrader:
		form = "Füüsilisest isikust ettevõtja"
	case e.Public:
		form, vat = "Täidesaatva riigivõimu asutus või riigi muu institutsioon", ""
	}
	status, statusText := "R", "Registrisse kantud"
	switch e.Status {
	case catalog.StatusInLiquidation:
		status, statusText = "L", "Likvideerimisel"
	case catalog.StatusBankrupt:
		status, statusText = "N", "Pankrotis"
	}
	town, street := pick(e, estonianTowns), pick(e, estonianStreets)+" "+e.house()
	return []string{
		e.Name, e.Code, form, "", vat, status, statusText, e.founded().Format("02.01.2006"), "", street,
		town.code, town.name + ", " + town.county, town.postCode, fmt.Sprint(2_000_000 + e.number(999_979)), "",
		town.county + ", " + town.name + ", " + street, "https://ariregister.example/est/company/" + e.Code,
	}
}

func (r *Registries) ariregister(w http.ResponseWriter, request *http.Request) {
	// Like the real file, this one always has a company that is not a member.
	rows := [][]string{Entry{Code: RegistryCode(-1), Name: `Kõrvaline; "Näidis" OÜ`}.EstonianRow()}
	for _, e := range r.sorted() {
		if !e.finnish() && e.Status != catalog.StatusCeased {
			rows = append(rows, e.EstonianRow())
		}
	}
	etag := fmt.Sprintf(`"%.8x"`, sha256.Sum256(fmt.Append(nil, r.edition, rows)))
	w.Header().Set("ETag", etag)
	if request.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	if r.shuffler != nil {
		r.shuffler.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	file, err := zipped(slices.Insert(rows, 0, EstonianHeader()))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/zip")
	_, _ = file.WriteTo(w)
}

func zipped(rows [][]string) (*bytes.Buffer, error) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	entry, err := archive.Create(strings.TrimSuffix(dailyFile, ".zip"))
	if err != nil {
		return nil, err
	}
	_, err = entry.Write([]byte("\uFEFF"))
	table := csv.NewWriter(entry)
	table.Comma = ';'
	return &file, errors.Join(err, table.WriteAll(rows), archive.Close())
}
