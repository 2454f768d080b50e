package registry

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/details"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("XRCAT_SAMPLES")
	if dir == "" {
		t.Skip("XRCAT_SAMPLES does not name a directory of captured replies")
	}
	data, err := os.ReadFile(filepath.Join(dir, "registries", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// summary gives a record's name, form, status and addresses on a line.
func summary(r catalog.Record) string {
	parts := []string{r.Name, r.LegalForm, string(r.Status)}
	for _, a := range r.Addresses {
		parts = append(parts, join(", ", a.Type, a.CareOf, a.Street, a.PostalCode, a.City, a.Country))
	}
	return strings.Join(parts, " | ")
}

func TestCapturedCompany(t *testing.T) {
	r := find(t, open(t, replying(200, sample(t, "ytj-v3-company-0250345-3.json")), Config{Name: "ytj"}), "0250345-3")[0]
	equal(t, "id", r.ID, "ytj:0250345-3")
	equal(t, "summary", summary(r), "Accountor Group Oy | Limited company | active | "+
		"postal, Keilaniementie 1, 02150, ESPOO, FI | visiting, Keilaniementie 1, 02150, ESPOO, FI")
	equal(t, "names", r.Names, []catalog.Text{{Type: "auxiliary", Value: "Generis"}})
	equal(t, "contacts", r.Contacts, []catalog.Contact{{Type: "web", Value: "www.accountor.fi"}})
	d := r.Details.YTJ
	equal(t, "form and date", d.Form+" "+string(d.Registered), "OY 1979-01-05")
	equal(t, "rows", []int{len(d.Names), len(d.Forms), len(d.BusinessLines), len(d.Contacts), len(d.RegisteredEntries)}, []int{2, 3, 3, 3, 6})
	equal(t, "former name", d.Names[1], details.CompanyRow{
		Name: "Calcyteam Oy", Code: "1", Validity: details.Validity{Source: 1, Version: 2, Registered: "2000-09-27", Ended: "2016-01-28"},
	})
}

func TestCapturedPageOfCompanies(t *testing.T) {
	body := sample(t, "ytj-v3-companies-page-excerpt.json")
	var page struct {
		Companies []struct{ BusinessID struct{ Value string } }
	}
	if err := json.Unmarshal([]byte(body), &page); err != nil {
		t.Fatal(err)
	}
	source := open(t, replying(200, body), Config{Name: "ytj"})
	got, statuses := map[string]string{}, map[catalog.OrganizationStatus]int{}
	for _, company := range page.Companies {
		r := find(t, source, company.BusinessID.Value)[0]
		if r.Name == "" || r.LegalForm == "" || strings.Contains(asJSON(t, r), "c/o") {
			t.Errorf("record = %s", asJSON(t, r))
		}
		got[r.Code] = summary(r)
		statuses[r.Status]++
	}
	equal(t, "statuses", statuses, map[catalog.OrganizationStatus]int{"active": 14, "bankrupt": 1, "ceased": 13})
	for code, want := range map[string][]string{
		"0100002-9": {"Artjärven Metalli Oy | Limited company | ceased"},
		"0100004-5": {"Artjärven Kauppakeskus Oy | Mutual", "Laukkakatu 6, 15830"},
		"0100009-6": {"Artjärven Kotiseutuyhdistys r.y. |", "| active |"},
		"0100036-0": {"postal, PL 16, 07230"},
		"0100076-6": {"| bankrupt |", "visiting, Bellinmäki, 02740"},
		"0100204-0": {"Brand Factory Finland Oy |"},
		"0100360-9": {"Amoila Oy | Limited company | active"},
		"0100378-0": {"visiting, Ahventie 4 B 38, 02170"},
	} {
		for _, part := range want {
			if !strings.Contains(got[code], part) {
				t.Errorf("%s is %q, want %q in it", code, got[code], part)
			}
		}
	}
}

func TestPTVFixture(t *testing.T) {
	r := find(t, open(t, replying(200, sample(t, "ptv-v11-organization-list.fixture.json")), Config{Name: "ptv"}), "1234567-1")[0]
	equal(t, "summary", summary(r), "Some Name | Municipality | active | "+
		"postal, Address part 1, 12314, Some post office, FI | visiting, Address part 1, 12345, Some post office, FI")
	equal(t, "contacts, descriptions and a street's languages",
		[]int{len(r.Contacts), len(r.Descriptions), len(r.Details.PTV.Addresses[0].Street.Names)}, []int{3, 2, 6})
}

func TestCapturedEstonianRow(t *testing.T) {
	r := find(t, estonia(t, sample(t, "ee-lihtandmed-head.csv")), "12652512", "12417834")[0]
	equal(t, "summary", summary(r), "001 Kinnisvara OÜ | Osaühing | active | "+
		"registered, Õismäe tee 78-9, 13513, Haabersti linnaosa, Tallinn, Harju maakond, EE")
	d := r.Details.Ariregister
	equal(t, "details", []string{d.VATNumber, string(d.Registered), d.LocalityCode}, []string{"EE101721589", "2014-04-25", "0176"})
}
