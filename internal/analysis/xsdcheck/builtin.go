package xsdcheck

import (
	"encoding/base64"
	"encoding/hex"
	"math/big"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A value is a text that has been read by a built-in type.
type value struct {
	builtin, text string
	// length counts characters, bytes or items.
	length int
	// amount is a number, or the seconds of a date or a time.
	amount *big.Rat
	zoned  bool
}

func (a value) equals(b value) bool {
	if a.amount != nil && b.amount != nil {
		return a.amount.Cmp(b.amount) == 0 && a.zoned == b.zoned
	}
	return a.text == b.text
}

func (a value) near(b value) bool {
	distance := new(big.Rat).Sub(a.amount, b.amount)
	return distance.Abs(distance).Cmp(big.NewRat(14*3600, 1)) <= 0
}

const ncName = `[\pL_][\pL\pM0-9._\-]*`

func whole(expression string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + expression + `)$`) }

var (
	integerText = whole(`[+-]?\d+`)
	decimalText = whole(`[+-]?(\d+(\.\d*)?|\.\d+)`)
	doubleText  = whole(`[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?|-?INF|NaN`)
	// plainURI matches the URIs that every validator accepts. They differ on what else they do.
	plainURI = whole(`([a-z]+:)?[\w./@-]*`)

	spellings = map[string]*regexp.Regexp{
		"boolean": whole(`true|false|1|0`), "language": whole(`[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*`),
		"NCName": whole(ncName), "ID": whole(ncName), "QName": whole(ncName),
		"Name": whole(`[\pL_:][\pL\pM0-9._:\-]*`), "NMTOKEN": whole(`[\pL\pM0-9._:\-]+`),
		"duration": whole(`-?P(\d+Y)?(\d+M)?(\d+D)?(T(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?`),
	}
	// integerRanges holds the least and the greatest value of each integer type that has one.
	integerRanges = map[string][2]string{
		"integer": {}, "nonNegativeInteger": {"0"}, "positiveInteger": {"1"}, "nonPositiveInteger": {1: "0"}, "negativeInteger": {1: "-1"},
		"long": {"-9223372036854775808", "9223372036854775807"}, "int": {"-2147483648", "2147483647"},
		"short": {"-32768", "32767"}, "byte": {"-128", "127"}, "unsignedLong": {"0", "18446744073709551615"},
		"unsignedInt": {"0", "4294967295"}, "unsignedShort": {"0", "65535"}, "unsignedByte": {"0", "255"},
	}
	layouts = map[string]string{
		"dateTime": "2006-01-02T15:04:05", "date": "2006-01-02", "time": "15:04:05", "gYear": "2006",
		"gYearMonth": "2006-01", "gMonth": "--01", "gMonthDay": "--01-02", "gDay": "---02",
	}
	// oddMoment matches what XML Schema may allow and the time package does not read: long or negative years, and 24:00.
	oddMoment = regexp.MustCompile(`^\d{5}|^-\d{4}|24:00:00`)
)

// maxDigits is the most digits that every validator can hold.
const maxDigits = 24

func (v *Validator) builtinValue(text, builtin string) (read value, valid bool) {
	v.budget.Spend(1 + len(text)/16)
	anyText := builtin == "string" || builtin == "normalizedString" || builtin == "anySimpleType" || builtin == "anyType"
	if !anyText {
		text = description.Fold(text)
	}
	read = value{builtin: builtin, text: text, length: utf8.RuneCountInString(text)}
	_, isInteger := integerRanges[builtin]
	switch {
	case anyText, builtin == "token":
		return read, true
	case isInteger, builtin == "decimal", builtin == "float", builtin == "double":
		return v.number(read)
	case layouts[builtin] != "":
		return v.moment(read)
	case builtin == "duration":
		return read, spellings[builtin].MatchString(text) && !strings.HasSuffix(text, "P") && !strings.HasSuffix(text, "T")
	case builtin == "boolean":
		read.text = strings.NewReplacer("1", "true", "0", "false").Replace(text)
		return read, spellings[builtin].MatchString(text)
	case spellings[builtin] != nil:
		return read, spellings[builtin].MatchString(text)
	case builtin == "hexBinary":
		bytes, err := hex.DecodeString(text)
		read.length = len(bytes)
		return read, err == nil
	case builtin == "base64Binary":
		bytes, err := base64.StdEncoding.Strict().DecodeString(strings.ReplaceAll(text, " ", ""))
		read.length = len(bytes)
		return read, err == nil
	case builtin == "NMTOKENS":
		read, valid = v.list(text, schemaType{builtin: "NMTOKEN"})
		return read, valid && text != ""
	}
	v.unsure = v.unsure || builtin != "anyURI" || !plainURI.MatchString(text)
	return read, true
}

func (v *Validator) number(read value) (value, bool) {
	limits, isInteger := integerRanges[read.builtin]
	spelling := doubleText
	if isInteger {
		spelling = integerText
	} else if read.builtin == "decimal" {
		spelling = decimalText
	}
	if !spelling.MatchString(read.text) {
		return read, false
	}
	if len(read.text) > maxDigits {
		v.unsure = true
		return read, false
	}
	v.budget.Spend(20)
	read.amount, _ = new(big.Rat).SetString(read.text) // INF and NaN have no amount
	if read.amount != nil && spelling == doubleText {
		rounded, _ := read.amount.Float64()
		if read.builtin == "float" {
			rounded = float64(float32(rounded))
		}
		read.amount = read.amount.SetFloat64(rounded)
	}
	least, hasLeast := new(big.Rat).SetString(limits[0])
	most, hasMost := new(big.Rat).SetString(limits[1])
	return read, (!hasLeast || read.amount.Cmp(least) >= 0) && (!hasMost || read.amount.Cmp(most) <= 0)
}

func (v *Validator) moment(read value) (value, bool) {
	v.unsure = v.unsure || oddMoment.MatchString(read.text)
	for _, zone := range []string{"", "Z07:00"} {
		if moment, err := time.Parse(layouts[read.builtin]+zone, read.text); err == nil {
			read.amount = big.NewRat(moment.UnixMilli(), 1000)
			read.zoned = zone != ""
			return read, !strings.HasPrefix(read.text, "0000")
		}
	}
	return read, false
}
