// Package concerns names the organisation registries, and finds what they say of a member that an operator should know.
package concerns

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/xrcat/xrcat/catalog"
)

// The names of the registries, which are also the prefixes of their records' IDs.
const (
	YTJ         catalog.Call = "ytj"
	PTV         catalog.Call = "ptv"
	Ariregister catalog.Call = "ariregister"
)

// The types of an organisation's other names.
const (
	OfficialName    = "official"
	ParallelName    = "parallel"
	AlternativeName = "alternative"
	AuxiliaryName   = "auxiliary"
)

// ConcernKind says what is amiss with a member.
type ConcernKind string

// The kinds of concern.
const (
	Bankrupt      = ConcernKind(catalog.StatusBankrupt)
	InLiquidation = ConcernKind(catalog.StatusInLiquidation)
	Ceased        = ConcernKind(catalog.StatusCeased)
	// OtherName means that the member's name is none of its registered names.
	OtherName ConcernKind = "other_name"
	// Unlisted means that a registry once had the member and no longer does. A deleted Estonian company shows this way.
	Unlisted ConcernKind = "unlisted"
)

// A Concern is something that a registry says of a member, and that an X-Road operator wants to know.
type Concern struct {
	Member         catalog.ID      `json:"member"`
	MemberName     string          `json:"member_name"`
	Concern        ConcernKind     `json:"concern" enum:"bankrupt,in_liquidation,ceased,other_name,unlisted"`
	Organization   catalog.ID      `json:"organization"`
	RegisteredName string          `json:"registered_name"`
	Licence        catalog.Licence `json:"licence,omitzero"`
}

// Of returns the concerns about a member, judged by its main organisation in each registry. A removed organisation
// counts only if that registry has no other.
func Of(member catalog.Record, orgs []catalog.Record) []Concern {
	byRegistry := map[string][]catalog.Record{}
	for _, o := range orgs {
		registry := o.ID.Organization().Registry
		byRegistry[registry] = append(byRegistry[registry], o)
	}
	var concerns []Concern
	for _, registry := range slices.Sorted(maps.Keys(byRegistry)) {
		o := Main(byRegistry[registry])
		raise := func(kind ConcernKind) {
			concerns = append(concerns, Concern{member.ID, member.Name, kind, o.ID, o.Name, o.Licence})
		}
		if !o.Active() {
			raise(Unlisted)
			continue
		}
		if o.Status != "" && o.Status != catalog.StatusActive {
			raise(ConcernKind(o.Status))
		}
		if member.Name != "" && o.Name != "" && !goesBy(o, member.Name) {
			raise(OtherName)
		}
	}
	return concerns
}

// goesBy reports whether name is one of the organisation's names. An auxiliary name does not count, since it names only
// a part of the business.
func goesBy(o catalog.Record, name string) bool {
	name = letters(name)
	return letters(o.Name) == name || slices.ContainsFunc(o.Names, func(other catalog.Text) bool {
		return other.Type != AuxiliaryName && letters(other.Value) == name
	})
}

// letters is a name without its case, spacing and punctuation.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, norm.NFKC.String(cases.Fold().String(name)))
}

// Main picks the main organisation among those that share a code. It prefers active ones, then those whose parent is
// not among them, then the lowest ID. For an empty list it returns a zero record.
func Main(orgs []catalog.Record) catalog.Record {
	active := slices.DeleteFunc(slices.Clone(orgs), func(o catalog.Record) bool { return !o.Active() })
	if len(active) > 0 {
		orgs = active
	}
	if len(orgs) == 0 {
		return catalog.Record{}
	}
	among := make(map[string]int, len(orgs))
	for _, o := range orgs {
		among[o.ID.Organization().Key] = 1
	}
	parentsAmong := func(o catalog.Record) int {
		if o.Details.PTV == nil {
			return 0
		}
		return among[o.Details.PTV.Parent]
	}
	return slices.MinFunc(orgs, func(a, b catalog.Record) int {
		return cmp.Or(cmp.Compare(parentsAmong(a), parentsAmong(b)), cmp.Compare(a.ID, b.ID))
	})
}
