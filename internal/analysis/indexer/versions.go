package indexer

import (
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/contract"
)

// Versions past these limits are not told apart in search: they share their operation's terms.
const (
	maxVersions = 200       // versions in one WSDL
	maxUses     = 2_000_000 // its versions times its terms
)

// A version is one version of a SOAP operation that has several, with the texts of its messages and documentation.
type version struct {
	name  string // code:version
	texts map[string]bool
}

// splitVersions tells apart the versions of an operation, which are services of their own. It
// gives the names of the operations, and rewrites the terms to use them.
func splitVersions(c *contract.Contract, terms []contract.Term) (names []string) {
	split := map[string][]version{}
	room := min(maxVersions, maxUses/(len(terms)+1))
	for _, operation := range c.Operations {
		if len(operation.Versions) < 2 || len(operation.Versions) > room {
			names = append(names, operation.Name)
			continue
		}
		room -= len(operation.Versions)
		for _, label := range operation.Versions {
			v := version{operation.Name + ":" + label, map[string]bool{}}
			if own, ok := c.Operation(operation.Name, label); ok {
				v.texts[own.Title], v.texts[own.Documentation] = true, true
				for _, localised := range slices.Concat(own.Titles, own.Notes) {
					v.texts[localised.Text] = true
				}
				messages := c.Messages(own)
				v.add(messages.Input)
				v.add(messages.Output)
			}
			names = append(names, v.name)
			split[operation.Name] = append(split[operation.Name], v)
		}
	}
	for i := 0; len(split) > 0 && i < len(terms); i++ {
		var users []string
		for _, name := range terms[i].Operations {
			if split[name] == nil {
				users = append(users, name)
			}
			// A term that no version has goes to them all: it is the operation's name, or lies too deep to be listed.
			shown := slices.ContainsFunc(split[name], func(v version) bool { return v.texts[terms[i].Text] })
			for _, v := range split[name] {
				if !shown || v.texts[terms[i].Text] {
					users = append(users, v.name)
				}
			}
		}
		terms[i].Operations = users
	}
	return names
}

func (v version) add(fields []contract.Field) {
	for _, f := range fields {
		v.texts[f.Name], v.texts[f.Documentation] = true, true
		v.add(f.Children)
	}
}
