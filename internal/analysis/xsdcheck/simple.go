package xsdcheck

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/pattern"
	"github.com/xrcat/xrcat/internal/model/description"
)

// simple reads a text as a value of a simple type, or of a complex type with simple content.
func (v *Validator) simple(text string, t schemaType) (read value, valid bool) {
	if t.builtin != "" {
		return v.builtinValue(text, t.builtin)
	}
	if t.Node == nil || !v.descend() {
		return value{}, false
	}
	defer v.ascend()
	if list := t.child("list"); list.Node != nil {
		return v.list(text, v.typeOf(list, "itemType"))
	}
	if union := t.child("union"); union.Node != nil {
		return v.union(text, union)
	}
	derivation := t.derivation()
	if derivation.Node == nil {
		v.unsure = true
		return value{}, false
	}
	if derivation.child("whiteSpace").Attr("value") == "collapse" {
		text = description.Fold(text)
	}
	read, valid = v.simple(text, v.typeOf(derivation, "base"))
	return read, valid && v.facets(read, derivation)
}

func (v *Validator) list(text string, item schemaType) (value, bool) {
	items := strings.Fields(text)
	for _, text := range items {
		if _, valid := v.simple(text, item); !valid {
			return value{}, false
		}
	}
	return value{builtin: "list", text: strings.Join(items, " "), length: len(items)}, true
}

func (v *Validator) union(text string, union definition) (value, bool) {
	for name := range union.Attribute("", "memberTypes").Children() {
		if read, valid := v.simple(text, v.namedType(union.resolve(name))); valid {
			return read, true
		}
	}
	for inner := range union.Elements(schemaSpace, "simpleType") {
		if read, valid := v.simple(text, schemaType{definition: union.with(inner)}); valid {
			return read, true
		}
	}
	return value{}, false
}

// facets checks a value against one restriction. Of its enumerations, and of its patterns, one must hold.
func (v *Validator) facets(read value, restriction definition) bool {
	held := map[string]bool{}
	for facet := range restriction.Children() {
		if facet.Kind != description.Element || !v.budget.Spend(2) {
			continue
		}
		text := facet.Attr("value")
		switch facet.Name {
		case "enumeration":
			held[facet.Name] = held[facet.Name] || v.isListed(read, text)
		case "pattern":
			held[facet.Name] = held[facet.Name] || v.matches(text, read.text)
		case "length", "minLength", "maxLength", "totalDigits", "fractionDigits":
			held[facet.Name] = v.withinCount(read, facet.Name, text)
		case "minInclusive", "minExclusive", "maxInclusive", "maxExclusive":
			held[facet.Name] = v.withinBound(read, facet.Name, text)
		case "assertion", "simpleType":
			v.unsure = v.unsure || facet.Name == "assertion" || restriction.Attribute("", "base") != nil
		}
	}
	for _, holds := range held {
		if !holds {
			return false
		}
	}
	return true
}

func (v *Validator) isListed(read value, text string) bool {
	if read.builtin == "list" {
		return read.text == description.Fold(text)
	}
	listed, valid := v.builtinValue(text, read.builtin)
	return valid && read.equals(listed)
}

func (v *Validator) matches(source, text string) bool {
	compiled, known := v.patterns[source]
	if !known && v.budget.Spend(1000+100*len(source)) {
		if expression, readable := pattern.FromXSD(source, v.budget); readable {
			compiled, _ = regexp.Compile(`^(?:` + expression + `)$`) // nil makes the answer unknown
		}
		v.patterns[source] = compiled
	}
	if compiled == nil || !v.budget.Spend(len(text)*(1+len(source)/16)) {
		v.unsure = true
		return false
	}
	return compiled.MatchString(text)
}

func (v *Validator) withinCount(read value, facet, text string) bool {
	limit, err := strconv.Atoi(strings.TrimSpace(text))
	v.unsure = v.unsure || err != nil || strings.HasSuffix(facet, "Digits") != (read.amount != nil)
	whole, fraction, _ := strings.Cut(strings.TrimLeft(read.text, "+-0"), ".")
	fraction = strings.TrimRight(fraction, "0")
	switch facet {
	case "minLength":
		return read.length >= limit
	case "maxLength":
		return read.length <= limit
	case "totalDigits":
		return len(whole)+len(fraction) <= limit
	case "fractionDigits":
		return len(fraction) <= limit
	}
	return read.length == limit
}

func (v *Validator) withinBound(read value, facet, text string) bool {
	bound, valid := v.builtinValue(text, read.builtin)
	if !valid || read.amount == nil || bound.amount == nil {
		v.unsure = true
		return false
	}
	order := read.amount.Cmp(bound.amount)
	// A moment without a zone is not ordered against one with a zone within 14 hours of it.
	v.unsure = v.unsure || read.zoned != bound.zoned && read.near(bound)
	if strings.HasPrefix(facet, "max") {
		order = -order
	}
	return order > 0 || order == 0 && strings.HasSuffix(facet, "Inclusive")
}
