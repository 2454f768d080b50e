package access

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/xrcat/xrcat/catalog"
)

// A Person is what an OpenID Connect provider said of someone at their last sign-in.
type Person struct {
	Issuer  string   `json:"issuer"`
	Subject string   `json:"subject" doc:"The provider's lasting identifier of the person"`
	Name    string   `json:"name,omitempty"`
	Email   string   `json:"email,omitempty" doc:"Only if the provider has verified it"`
	Roles   []string `json:"roles,omitempty" doc:"The values of the claim that --oidc-role maps to scopes"`
}

// Same reports whether both are one person, whatever their names are now.
func (p Person) Same(other Person) bool {
	return p.Issuer == other.Issuer && p.Subject == other.Subject
}

var unfitForName = regexp.MustCompile(`[^a-z0-9._@-]+`)

// NameFor makes a client's name of what a person is called, such as a user name. It adds a number while the name is taken.
func NameFor(called string, taken func(name string) bool) string {
	plain, _, _ := transform.String(transform.Chain(norm.NFD, runes.Remove(runes.In(unicode.Mn))), called) // neither step can fail
	base := strings.Trim(unfitForName.ReplaceAllString(strings.ToLower(plain), "-"), "._@-")
	base = cmp.Or(base[:min(len(base), 56)], "person")
	name := base
	for n := 2; isReserved(name) || taken(name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// Everyone is the role that every person who signs in has.
const Everyone = "*"

// A Role is what one value of the provider's claim gives, over the whole catalogue.
type Role struct {
	Admin  bool
	Scopes []Scope
}

// Roles holds the roles by the values of the claim.
type Roles map[string]Role

// ParseRoles reads rules such as "auditors=catalog,operations" and "operators=admin".
// A value may itself hold "=", as the name of a group in LDAP does.
func ParseRoles(rules []string) (Roles, error) {
	roles := Roles{}
	for _, rule := range rules {
		cut := strings.LastIndex(rule, "=")
		value := strings.TrimSpace(rule[:max(cut, 0)])
		if value == "" {
			return nil, fmt.Errorf("%q: want VALUE=SCOPE[,SCOPE], such as auditors=catalog,operations", rule)
		}
		role := roles[value]
		for name := range strings.SplitSeq(rule[cut+1:], ",") {
			if strings.EqualFold(strings.TrimSpace(name), "admin") {
				role.Admin = true
				continue
			}
			scopes, err := ParseScopes([]string{name})
			if err != nil {
				return nil, fmt.Errorf("%w, or admin", err)
			}
			role.Scopes = append(role.Scopes, scopes...)
		}
		roles[value] = role
	}
	return roles, nil
}

// HasAdmin reports whether any role makes a person an administrator.
func (r Roles) HasAdmin() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r)), func(role Role) bool { return role.Admin })
}

// Grant gives a person's rights: those that they have as a client, and those of their roles.
func (r Roles) Grant(client *Client, public []Scope, now time.Time) Grant {
	grant := client.Grant(public, now)
	grant.Person = client.Person
	for _, value := range append([]string{Everyone}, client.Person.Roles...) {
		grant.Admin = grant.Admin || r[value].Admin
		for _, scope := range r[value].Scopes {
			grant.Roots[scope] = []catalog.ID{Everything}
		}
	}
	return grant
}
