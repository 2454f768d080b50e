package oidc

import (
	"encoding/json"
	"strings"
)

// maxText bounds a name or an address, in characters.
const maxText = 200

// claims are what a provider says of a person.
type claims map[string]json.RawMessage

// values reads a claim that is a list or a single value. A name with dots, such as
// realm_access.roles, leads into objects, unless a claim has that very name.
func (c claims) values(name string) []string {
	raw, found := c[name]
	if !found {
		outer, inner, nested := strings.Cut(name, ".")
		var object claims
		if !nested || json.Unmarshal(c[outer], &object) != nil {
			return nil
		}
		return object.values(inner)
	}
	var list []json.RawMessage
	if json.Unmarshal(raw, &list) != nil {
		list = []json.RawMessage{raw}
	}
	values := make([]string, len(list))
	for i, item := range list {
		if json.Unmarshal(item, &values[i]) != nil {
			values[i] = string(item) // a number or a boolean, as it is written
		}
	}
	return values
}

// text reads a claim as one short line.
func (c claims) text(name string) string {
	line := []rune(strings.Join(strings.Fields(strings.Join(c.values(name), " ")), " "))
	return string(line[:min(len(line), maxText)])
}
