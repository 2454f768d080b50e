package contract

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/xrcat/xrcat/internal/analysis/jsondiff"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
)

// A Rule is a kind of finding. Its name is stable.
type Rule struct {
	Name string `json:"name"`
	// Level is the rule's usual level. A finding can have another where the case is milder or graver.
	Level   Level  `json:"level" enum:"breaking,warning,info"`
	Meaning string `json:"meaning"`
}

type rule Rule

// ownRules holds every rule that this package declares. Those for JSON values are in jsondiff.
var ownRules []Rule

func newRule(name string, level Level, meaning string) rule {
	ownRules = append(ownRules, Rule{name, level, meaning})
	return rule{name, level, meaning}
}

// newSidedRule declares two rules, named with the side and the place in front.
func newSidedRule(place, name string, levels typegraph.Levels, meaning string) typegraph.Rule {
	for side, level := range levels {
		newRule(typegraph.Side(side).String()+"-"+place+name, level, meaning)
	}
	return typegraph.Rule{Name: name, Levels: levels, Meaning: meaning}
}

func (r rule) finding(format string, names ...string) Finding {
	return Finding{Rule: r.Name, Level: r.Level, Message: sentence(format, names...)}
}

// The rules for services, documents and operations.
var (
	serviceRemoved     = newRule("service-removed", Breaking, "the provider no longer lists the service")
	typeChanged        = newRule("service-type-changed", Breaking, "the service went from SOAP to REST, or back")
	endpointRemoved    = newRule("listed-endpoint-removed", Breaking, "a REST endpoint is no longer listed")
	endpointAdded      = newRule("listed-endpoint-added", Info, "a REST endpoint is newly listed")
	operationRemoved   = newRule("operation-removed", Breaking, "an operation is gone")
	operationAdded     = newRule("operation-added", Info, "an operation is new")
	versionRemoved     = newRule("operation-version-removed", Breaking, "an X-Road version of an operation is no longer offered")
	versionAdded       = newRule("operation-version-added", Info, "an operation has a new X-Road version")
	bindingChanged     = newRule("binding-changed", Breaking, "the style, the encoding or the SOAP version changed")
	actionChanged      = newRule("soap-action-changed", Warning, "the SOAPAction changed")
	targetChanged      = newRule("target-namespace-changed", Warning, "the WSDL's own namespace changed, by which generated clients find the service")
	basePathChanged    = newRule("base-path-changed", Warning, "the path of an OpenAPI document's servers changed")
	importChanged      = newRule("import-changed", Warning, "an import or an external reference that was not read is new or gone")
	notJudged          = newRule(typegraph.NotJudged.Name, Warning, typegraph.NotJudged.Meaning)
	proseChanged       = newRule("documentation-changed", Info, "an operation's titles, notes or documentation changed")
	otherChange        = newRule("description-changed", Info, "the document changed outside its requests and responses")
	descriptionAdded   = newRule("description-added", Info, "the service had no description before")
	descriptionRemoved = newRule("description-removed", Warning, "the service no longer has a description")
	unavailable        = newRule("description-unavailable", Warning, "one of two descriptions cannot be shown or read")
	importRead         = newRule("import-read", Info, "a file that an unchanged description imports could be read for the first time")
	elsewhere          = newRule("other-operations-changed", Info, "the service's WSDL changed, but only for other services")
)

// The rules for OpenAPI's parameters, bodies, responses and security.
var (
	endpointDeprecated  = newRule("endpoint-deprecated", Info, "an operation is now deprecated")
	endpointReactivated = newRule("endpoint-reactivated", Info, "an operation is no longer deprecated")
	operationIDRemoved  = newRule("api-operation-id-removed", Info, "an operationId is gone or is another")
	webhookAdded        = newRule("webhook-added", Info, "a webhook is new")
	webhookRemoved      = newRule("webhook-removed", Breaking, "a webhook is gone")

	requiredParameterAdded = newRule("new-required-request-parameter", Breaking, "a required parameter is new")
	optionalParameterAdded = newRule("new-optional-request-parameter", Info, "an optional parameter is new")
	parameterRemoved       = newRule("request-parameter-removed", Warning, "a parameter is gone")
	parameterNowRequired   = newRule("request-parameter-became-required", Breaking, "a parameter is now required")
	parameterNowOptional   = newRule("request-parameter-became-optional", Info, "a parameter is no longer required")
	parameterDeprecated    = newRule("request-parameter-deprecated", Info, "a parameter is now deprecated")
	styleChanged           = newRule("parameter-style-changed", Breaking, "a parameter's value is written in another way")

	requiredBodyAdded   = newRule("request-body-added-required", Breaking, "a required body is new")
	optionalBodyAdded   = newRule("request-body-added-optional", Info, "an optional body is new")
	bodyRemoved         = newRule("request-body-removed", Breaking, "a request no longer has a body")
	bodyNowRequired     = newRule("request-body-became-required", Breaking, "a body is now required")
	bodyNowOptional     = newRule("request-body-became-optional", Info, "a body is no longer required")
	requestMediaAdded   = newRule("request-body-media-type-added", Info, "a request can have another media type")
	requestMediaRemoved = newRule("request-body-media-type-removed", Breaking, "a request can no longer have a media type")
	schemaAdded         = newSidedRule("body-", "media-type-schema-added", typegraph.Tighter, "a body that had no schema has one")
	schemaRemoved       = newSidedRule("body-", "media-type-schema-removed", typegraph.Looser, "a body no longer has a schema")

	successAdded          = newRule("response-success-status-added", Warning, "a status from 200 to 299 is new")
	successRemoved        = newRule("response-success-status-removed", Breaking, "a status from 200 to 299 is gone")
	failureAdded          = newRule("response-non-success-status-added", Info, "another status is new")
	failureRemoved        = newRule("response-non-success-status-removed", Info, "another status is gone")
	responseMediaAdded    = newRule("response-media-type-added", Info, "a response can have another media type")
	responseMediaRemoved  = newRule("response-media-type-removed", Breaking, "a response can no longer have a media type")
	responseMediaWidened  = newRule("response-media-type-name-generalized", Breaking, "a response's media type became a range")
	responseMediaNarrowed = newRule("response-media-type-name-specialized", Info, "a response's range of media types became narrower")
	headerAdded           = newRule("response-header-added", Info, "a response has a new header")
	headerNowOptional     = newRule("response-header-became-optional", Breaking, "a response's header is no longer required")
	requiredHeaderRemoved = newRule("required-response-header-removed", Breaking, "a response's required header is gone")
	optionalHeaderRemoved = newRule("optional-response-header-removed", Info, "a response's optional header is gone")

	securityAdded         = newRule("api-security-added", Info, "an operation takes other credentials too")
	securityRemoved       = newRule("api-security-removed", Breaking, "credentials that an operation took no longer suffice")
	securityScopeAdded    = newRule("api-security-scope-added", Breaking, "an operation needs another scope")
	securityScopeRemoved  = newRule("api-security-scope-removed", Info, "an operation needs fewer scopes")
	globalSecurityAdded   = newRule("api-global-security-added", Info, "the whole API takes other credentials too")
	globalSecurityRemoved = newRule("api-global-security-removed", Breaking, "credentials that the whole API took no longer suffice")
	globalScopeAdded      = newRule("api-global-security-scope-added", Breaking, "the whole API needs another scope")
	globalScopeRemoved    = newRule("api-global-security-scope-removed", Info, "the whole API needs fewer scopes")
	anonymousAdded        = newRule("api-security-anonymous-access-added", Info, "a caller no longer needs credentials")
	anonymousRemoved      = newRule("api-security-anonymous-access-removed", Breaking, "a caller now needs credentials")
	schemeTypeChanged     = newRule("api-security-component-type-changed", Breaking, "a security scheme has another type")
	httpSchemeChanged     = newRule("api-security-component-http-scheme-changed", Breaking, "HTTP authentication has another scheme")
	keyMoved              = newRule("api-security-component-api-key-in-changed", Breaking, "an API key is sent in another place")
	keyRenamed            = newRule("api-security-component-api-key-name-changed", Breaking, "an API key is sent under another name")
	authorizationMoved    = newRule("api-security-component-oauth-url-changed", Warning, "OAuth's authorization has another address")
	tokenMoved            = newRule("api-security-component-oauth-token-url-changed", Warning, "OAuth's tokens come from another address")
	refreshMoved          = newRule("api-security-component-oauth-refresh-url-changed", Warning, "OAuth's tokens are refreshed at another address")
	openIDMoved           = newRule("api-security-component-openid-connect-url-changed", Warning, "OpenID Connect has another address")
)

func newSchemaRule(name string, levels typegraph.Levels, meaning string) typegraph.Rule {
	return newSidedRule("", name, levels, meaning)
}

// The rules for the messages of a WSDL.
var (
	requiredAdded    = newSchemaRule("required-field-added", typegraph.Always, "a required element, attribute, part or header is new")
	optionalAdded    = newSchemaRule("optional-field-added", typegraph.Looser, "an optional field is new")
	requiredRemoved  = newSchemaRule("required-field-removed", typegraph.Always, "a required field is gone")
	optionalRemoved  = newSchemaRule("optional-field-removed", typegraph.Levels{Breaking, Warning}, "an optional field is gone")
	minRaised        = newSchemaRule("min-occurs-raised", typegraph.Tighter, "a field became required, or must occur more often")
	minLowered       = newSchemaRule("min-occurs-lowered", typegraph.Looser, "a field became optional, or can occur less often")
	maxRaised        = newSchemaRule("max-occurs-raised", typegraph.Looser, "a field can repeat more")
	maxLowered       = newSchemaRule("max-occurs-lowered", typegraph.Tighter, "a field can repeat less")
	nillableAdded    = newSchemaRule("nillable-added", typegraph.Looser, "an element can be nil")
	nillableRemoved  = newSchemaRule("nillable-removed", typegraph.Tighter, "an element can no longer be nil")
	namespaceChanged = newSchemaRule("namespace-changed", typegraph.Always, "a field is in another namespace")
	orderChanged     = newSchemaRule("order-changed", typegraph.Always, "elements of a sequence changed places")
	groupTightened   = newSchemaRule("group-tightened", typegraph.Tighter, "a choice, sequence or all allows fewer combinations or orders")
	groupLoosened    = newSchemaRule("group-loosened", typegraph.Looser, "a choice, sequence or all allows more, as when a choice gains an alternative")
	typeReplaced     = newSchemaRule("field-type-changed", typegraph.Always, "a field has an unrelated type or fixed value")
	typeNarrowed     = newSchemaRule("field-type-narrowed", typegraph.Tighter, "a field's type takes fewer values, as from long to int")
	typeWidened      = newSchemaRule("field-type-widened", typegraph.Looser, "a field's type takes more values")
	enumNarrowed     = newSchemaRule("enumeration-narrowed", typegraph.Tighter, "an enumeration lost values, or is new")
	enumWidened      = newSchemaRule("enumeration-widened", typegraph.Looser, "an enumeration gained values, or is gone")
	facetTightened   = newSchemaRule("facet-tightened", typegraph.Tighter, "a length, range, digit count or pattern allows less")
	facetLoosened    = newSchemaRule("facet-loosened", typegraph.Looser, "a length, range, digit count or pattern allows more")
	facetChanged     = newSchemaRule("facet-changed", typegraph.Unsure, "a pattern, default or other constraint changed in a way that cannot be judged")
	wildcardNarrowed = newSchemaRule("wildcard-narrowed", typegraph.Tighter, "an any, an anyAttribute or mixed content allows less, or is gone")
	wildcardWidened  = newSchemaRule("wildcard-widened", typegraph.Looser, "an any, an anyAttribute or mixed content allows more, or is new")
	subtypeRemoved   = newSchemaRule("subtype-removed", typegraph.Tighter, "a type that could be named in xsi:type is gone")
	subtypeAdded     = newSchemaRule("subtype-added", typegraph.Looser, "an abstract type has a new subtype")
	mediaChanged     = newSchemaRule("attachment-type-changed", typegraph.Unsure, "an attachment has other media types")
	unresolvedType   = newSchemaRule("unresolved-changed", typegraph.Unsure, "a field's type changed to or from one that is not in the document")
)

//go:embed released_rules.txt
var releasedRules string

// Rules lists every rule by name. Released rules that are no longer reported are among them, so that it is no error to mute one.
var Rules = sync.OnceValue(func() []Rule {
	rules := slices.Clone(ownRules)
	jsondiff.EachRule(func(name string, level Level, meaning string) { rules = append(rules, Rule{name, level, meaning}) })
	for line := range strings.Lines(releasedRules) {
		if words := strings.Fields(line); len(words) == 2 {
			rules = append(rules, Rule{words[1], Level(words[0]), "no longer reported: other rules say what such an edit does to the messages"})
		}
	}
	slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(rules, func(a, b Rule) bool { return a.Name == b.Name })
})
