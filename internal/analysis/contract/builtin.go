package contract

import "math"

// integerRanges holds the bounds of XML Schema's integer types, exactly enough to order them.
var integerRanges = map[string][2]float64{
	"integer":            {math.Inf(-1), math.Inf(1)},
	"nonNegativeInteger": {0, math.Inf(1)},
	"positiveInteger":    {1, math.Inf(1)},
	"nonPositiveInteger": {math.Inf(-1), 0},
	"negativeInteger":    {math.Inf(-1), -1},
	"long":               {math.MinInt64, math.MaxInt64},
	"int":                {math.MinInt32, math.MaxInt32},
	"short":              {math.MinInt16, math.MaxInt16},
	"byte":               {math.MinInt8, math.MaxInt8},
	"unsignedLong":       {0, math.MaxUint64},
	"unsignedInt":        {0, math.MaxUint32},
	"unsignedShort":      {0, math.MaxUint16},
	"unsignedByte":       {0, math.MaxUint8},
}

// wider gives, for a built-in type, the next that takes all its values and is of the same family.
var wider = map[string]string{
	"ID": "NCName", "IDREF": "NCName", "ENTITY": "NCName", "NCName": "Name", "Name": "NMTOKEN", "language": "NMTOKEN",
	"NMTOKEN": "token", "token": "normalizedString", "normalizedString": "string", "anyURI": "string", "swaRef": "anyURI",
	"string": "anySimpleType", "anySimpleType": "anyType",
	"integer": "decimal", "decimal": "double", "float": "double",
}

// holds reports whether every value of the built-in type inner is one of outer too.
func holds(outer, inner string) bool {
	if in, whole := integerRanges[inner]; whole {
		if out, alsoWhole := integerRanges[outer]; alsoWhole {
			return out[0] <= in[0] && in[1] <= out[1]
		}
		if outer == "float" {
			return true
		}
		inner = "integer"
	}
	for ; inner != ""; inner = wider[inner] {
		if inner == outer {
			return true
		}
	}
	return false
}

// takesAnyText reports a type that accepts the written form of every other.
func takesAnyText(name string) bool { return holds(name, "token") }
