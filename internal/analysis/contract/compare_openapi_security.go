package contract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A credential is a security scheme as a caller meets it. Its name is not sent, so it is only for messages.
type credential struct {
	name string
	// kind is the scheme's type. For an API key, in and key say where it goes, and for HTTP, key is the scheme.
	kind, in, key string
	scopes        []string
	definition    *description.Node
}

func (a credential) sameScheme(b credential) bool {
	return a.kind == b.kind && a.in == b.in && a.key == b.key
}

func (a credential) String() string {
	return strings.Join(strings.Fields(a.kind+" "+a.in+" "+a.key), " ")
}

// A requirement is the credentials that together let a caller in. The empty one lets anybody in.
type requirement []credential

func (r requirement) String() string {
	var names []string
	for _, c := range r {
		name := c.name
		if len(c.scopes) > 0 {
			name += " (" + strings.Join(c.scopes, ", ") + ")"
		}
		names = append(names, name)
	}
	return cmp.Or(strings.Join(names, " and "), "no credentials")
}

// meets reports whether a caller who has r has all that another requirement asks, with or without regard to scopes.
func (r requirement) meets(other requirement, scoped bool) bool {
	return !slices.ContainsFunc(other, func(asked credential) bool {
		return !slices.ContainsFunc(r, func(held credential) bool {
			lacking := slices.ContainsFunc(asked.scopes, func(scope string) bool { return !slices.Contains(held.scopes, scope) })
			return held.sameScheme(asked) && (!scoped || !lacking)
		})
	})
}

func (r requirement) meetsAny(others []requirement, scoped bool) bool {
	return slices.ContainsFunc(others, func(other requirement) bool { return r.meets(other, scoped) })
}

// requirementsOf reads a security list, and gives the number of its parts.
func (x *openAPIIndex) requirementsOf(list *description.Node) (requirements []requirement, parts int) {
	schemes := cmp.Or(x.root.Get("components").Get("securitySchemes"), x.root.Get("securityDefinitions"))
	for listed := range list.Children() {
		var r requirement
		for named := range listed.Children() {
			c := credentialOf(named.Name, x.resolve(schemes.Get(named.Name)))
			for scope := range named.Children() {
				c.scopes = append(c.scopes, scope.Text)
			}
			parts += 1 + len(c.scopes)
			r = append(r, c)
		}
		parts++
		requirements = append(requirements, r)
	}
	if requirements == nil {
		requirements = []requirement{nil}
	}
	return requirements, parts
}

func credentialOf(name string, definition *description.Node) credential {
	c := credential{name: name, kind: definition.Value("type"), definition: definition}
	switch c.kind {
	case "": // an undefined scheme is known only by its name
		c.key = name
	case "basic":
		c.kind = "http"
		c.key = "basic"
	case "http":
		c.key = strings.ToLower(definition.Value("scheme"))
	case "apiKey":
		c.in = definition.Value("in")
		c.key = definition.Value("name")
		if c.in == "header" {
			c.key = strings.ToLower(c.key)
		}
	}
	return c
}

// compareSecurity checks that whoever got in by the old description still does.
func (c *apiComparison) compareSecurity(old, changed *Operation) {
	own := old.node.Get("security") != nil || changed.node.Get("security") != nil
	lists := [2]*description.Node{
		cmp.Or(old.node.Get("security"), c.old.root.Get("security")),
		cmp.Or(changed.node.Get("security"), c.changed.root.Get("security")),
	}
	if _, known := c.security[lists]; !known {
		were, oldParts := c.old.requirementsOf(lists[0])
		are, newParts := c.changed.requirementsOf(lists[1])
		if !c.budget.Spend(10 * (1 + oldParts) * (1 + newParts)) {
			return
		}
		c.security[lists] = compareRequirements(were, are, own)
	}
	c.add(c.security[lists]...)
}

// compareRequirements compares an operation's own security, or else the whole document's.
func compareRequirements(were, are []requirement, own bool) (findings Findings) {
	removed, added, scopeAdded, scopeRemoved := globalSecurityRemoved, globalSecurityAdded, globalScopeAdded, globalScopeRemoved
	if own {
		removed, added, scopeAdded, scopeRemoved = securityRemoved, securityAdded, securityScopeAdded, securityScopeRemoved
	}
	for _, was := range were {
		redefined, isRedefined := redefinition(was, are)
		switch {
		case was.meetsAny(are, true):
			findings = append(findings, movedIssuers(was, are)...)
		case len(was) == 0:
			findings = append(findings, anonymousRemoved.finding("A caller needed no credentials, and now needs %s.", are[0].String()))
		case was.meetsAny(are, false):
			findings = append(findings, scopeAdded.finding("A caller with %s is now refused for lack of a scope.", was.String()))
		case isRedefined:
			findings = append(findings, redefined)
		default:
			findings = append(findings, removed.finding("A caller with only %s is now refused.", was.String()))
		}
	}
	for _, is := range are {
		_, isRedefined := redefinition(is, were)
		switch {
		case is.meetsAny(were, true), isRedefined:
		case len(is) == 0:
			findings = append(findings, anonymousAdded.finding("A caller no longer needs credentials."))
		case is.meetsAny(were, false):
			findings = append(findings, scopeRemoved.finding("A caller now gets in with only %s.", is.String()))
		default:
			findings = append(findings, added.finding("A caller now gets in with %s.", is.String()))
		}
	}
	return findings
}

// redefinition finds a scheme that kept its name and is now sent in another way.
func redefinition(old requirement, others []requirement) (finding Finding, found bool) {
	for _, was := range old {
		for _, is := range slices.Concat(others...) {
			if was.name != is.name || was.sameScheme(is) {
				continue
			}
			r := keyRenamed
			switch {
			case was.kind != is.kind:
				r = schemeTypeChanged
			case was.kind == "http":
				r = httpSchemeChanged
			case was.in != is.in:
				r = keyMoved
			}
			return r.finding("The security scheme %s was %q and is now %q. A caller who sends it as before is refused.", was.name, was.String(), is.String()), true
		}
	}
	return Finding{}, false
}

// movedIssuers warns of an OAuth or OpenID scheme whose tokens come from another address, and so may be other tokens.
func movedIssuers(old requirement, others []requirement) (findings Findings) {
	for _, was := range old {
		candidates := slices.DeleteFunc(slices.Concat(others...), func(is credential) bool { return !was.sameScheme(is) })
		for _, address := range issuerAddresses {
			offered := func(url string) bool {
				return slices.ContainsFunc(candidates, func(is credential) bool { return slices.Contains(is.addresses(address.keyword), url) })
			}
			if gone := slices.DeleteFunc(was.addresses(address.keyword), offered); len(gone) > 0 && len(candidates) > 0 {
				findings = append(findings, address.finding("The security scheme %s has another %s.", was.name, address.keyword))
			}
		}
	}
	return findings
}

var issuerAddresses = []struct {
	keyword string
	rule
}{{"authorizationUrl", authorizationMoved}, {"tokenUrl", tokenMoved}, {"refreshUrl", refreshMoved}, {"openIdConnectUrl", openIDMoved}}

func (a credential) addresses(keyword string) (urls []string) {
	for _, holder := range slices.AppendSeq([]*description.Node{a.definition}, a.definition.Get("flows").Children()) {
		if url := holder.Value(keyword); url != "" {
			urls = append(urls, url)
		}
	}
	return urls
}
