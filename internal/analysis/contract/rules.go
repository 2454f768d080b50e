package contract

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/oasdiff/oasdiff/checker"
)

// A Rule is a kind of finding. Its name is stable.
type Rule struct {
	Name string `json:"name"`
	// Level is the rule's usual level. A finding can have a lower one where the case is milder.
	Level   Level  `json:"level" enum:"breaking,warning,info"`
	Meaning string `json:"meaning"`
}

type rule Rule

func (r rule) finding(format string, names ...string) Finding {
	return Finding{Rule: r.Name, Level: r.Level, Message: sentence(format, names...)}
}

var (
	serviceRemoved   = rule{"service-removed", Breaking, "the provider no longer lists the service"}
	typeChanged      = rule{"service-type-changed", Breaking, "the service went from SOAP to REST, or back"}
	endpointRemoved  = rule{"listed-endpoint-removed", Breaking, "a REST endpoint is no longer listed"}
	endpointAdded    = rule{"listed-endpoint-added", Info, "a REST endpoint is newly listed"}
	operationRemoved = rule{"operation-removed", Breaking, "an operation is gone"}
	operationAdded   = rule{"operation-added", Info, "an operation is new"}
	versionRemoved   = rule{"operation-version-removed", Breaking, "an X-Road version of an operation is no longer offered"}
	versionAdded     = rule{"operation-version-added", Info, "an operation has a new X-Road version"}
	bindingChanged   = rule{"binding-changed", Breaking, "the style, the encoding or the SOAP version changed"}
	actionChanged    = rule{"soap-action-changed", Warning, "the SOAPAction changed"}
	targetChanged    = rule{"target-namespace-changed", Warning, "the WSDL's own namespace changed, by which generated clients find the service"}
	basePathChanged  = rule{"base-path-changed", Warning, "the path of an OpenAPI document's servers changed"}
	importChanged    = rule{"import-changed", Warning, "an import or an external reference was added, removed or pointed elsewhere"}
	notJudged        = rule{"not-judged", Warning, "a part was too large or too broken to compare"}
	proseChanged     = rule{"documentation-changed", Info, "an operation's titles, notes or documentation changed"}
	otherChange      = rule{"description-changed", Info, "the document changed outside its requests and responses"}
	styleChanged     = rule{"parameter-style-changed", Breaking, "a parameter's list or object is written in another way"}

	descriptionAdded   = rule{"description-added", Info, "the service had no description before"}
	descriptionRemoved = rule{"description-removed", Warning, "the service no longer has a description"}
	unavailable        = rule{"description-unavailable", Warning, "one of two descriptions cannot be shown or read"}
	importRead         = rule{"import-read", Info, "a file that an unchanged description imports could be read for the first time"}
	elsewhere          = rule{"other-operations-changed", Info, "the service's WSDL changed, but only for other services"}

	generalRules = []rule{
		serviceRemoved, typeChanged, endpointRemoved, endpointAdded, operationRemoved, operationAdded, versionRemoved, versionAdded,
		bindingChanged, actionChanged, targetChanged, basePathChanged, importChanged, notJudged, proseChanged, otherChange,
		styleChanged, descriptionAdded, descriptionRemoved, unavailable, importRead, elsewhere,
	}
)

// A side is a request or a response. The client writes one and reads the other, so a change
// that is harmless on one side breaks the other.
type side uint8

const (
	inRequest side = iota
	inResponse
)

func (s side) String() string { return [...]string{"request", "response"}[s] }

// A schemaRule is two rules, one for each side.
type schemaRule struct {
	name    string
	levels  [2]Level
	meaning string
}

func (r schemaRule) on(s side) rule { return rule{s.String() + "-" + r.name, r.levels[s], r.meaning} }

var (
	tighter = [2]Level{Breaking, Info}
	looser  = [2]Level{Info, Breaking}
	always  = [2]Level{Breaking, Breaking}
	unsure  = [2]Level{Warning, Warning}

	requiredAdded    = schemaRule{"required-field-added", always, "a required element, attribute, part or header is new"}
	optionalAdded    = schemaRule{"optional-field-added", looser, "an optional field is new"}
	requiredRemoved  = schemaRule{"required-field-removed", always, "a required field is gone"}
	optionalRemoved  = schemaRule{"optional-field-removed", [2]Level{Breaking, Warning}, "an optional field is gone"}
	minRaised        = schemaRule{"min-occurs-raised", tighter, "a field became required, or must occur more often"}
	minLowered       = schemaRule{"min-occurs-lowered", looser, "a field became optional, or can occur less often"}
	maxRaised        = schemaRule{"max-occurs-raised", looser, "a field can repeat more"}
	maxLowered       = schemaRule{"max-occurs-lowered", tighter, "a field can repeat less"}
	nillableAdded    = schemaRule{"nillable-added", looser, "an element can be nil"}
	nillableRemoved  = schemaRule{"nillable-removed", tighter, "an element can no longer be nil"}
	namespaceChanged = schemaRule{"namespace-changed", always, "a field is in another namespace"}
	orderChanged     = schemaRule{"order-changed", always, "elements of a sequence changed places"}
	groupTightened   = schemaRule{"group-tightened", tighter, "a choice, sequence or all allows fewer combinations or orders"}
	groupLoosened    = schemaRule{"group-loosened", looser, "a choice, sequence or all allows more, as when a choice gains an alternative"}
	typeReplaced     = schemaRule{"field-type-changed", always, "a field has an unrelated type or fixed value"}
	typeNarrowed     = schemaRule{"field-type-narrowed", tighter, "a field's type takes fewer values, as from long to int"}
	typeWidened      = schemaRule{"field-type-widened", looser, "a field's type takes more values"}
	enumNarrowed     = schemaRule{"enumeration-narrowed", tighter, "an enumeration lost values, or is new"}
	enumWidened      = schemaRule{"enumeration-widened", looser, "an enumeration gained values, or is gone"}
	facetTightened   = schemaRule{"facet-tightened", tighter, "a length, range, digit count or pattern allows less"}
	facetLoosened    = schemaRule{"facet-loosened", looser, "a length, range, digit count or pattern allows more"}
	facetChanged     = schemaRule{"facet-changed", unsure, "a pattern, default or other constraint changed in a way that cannot be judged"}
	wildcardNarrowed = schemaRule{"wildcard-narrowed", tighter, "an any, an anyAttribute or mixed content allows less, or is gone"}
	wildcardWidened  = schemaRule{"wildcard-widened", looser, "an any, an anyAttribute or mixed content allows more, or is new"}
	subtypeRemoved   = schemaRule{"subtype-removed", tighter, "a type that could be named in xsi:type is gone"}
	subtypeAdded     = schemaRule{"subtype-added", looser, "an abstract type has a new subtype"}
	mediaChanged     = schemaRule{"attachment-type-changed", unsure, "an attachment has other media types"}
	unresolvedType   = schemaRule{"unresolved-changed", unsure, "a field's type changed to or from one that is not in the document"}

	schemaRules = []schemaRule{
		requiredAdded, optionalAdded, requiredRemoved, optionalRemoved, minRaised, minLowered, maxRaised, maxLowered,
		nillableAdded, nillableRemoved, namespaceChanged, orderChanged, groupTightened, groupLoosened,
		typeReplaced, typeNarrowed, typeWidened, enumNarrowed, enumWidened, facetTightened, facetLoosened, facetChanged,
		wildcardNarrowed, wildcardWidened, subtypeRemoved, subtypeAdded, mediaChanged, unresolvedType,
	}
)

// Rules lists every rule by name, oasdiff's included.
var Rules = sync.OnceValue(func() []Rule {
	var rules []Rule
	for _, r := range generalRules {
		rules = append(rules, Rule(r))
	}
	for _, r := range schemaRules {
		rules = append(rules, Rule(r.on(inRequest)), Rule(r.on(inResponse)))
	}
	for _, r := range checker.GetAllRules() {
		if !leftOut(r.Id) {
			rules = append(rules, Rule{r.Id, oasdiffLevel(r.Level), strings.TrimSpace(localizer()(r.Description))})
		}
	}
	slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(rules, func(a, b Rule) bool { return a.Name == b.Name })
})
