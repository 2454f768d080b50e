package registries

import (
	"fmt"
	"hash/crc32"
	"time"
)

// BusinessID returns the nth of a series of distinct Finnish business IDs.
// It steps by two because, of two neighbouring numbers, at most one has no check digit.
func BusinessID(n int) string { return BusinessIDFrom(9_000_000 + 2*n) }

// BusinessIDFrom returns the first valid Finnish business ID whose seven digits are at least number.
func BusinessIDFrom(number int) string {
	for ; ; number++ {
		digits := fmt.Sprint(number)
		r := weigh(digits, 7, 9, 10, 5, 8, 4, 2)
		if r != 1 { // a remainder of 1 has no check digit
			return fmt.Sprintf("%s-%d", digits, (11-r)%11)
		}
	}
}

// RegistryCode returns the nth of a series of distinct Estonian registry codes.
func RegistryCode(n int) string { return RegistryCodeOf(1_900_000 + n) }

// RegistryCodeOf adds the check digit to the first seven digits of an Estonian registry code.
func RegistryCodeOf(number int) string {
	digits := fmt.Sprint(number)
	r := weigh(digits, 1, 2, 3, 4, 5, 6, 7)
	if r == 10 {
		r = weigh(digits, 3, 4, 5, 6, 7, 8, 9) % 10
	}
	return digits + fmt.Sprint(r)
}

func weigh(digits string, weights ...int) (sum int) {
	for i, weight := range weights {
		sum += weight * int(digits[i]-'0')
	}
	return sum % 11
}

// words are the same thing in Finnish, Swedish and English.
type words struct{ fi, sv, en string }

type town struct {
	name           words
	postCode, code string
}

var (
	towns = []town{
		{words{fi: "HELSINKI", sv: "HELSINGFORS"}, "00100", "091"},
		{words{fi: "ESPOO", sv: "ESBO"}, "02100", "049"},
		{words{fi: "TAMPERE", sv: "TAMMERFORS"}, "33100", "837"},
		{words{fi: "TURKU", sv: "ÅBO"}, "20100", "853"},
		{words{fi: "OULU", sv: "ULEÅBORG"}, "90100", "564"},
	}
	streets = []words{
		{fi: "Rajapinnankatu", sv: "Gränssnittsgatan"}, {fi: "Väylätie", sv: "Farledsvägen"},
		{fi: "Sanomakuja", sv: "Budskapsgränden"}, {fi: "Luettelonranta", sv: "Katalogstranden"},
	}
	trades = []struct {
		code string
		name words
	}{
		{"62010", words{"Ohjelmistojen kehitys", "Programutveckling", "Software development"}},
		{"49410", words{"Tavarankuljetus maanteitse", "Godstransport på väg", "Road haulage"}},
		{"65121", words{"Vahinkovakuutus", "Skadeförsäkring", "Non-life insurance"}},
		{"35130", words{"Sähkön jakelu", "Distribution av el", "Electricity distribution"}},
	}
	estonianTowns = []struct{ name, county, postCode, code string }{
		{"Kesklinna linnaosa, Tallinn", "Harju maakond", "10111", "0298"},
		{"Tartu linn", "Tartu maakond", "51003", "8151"},
		{"Pärnu linn", "Pärnu maakond", "80010", "6619"},
	}
	estonianStreets = []string{"Liidese tn", "Sõnumi tee", "Kataloogi pst", "Päringu põik"}
)

// pick chooses the same item for the same entry every time.
func pick[T any](e Entry, items []T) T { return items[e.number(len(items))] }

func (e Entry) number(below int) int {
	return int(crc32.ChecksumIEEE([]byte(e.Code)) % uint32(below))
}

func (e Entry) house() string  { return fmt.Sprint(1 + e.number(47)) }
func (e Entry) box() string    { return fmt.Sprint(10 + e.number(89)) }
func (e Entry) domain() string { return "org" + e.Code + ".example" }
func (e Entry) phone() string  { return fmt.Sprintf("29 000 %04d", e.number(9973)) }

func (e Entry) founded() time.Time { return time.Date(1992, 1, 1+e.number(9001), 0, 0, 0, 0, time.UTC) }

// modified returns a registry's own modification time. After Shuffle it is different in every reply.
func (r *Registries) modified() string {
	at := time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC)
	if r.shuffler != nil {
		at = at.Add(time.Duration(r.shuffler.IntN(1e6)) * time.Second)
	}
	return at.Format("2006-01-02T15:04:05")
}
