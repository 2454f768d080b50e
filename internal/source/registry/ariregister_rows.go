package registry

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/details"
)

const (
	codeColumn   = "ariregistri_kood"
	nameColumn   = "nimi"
	formColumn   = "ettevotja_oiguslik_vorm"
	statusColumn = "ettevotja_staatus"
	soleTrader   = "Füüsilisest isikust ettevõtja"
	maxRow       = 1 << 20
)

var estonianStatuses = map[string]catalog.OrganizationStatus{
	"R": catalog.StatusActive, "L": catalog.StatusInLiquidation, "N": catalog.StatusBankrupt, "K": catalog.StatusCeased,
}

// rows returns the rows of the given codes. It reads to the end, since only the whole file shows that a code is absent.
func (a *ariregister) rows(ctx context.Context, file io.Reader, codes []string) ([]catalog.Record, error) {
	// The size limit is renewed for each row, so that a stray quotation mark cannot turn the rest of the file into one
	// row.
	allowance := &io.LimitedReader{R: file, N: maxRow}
	buffer := bufio.NewReaderSize(allowance, 64<<10)
	if start, _ := buffer.Peek(len(bom)); string(start) == bom {
		_, _ = buffer.Discard(len(bom)) // what was peeked at can be discarded
	}
	table := csv.NewReader(buffer)
	table.Comma, table.LazyQuotes, table.ReuseRecord = ';', true, true
	columns, err := a.columns(table)
	if err != nil {
		return nil, err
	}
	wanted := make(map[string]bool, len(codes))
	for _, code := range codes {
		wanted[code] = true
	}
	var records []catalog.Record
	for count, codeAt := 0, columns[codeColumn]; ctx.Err() == nil; count++ {
		fields, err := table.Read()
		switch {
		case allowance.N == 0:
			return nil, a.invalid("sent a file with a row over the limit of 1 MiB", "")
		case errors.Is(err, io.EOF) && count == 0:
			return nil, a.invalid("sent a file without rows", "")
		case errors.Is(err, io.EOF):
			return byID(records), nil
		case err != nil:
			return nil, err
		}
		allowance.N = maxRow
		row := estonianRow{columns, fields}
		if wanted[strings.TrimSpace(fields[codeAt])] && (a.soleTraders || !strings.EqualFold(row.get(formColumn), soleTrader)) {
			records = append(records, row.record())
		}
	}
	return nil, ctx.Err()
}

// columns reads the header.
func (a *ariregister) columns(table *csv.Reader) (map[string]int, error) {
	header, err := table.Read()
	if err != nil {
		return nil, err
	}
	columns := make(map[string]int, len(header))
	for i, name := range header {
		columns[strings.ToLower(strings.TrimSpace(name))] = i
	}
	for _, name := range []string{codeColumn, nameColumn, formColumn, statusColumn} {
		if _, found := columns[name]; !found {
			return nil, a.invalid("sent something other than its daily file: there is no column "+name, strings.Join(header, ";"))
		}
	}
	return columns, nil
}

type estonianRow struct {
	columns map[string]int
	fields  []string
}

func (r estonianRow) get(column string) string {
	if i, found := r.columns[column]; found {
		return strings.TrimSpace(r.fields[i])
	}
	return ""
}

func (r estonianRow) record() catalog.Record {
	registered, _ := time.Parse("2.1.2006", r.get("ettevotja_esmakande_kpv")) // one that cannot be read is left out
	o := catalog.Organization{
		Code: r.get(codeColumn), LegalForm: r.get(formColumn), Status: estonianStatuses[strings.ToUpper(r.get(statusColumn))],
		Details: details.Document{Ariregister: &details.Ariregister{
			LegalFormSubtype: r.get("ettevotja_oigusliku_vormi_alaliik"),
			VATNumber:        r.get("kmkr_nr"),
			StatusCode:       r.get(statusColumn),
			StatusText:       r.get("ettevotja_staatus_tekstina"),
			Registered:       details.DateOf(registered),
			LocalityCode:     r.get("asukoha_ehak_kood"),
			AddressID:        r.get("ads_adr_id"),
			FullAddress:      r.get("ads_normaliseeritud_taisaadress"),
			Page:             r.get("teabesysteemi_link"),
		}},
	}
	address := catalog.PostalAddress{
		Street:     cmp.Or(r.get("asukoht_ettevotja_aadressis"), r.get("ettevotja_aadress")),
		PostalCode: r.get("indeks_ettevotja_aadressis"),
		City:       r.get("asukoha_ehak_tekstina"),
	}
	if address != (catalog.PostalAddress{}) {
		address.Type = "registered"
		if address.City != "" { // an Estonian locality, which an address abroad lacks
			address.Country = "EE"
		}
		o.Addresses = []catalog.PostalAddress{address}
	}
	return record(concerns.Ariregister, o.Code, r.get(nameColumn), o)
}
