package jsondiff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// A Place is where a value travels. It begins the names of rules.
type Place string

// The places. A value inside a body is a property.
const (
	RequestBody      Place = "request-body"
	RequestProperty  Place = "request-property"
	RequestParameter Place = "request-parameter"
	ResponseBody     Place = "response-body"
	ResponseProperty Place = "response-property"
	ResponseHeader   Place = "response-header"
)

// Side gives the side on which the place is.
func (p Place) Side() typegraph.Side {
	if strings.HasPrefix(string(p), "request") {
		return typegraph.Request
	}
	return typegraph.Response
}

func (p Place) property() Place { return Place(p.Side().String() + "-property") }

type rule = typegraph.Rule

// valueRules apply in every place, and propertyRules only to the properties of an object.
var valueRules, propertyRules []rule

func valueRule(name string, levels typegraph.Levels, meaning string) rule {
	valueRules = append(valueRules, rule{Name: name, Levels: levels, Meaning: meaning})
	return valueRules[len(valueRules)-1]
}

func propertyRule(name string, request, response verdict.Level, meaning string) rule {
	propertyRules = append(propertyRules, rule{Name: name, Levels: typegraph.Levels{request, response}, Meaning: meaning})
	return propertyRules[len(propertyRules)-1]
}

// opposites is a rule for a change that allows fewer values, and the rule for the change back.
type opposites struct{ tighter, looser rule }

// opposite makes both rules. The meaning is that of the first.
func opposite(tighter, looser, meaning string) opposites {
	return opposites{valueRule(tighter, typegraph.Tighter, meaning), valueRule(looser, typegraph.Looser, "the reverse of this: "+meaning)}
}

func (o opposites) pick(tighter bool) rule {
	if tighter {
		return o.tighter
	}
	return o.looser
}

// A limit is the rules for a least or a greatest value or count: for one that is new or gone, and for one that has moved.
type limit struct{ stated, moved opposites }

func newLimit(name, what string) limit {
	tighter, looser := "-decreased", "-increased"
	if strings.Contains(name, "min") {
		tighter, looser = looser, tighter
	}
	return limit{
		opposite(name+"-set", name+"-unset", what+" is new"),
		opposite(name+tighter, name+looser, what+" allows less"),
	}
}

var (
	typeChanged    = valueRule("type-changed", typegraph.Always, "the type or the format is another")
	typeRules      = opposite("type-specialized", "type-generalized", "the type or the format takes fewer values")
	typeListRules  = opposite("list-of-types-narrowed", "list-of-types-widened", "one of several types is gone")
	neverRules     = opposite("schema-became-false", "schema-became-not-false", "no value is allowed any more")
	nullRules      = opposite("became-not-nullable", "became-nullable", "null is no longer allowed")
	enumRules      = opposite("became-enum", "became-not-enum", "the values are now listed")
	enumValueRules = opposite("enum-value-removed", "enum-value-added", "an enumeration lost values")
	constRules     = opposite("const-added", "const-removed", "only one value is now allowed")
	constChanged   = valueRule("const-changed", typegraph.Always, "the only value is another")
	patternRules   = opposite("pattern-added", "pattern-removed", "a pattern is new")
	patternChanged = valueRule("pattern-changed", typegraph.Always, "a pattern is another")
	patternWidened = valueRule("pattern-generalized", typegraph.Looser, "a pattern allows more")
	multipleRules  = opposite("multiple-of-set", "multiple-of-unset", "a multipleOf is new")
	multipleMoved  = opposite("multiple-of-specialized", "multiple-of-generalized", "a multipleOf allows less")
	multipleOther  = valueRule("multiple-of-changed", typegraph.Always, "a multipleOf is another")
	uniqueRules    = opposite("unique-items-set", "unique-items-unset", "an array can no longer have equal items")
	closedRules    = opposite("unevaluated-properties-added", "unevaluated-properties-removed", "an object takes no other properties than it names")
	needsRules     = opposite("dependent-required-added", "dependent-required-removed", "one property now requires another")
	anyOfRules     = opposite("any-of-removed", "any-of-added", "an alternative of an anyOf is gone")
	oneOfRules     = opposite("one-of-removed", "one-of-added", "an alternative of a oneOf is gone")
	mappingRules   = opposite("discriminator-mapping-deleted", "discriminator-mapping-added", "a value of a discriminator is gone")
	tagRules       = opposite("discriminator-added", "discriminator-removed", "a discriminator is new")
	tagRenamed     = valueRule("discriminator-property-name-changed", typegraph.Always, "a discriminator is in another property")

	defaultAdded   = valueRule("default-value-added", typegraph.Harmless, "a default is new")
	defaultChanged = valueRule("default-value-changed", typegraph.Harmless, "the default is another")
	defaultRemoved = valueRule("default-value-removed", typegraph.Harmless, "the default is gone")
	deprecated     = valueRule("deprecated", typegraph.Harmless, "it is now deprecated")
	knownValueGone = valueRule("x-extensible-enum-value-removed", typegraph.Levels{verdict.Breaking, verdict.Info}, "an open list of values lost some")
	contentChanged = valueRule("content-media-type-changed", typegraph.Always, "a string holds another media type")

	// conditionRules has the rules for the keywords that only a validator can judge.
	conditionRules = map[string]opposites{
		"not":               opposite("not-added", "not-removed", "a not excludes more"),
		"if":                opposite("if-added", "if-removed", "an if, a then or an else asks more"),
		"contains":          opposite("contains-added", "contains-removed", "a contains asks more"),
		"propertyNames":     opposite("property-names-added", "property-names-removed", "the names of properties are more limited"),
		"dependentSchemas":  opposite("dependent-schema-added", "dependent-schema-removed", "a dependent schema asks more"),
		"patternProperties": opposite("pattern-property-added", "pattern-property-removed", "a patternProperties asks more"),
		"anyOf":             anyOfRules,
		"oneOf":             oneOfRules,
	}

	minimum          = newLimit("min", "a minimum")
	maximum          = newLimit("max", "a maximum")
	exclusiveMinimum = newLimit("exclusive-min", "an exclusive minimum")
	exclusiveMaximum = newLimit("exclusive-max", "an exclusive maximum")
	minLength        = newLimit("min-length", "a least length")
	maxLength        = newLimit("max-length", "a greatest length")
	minItems         = newLimit("min-items", "a least number of items")
	maxItems         = newLimit("max-items", "a greatest number of items")
	minProperties    = newLimit("min-properties", "a least number of properties")
	maxProperties    = newLimit("max-properties", "a greatest number of properties")

	requiredAdded    = propertyRule("required-added", verdict.Breaking, verdict.Info, "a required property is new")
	defaultedAdded   = propertyRule("required-added-with-default", verdict.Breaking, verdict.Info, "a required property is new")
	optionalAdded    = propertyRule("optional-added", verdict.Info, verdict.Info, "an optional property is new")
	requiredRemoved  = propertyRule("required-removed", verdict.Warning, verdict.Breaking, "a property is gone")
	optionalRemoved  = propertyRule("optional-removed", verdict.Warning, verdict.Info, "a property is gone")
	becameRequired   = propertyRule("became-required", verdict.Breaking, verdict.Info, "a property is now required")
	defaultedNeeded  = propertyRule("became-required-with-default", verdict.Breaking, verdict.Info, "a property is now required")
	becameOptional   = propertyRule("became-optional", verdict.Info, verdict.Breaking, "a property is no longer required")
	requiredHidden   = propertyRule("required-hidden", verdict.Warning, verdict.Breaking, "a required property now belongs to the other side alone")
	optionalHidden   = propertyRule("optional-hidden", verdict.Warning, verdict.Info, "an optional property now belongs to the other side alone")
	requiredRevealed = propertyRule("required-revealed", verdict.Breaking, verdict.Info, "a required property no longer belongs to the other side alone")
	optionalRevealed = propertyRule("optional-revealed", verdict.Info, verdict.Info, "an optional property no longer belongs to the other side alone")
)

// irregular gives the released name of each rule that is not simply its place and its own name.
var irregular = map[string]string{
	"request-property-required-added":                "new-required-request-property",
	"request-property-required-added-with-default":   "new-required-request-property-with-default",
	"request-property-optional-added":                "new-optional-request-property",
	"request-property-required-removed":              "request-property-removed",
	"request-property-optional-removed":              "request-property-removed",
	"request-property-required-hidden":               "request-required-property-became-read-only",
	"request-property-optional-hidden":               "request-optional-property-became-read-only",
	"request-property-required-revealed":             "request-required-property-became-not-read-only",
	"request-property-optional-revealed":             "request-optional-property-became-not-read-only",
	"response-property-required-added":               "response-required-property-added",
	"response-property-required-added-with-default":  "response-required-property-added",
	"response-property-optional-added":               "response-optional-property-added",
	"response-property-required-removed":             "response-required-property-removed",
	"response-property-optional-removed":             "response-optional-property-removed",
	"response-property-became-required-with-default": "response-property-became-required",
	"response-property-required-hidden":              "response-required-property-became-write-only",
	"response-property-optional-hidden":              "response-optional-property-became-write-only",
	"response-property-required-revealed":            "response-required-property-became-not-write-only",
	"response-property-optional-revealed":            "response-optional-property-became-not-write-only",

	"request-body-type-specialized":             "request-body-type-changed",
	"request-property-type-specialized":         "request-property-type-changed",
	"request-parameter-type-specialized":        "request-parameter-type-changed",
	"request-body-multiple-of-specialized":      "request-body-multiple-of-changed",
	"request-property-multiple-of-specialized":  "request-property-multiple-of-changed",
	"request-parameter-multiple-of-specialized": "request-parameter-multiple-of-changed",
	"response-body-multiple-of-generalized":     "response-body-multiple-of-changed",
	"response-property-multiple-of-generalized": "response-property-multiple-of-changed",
	"response-header-multiple-of-generalized":   "response-header-multiple-of-changed",
	"response-property-pattern-generalized":     "response-property-pattern-changed",
	"response-body-became-enum":                 "response-mediatype-became-enum",
	"response-body-became-not-enum":             "response-mediatype-became-not-enum",
	"response-body-enum-value-added":            "response-mediatype-enum-value-added",
	"response-body-enum-value-removed":          "response-mediatype-enum-value-removed",
}

// RuleName gives the name under which a change is reported. Path leads to the change from the value in the place.
func RuleName(r typegraph.Rule, place Place, path string) string {
	if r == typegraph.NotJudged {
		return r.Name
	}
	if slices.Contains(propertyRules, r) || path != "" && (place == RequestBody || place == ResponseBody) {
		place = place.property()
	}
	name := string(place) + "-" + r.Name
	return cmp.Or(irregular[name], name)
}

// EachRule visits every name that RuleName can give, some of them more than once.
func EachRule(visit func(name string, level verdict.Level, meaning string)) {
	for _, place := range []Place{RequestBody, RequestProperty, RequestParameter, ResponseBody, ResponseProperty, ResponseHeader} {
		for _, r := range slices.Concat(valueRules, propertyRules) {
			visit(RuleName(r, place, ""), r.Levels[place.Side()], r.Meaning)
		}
	}
}
