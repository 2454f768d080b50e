package scalar

// A family is a group of built-in types whose values are measured and ordered in the same way.
type family uint8

const (
	texts family = iota
	numbers
	booleans
	moments // dates and times
	hexBytes
	base64Bytes
	lists
)

// A builtin is a type of XML Schema or of JSON, or a format of OpenAPI.
type builtin struct {
	family family
	// parent names a type that takes every value of this one.
	parent string
	// spelling is an XML Schema pattern for the texts that are allowed. It is empty if all are.
	spelling string
	samples  []string
	// least and most are the range of a number.
	least, most string
	whole       bool
	// layout is how the time package reads a moment without its zone.
	layout string
	// advisory marks a type of which validators check no more than they do of its parent.
	advisory bool
	// contextual marks a type whose values must be declared elsewhere in the message.
	contextual bool
}

// The types of JSON. They differ from those of XML Schema in how values are spelt.
const (
	JSONString  = "JSON string"
	JSONNumber  = "JSON number"
	JSONInteger = "JSON integer"
	JSONBoolean = "JSON boolean"
)

const (
	decimalText = `[+\-]?(\d+(\.\d*)?|\.\d+)`
	doubleText  = decimalText + `([eE][+\-]?\d+)?|-?INF|NaN`
	monthText   = `(0[1-9]|1[0-2])`
	dayText     = `(0[1-9]|[12]\d|3[01])`
	dateText    = `\d{4}-` + monthText + `-` + dayText
	timeText    = `([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?`
	zoneText    = `(Z|[+\-](0\d|1[0-4]):[0-5]\d)`
	base64Text  = `([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[AEIMQUYcgkosw048]=|[A-Za-z0-9+/][AQgw]==)?`
	// Names are kept to the letters of Latin-1 and Latin Extended-A, on which all editions of XML agree.
	nameStart    = `A-Za-z_À-ÖØ-öø-ıĴ-ľŁ-ňŊ-ž`
	nameLetter   = nameStart + `0-9.\-`
	ncNameText   = `[` + nameStart + `][` + nameLetter + `]*`
	clockText    = `T(\d+H(\d+M)?(\d+(\.\d+)?S)?|\d+M(\d+(\.\d+)?S)?|\d+(\.\d+)?S)`
	durationText = `-?P((\d+Y(\d+M)?(\d+D)?|\d+M(\d+D)?|\d+D)(` + clockText + `)?|` + clockText + `)`
	hostText     = `[A-Za-z0-9]([A-Za-z0-9.\-]*[A-Za-z0-9])?`
	octetText    = `(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	floatLimit   = "340282346638528859811704183484516925440"
)

func textType(parent, spelling string, samples ...string) *builtin {
	return &builtin{parent: parent, spelling: spelling, samples: append(samples, "a")}
}

func wholeType(least, most string) *builtin {
	return &builtin{family: numbers, parent: "integer", spelling: `[+\-]?\d+`, samples: []string{"1"}, least: least, most: most, whole: true}
}

func momentType(spelling, layout, sample string) *builtin {
	return &builtin{family: moments, spelling: spelling + zoneText + "?", layout: layout, samples: []string{sample}}
}

func textFormat(spelling, sample string) *builtin {
	return &builtin{parent: JSONString, spelling: spelling, samples: []string{sample}, advisory: true}
}

func numberFormat(least, most string) *builtin {
	return &builtin{family: numbers, parent: JSONNumber, least: least, most: most, advisory: true}
}

var builtins = map[string]*builtin{
	"anySimpleType": textType("", ""), "string": textType("", ""), "normalizedString": textType("", ""), "token": textType("", ""),
	"NMTOKEN":  textType("", `[:`+nameLetter+`]+`),
	"Name":     textType("NMTOKEN", `[:`+nameStart+`][:`+nameLetter+`]*`),
	"NCName":   textType("Name", ncNameText),
	"ID":       textType("NCName", ncNameText),
	"language": textType("NCName", `[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*`, "en"),
	"QName":    textType("Name", ncNameText+`(:`+ncNameText+`)?`),
	"IDREF":    {parent: "NCName", spelling: ncNameText, samples: []string{"a"}, contextual: true},
	"ENTITY":   {parent: "NCName", spelling: ncNameText, samples: []string{"a"}, contextual: true},
	"NOTATION": {parent: "QName", spelling: ncNameText, samples: []string{"a"}, contextual: true},
	"anyURI":   {parent: "string", spelling: `\S*`, samples: []string{"urn:a"}, advisory: true},
	"swaRef":   {parent: "anyURI", spelling: `\S*`, samples: []string{"cid:a"}, advisory: true},
	"duration": textType("", durationText, "P1D"),

	"boolean":      {family: booleans, spelling: `true|false|1|0`, samples: []string{"true", "false", "1", "0"}},
	"hexBinary":    {family: hexBytes, spelling: `([0-9a-fA-F]{2})*`, samples: []string{"61"}},
	"base64Binary": {family: base64Bytes, spelling: base64Text, samples: []string{"YQ=="}},
	"list":         {family: lists},

	"double":  {family: numbers, spelling: doubleText, samples: []string{"1", "1.5", "1E3"}},
	"decimal": {family: numbers, parent: "double", spelling: decimalText, samples: []string{"1", "1.5"}},
	"integer": {family: numbers, parent: "decimal", spelling: `[+\-]?\d+`, samples: []string{"1"}, whole: true},
	"float": {
		family: numbers, parent: "double", spelling: doubleText, samples: []string{"1", "1.5", "1E3"},
		least: "-" + floatLimit, most: floatLimit, advisory: true,
	},
	"nonNegativeInteger": wholeType("0", ""), "positiveInteger": wholeType("1", ""),
	"nonPositiveInteger": wholeType("", "0"), "negativeInteger": wholeType("", "-1"),
	"long": wholeType("-9223372036854775808", "9223372036854775807"), "unsignedLong": wholeType("0", "18446744073709551615"),
	"int": wholeType("-2147483648", "2147483647"), "unsignedInt": wholeType("0", "4294967295"),
	"short": wholeType("-32768", "32767"), "unsignedShort": wholeType("0", "65535"),
	"byte": wholeType("-128", "127"), "unsignedByte": wholeType("0", "255"),

	"dateTime":   momentType(dateText+"T"+timeText, "2006-01-02T15:04:05", "2030-01-31T12:00:00Z"),
	"date":       momentType(dateText, "2006-01-02", "2030-01-31"),
	"time":       momentType(timeText, "15:04:05", "12:00:00"),
	"gYear":      momentType(`\d{4}`, "2006", "2030"),
	"gYearMonth": momentType(`\d{4}-`+monthText, "2006-01", "2030-01"),
	"gMonth":     momentType(`--`+monthText, "--01", "--01"),
	"gMonthDay":  momentType(`--`+monthText+`-`+dayText, "--01-02", "--01-31"),
	"gDay":       momentType(`---`+dayText, "---02", "---31"),

	JSONString:  textType("", ""),
	JSONBoolean: {family: booleans, spelling: `true|false`, samples: []string{"true", "false"}},
	JSONNumber:  {family: numbers, spelling: `-?(0|[1-9]\d*)(\.\d+)?`, samples: []string{"1", "1.5"}},
	JSONInteger: {family: numbers, parent: JSONNumber, spelling: `-?(0|[1-9]\d*)`, samples: []string{"1"}, whole: true},
}

// formats holds the formats of OpenAPI that limit values. Any other is only a remark.
var formats = map[string]*builtin{
	"int32": numberFormat(builtins["int"].least, builtins["int"].most),
	"int64": numberFormat(builtins["long"].least, builtins["long"].most),
	"float": numberFormat("-"+floatLimit, floatLimit),

	"date":      textFormat(dateText, "2030-01-31"),
	"date-time": textFormat(dateText+"T"+timeText+zoneText, "2030-01-31T12:00:00Z"),
	"time":      textFormat(timeText+zoneText, "12:00:00Z"),
	"duration":  textFormat(durationText, "P1D"),
	"byte":      textFormat(base64Text, "YQ=="),
	"uuid":      textFormat(`[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`, "00000000-0000-4000-8000-000000000000"),
	"email":     textFormat(`[A-Za-z0-9._+\-]+@`+hostText, "a@example.org"),
	"hostname":  textFormat(hostText, "example.org"),
	"uri":       textFormat(`[A-Za-z][A-Za-z0-9+.\-]*:\S*`, "https://example.org/"),
	"ipv4":      textFormat(octetText+`(\.`+octetText+`){3}`, "192.0.2.1"),
	"ipv6":      textFormat(`[0-9a-fA-F]{0,4}(:[0-9a-fA-F]{0,4}){2,7}`, "2001:db8::1"),
}

// listTypes gives the item of each list that XML Schema has built in.
var listTypes = map[string]string{"NMTOKENS": "NMTOKEN", "IDREFS": "IDREF", "ENTITIES": "ENTITY"}

// IsBuiltin reports whether XML Schema has a simple type of that name.
func IsBuiltin(name string) bool {
	return builtins[name] != nil && name != "list" || listTypes[name] != ""
}

// takesAnyText reports whether the type refuses nothing.
func (b *builtin) takesAnyText() bool { return b.family == texts && b.spelling == "" }

// includes reports whether the type takes every value of another, as far as their descent shows.
func (b *builtin) includes(inner *builtin) bool {
	for ; inner != nil; inner = builtins[inner.parent] {
		if inner == b {
			return b.family != lists
		}
	}
	return b.takesAnyText()
}
