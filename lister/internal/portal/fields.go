package portal

import (
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/contract"
)

// protocolHeaders are X-Road's own, which every SOAP operation has.
var protocolHeaders = []string{
	"client", "service", "id", "userId", "issue", "protocolVersion", "requestHash", "securityServer", "centralService", "representedParty",
}

// ownFields leaves X-Road's headers out of a message.
func ownFields(message []contract.Field) []contract.Field {
	return slices.DeleteFunc(slices.Clone(message), func(f contract.Field) bool {
		return f.In == "header" && f.Namespace != "" && slices.Contains(protocolHeaders, f.Name)
	})
}

// openFields is how many fields of a tree show before the rest are folded.
const openFields = 40

// openDepth is how many levels of a tree fit in openFields. The first two always show.
func openDepth(level []contract.Field) (depth int) {
	shown := len(level)
	for ; len(level) > 0; depth++ {
		var below []contract.Field
		for _, f := range level {
			below = append(below, f.Children...)
		}
		shown += len(below)
		if shown > openFields && depth > 0 {
			break
		}
		level = below
	}
	return depth
}

// traits are what else is to be said of a field, in a word or two each.
func (v *visit) traits(f contract.Field) string {
	var traits []string
	if f.In != "" {
		traits = append(traits, v.Word("place", f.In))
	}
	if f.MaxOccurs > 1 {
		traits = append(traits, v.T("field.up_to", "Count", v.Number(f.MaxOccurs)))
	}
	for _, trait := range []struct {
		holds   bool
		message string
	}{
		{f.MaxOccurs == contract.Unbounded, "field.list"},
		{f.Choice, "field.choice"},
		{f.Nillable, "field.nullable"},
		{f.Recursive, "field.recursive"},
		{f.Unresolved, "field.unresolved"},
		{f.Truncated, "field.truncated"},
	} {
		if trait.holds {
			traits = append(traits, v.T(trait.message))
		}
	}
	return strings.Join(traits, " · ")
}

// pathTo gives the names that lead to the first field that is wanted, its own last. It is nil if there is none.
func pathTo(fields []contract.Field, wanted func(contract.Field) bool) []string {
	for _, f := range fields {
		if wanted(f) {
			return []string{f.Name}
		}
		below := pathTo(f.Children, wanted)
		if below != nil {
			return append([]string{f.Name}, below...)
		}
	}
	return nil
}

func writePath(names []string) string { return strings.Join(names, " › ") }

// isSought reports whether a field is the one that search has led the visitor to.
func (v *visit) isSought(f contract.Field) bool {
	return f.Name != "" && f.Name == v.query.Get("field")
}

// holdsSought reports whether a group must be open for the sought field to show.
func (v *visit) holdsSought(fields []contract.Field) bool {
	return v.query.Has("field") && pathTo(fields, v.isSought) != nil
}

// takeAnchor is true once for a page, so that only the first of several sought fields is scrolled to.
func (v *visit) takeAnchor() bool {
	first := !v.anchored
	v.anchored = true
	return first
}
