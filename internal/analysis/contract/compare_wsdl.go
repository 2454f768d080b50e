package contract

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// A wsdlComparison compares two WSDLs. This file matches their operations and messages, and compare_shape.go their types.
type wsdlComparison struct {
	before, after *Contract
	old, changed  *xmlTypes
	budget        *work.Budget
	graph         *typegraph.Graph[*xmlValue]
	pairs         map[pairKey]*xmlPair
	texts         map[textKey][]scalar.Change
	subjects      []*subject[*xmlValue]
	findings      Findings
}

func compareWSDL(before, after *Contract, budget *work.Budget) Findings {
	scalars := scalar.NewChecker(budget)
	c := &wsdlComparison{
		before: before, after: after, old: newXMLTypes(before.wsdl, scalars, budget), changed: newXMLTypes(after.wsdl, scalars, budget),
		budget: budget, graph: typegraph.New[*xmlValue](budget), pairs: map[pairKey]*xmlPair{}, texts: map[textKey][]scalar.Change{},
	}
	for _, part := range slices.Concat(before.omitted, after.omitted) {
		c.add(Finding{}, unjudged(part, "The definitions in %s were not read.", part))
	}
	for _, name := range slices.Sorted(maps.Keys(before.wsdl.offers)) {
		for _, old := range before.wsdl.offers[name] {
			c.compareOffer(old)
		}
	}
	c.findAdditions()
	findings := append(c.findings, report(c.graph, c.subjects, budget)...)
	if old, changed := before.wsdl.namespace, after.wsdl.namespace; old != changed {
		moved := targetChanged.finding("The WSDL's target namespace was %q and is now %q.", old, changed)
		// The elements that moved along with it have the same cause.
		along := slices.IndexFunc(findings, func(f Finding) bool { return strings.Contains(f.Message, namespaceWording(old, changed)) })
		if along >= 0 {
			moved.Cause = findings[along].Cause
		}
		findings = append(findings, moved)
	}
	return findings
}

func (c *wsdlComparison) add(about Finding, findings ...Finding) {
	for _, finding := range findings {
		c.findings = append(c.findings, with(about, finding))
	}
}

// about gives a finding that has only the offer's operation, version and scope.
func (o *offer) about() Finding {
	return Finding{Operation: clip(o.name, maxName), Version: clip(o.version, maxName), Scope: verdict.OneVersion}
}

func (c *wsdlComparison) compareOffer(old *offer) {
	about := old.about()
	if len(c.before.wsdl.offers[old.name]) == 1 {
		about.Scope = verdict.OnlyVersion
	}
	offers := c.after.wsdl.offers[old.name]
	changed := counterpart(old, offers)
	if changed == nil || changed.bound == nil && old.bound != nil {
		c.add(about, c.removal(old, offers))
		return
	}
	were, are := append([]*offer{old}, old.overloads...), append([]*offer{changed}, changed.overloads...)
	for _, m := range c.matchOverloads(were, are) {
		switch {
		case m.changed == nil:
			c.add(about, operationRemoved.finding("Of the operations with this name, the one that takes %s is no longer offered.", c.before.wsdl.inputParts(m.old)))
		case m.old == nil:
			c.add(about, operationAdded.finding("Another operation with this name is new. It takes %s.", c.after.wsdl.inputParts(m.changed)))
		default:
			c.add(about, compareBindings(m.old, m.changed)...)
			c.add(about, compareProse(c.before.wsdl.operation(m.old), c.after.wsdl.operation(m.changed))...)
			c.followMessages(about, m.old, m.changed)
		}
	}
}

func counterpart(o *offer, offers []*offer) *offer {
	for _, other := range offers {
		if other.version == o.version || o.bound == nil {
			return other
		}
	}
	return nil
}

// matchOverloads pairs the operations of one name: by the parts that they take, and those that are left by their order.
func (c *wsdlComparison) matchOverloads(were, are []*offer) (matches []couple[*offer]) {
	if len(were) == 1 && len(are) == 1 {
		return []couple[*offer]{{were[0], are[0]}}
	}
	return match(were, are, func(o *offer, isOld bool) string {
		if isOld {
			return c.before.wsdl.inputParts(o)
		}
		return c.after.wsdl.inputParts(o)
	}, func(*offer, bool) string { return "" })
}

// inputParts names the first parts of an operation's request.
func (w *wsdlIndex) inputParts(o *offer) string {
	var names []string
	for part := range w.message(o.abstract.Element(wsdlSpace, "input")).Elements(wsdlSpace, "part") {
		names = append(names, cmp.Or(part.Attr("element"), part.Attr("name")+" ("+part.Attr("type")+")"))
		if len(names) == 20 {
			break
		}
	}
	return cmp.Or(strings.Join(names, ", "), "nothing")
}

func versionName(version string) string { return cmp.Or(version, "(none)") }

func (c *wsdlComparison) removal(old *offer, offers []*offer) Finding {
	var left []string
	for _, o := range offers {
		if o.bound != nil {
			left = append(left, versionName(o.version))
		}
	}
	switch {
	case len(left) > 0:
		return versionRemoved.finding("Version %s is no longer offered; the WSDL now has %s.", versionName(old.version), strings.Join(left, ", "))
	case len(c.after.omitted) > 0:
		return unjudged(c.after.omitted[0], "The operation is no longer in the document, but may be in %s, which was not read.", c.after.omitted[0])
	}
	return operationRemoved.finding("The operation is no longer offered.")
}

func (c *wsdlComparison) findAdditions() {
	for name, offers := range c.after.wsdl.offers {
		for _, o := range offers {
			if c.before.wsdl.offers[name] == nil {
				c.add(o.about(), operationAdded.finding("The operation is new."))
			} else if counterpart(o, c.before.wsdl.offers[name]) == nil {
				c.add(o.about(), versionAdded.finding("Version %s is new.", versionName(o.version)))
			}
		}
	}
}

func compareBindings(old, changed *offer) (findings Findings) {
	if old.bound == nil {
		return nil
	}
	if was, is := old.wire(), changed.wire(); was != is {
		findings = append(findings, bindingChanged.finding("The binding was %s and is now %s.", was, is))
	}
	if was, is := soapChild(old.bound, "operation").Attr("soapAction"), soapChild(changed.bound, "operation").Attr("soapAction"); was != is {
		findings = append(findings, actionChanged.finding("The SOAPAction was %q and is now %q.", was, is))
	}
	return findings
}

// wire describes how an operation's messages are written.
func (o *offer) wire() string {
	if o.protocol == nil {
		return "not SOAP"
	}
	use := readBinding(o.bound.Element(wsdlSpace, "input")).use()
	if output := o.bound.Element(wsdlSpace, "output"); output != nil && readBinding(output).use() != use {
		use += " (response " + readBinding(output).use() + ")"
	}
	if o.protocol.Space() == description.NamespaceSOAP12 {
		use += " over SOAP 1.2"
	}
	return o.style() + "/" + use
}

// followMessages has the requests of two versions of an operation compared, and their responses.
func (c *wsdlComparison) followMessages(about Finding, old, changed *offer) {
	oldInput, oldOutput := c.old.messages(&Operation{offer: old})
	newInput, newOutput := c.changed.messages(&Operation{offer: changed})
	for _, key := range []pairKey{
		{old: oldInput, changed: newInput, side: typegraph.Request},
		{old: oldOutput, changed: newOutput, side: typegraph.Response},
	} {
		sender, taker := typegraph.Roles(key.side, c.old, c.changed)
		sent, taken := typegraph.Roles(key.side, key.old, key.changed)
		c.subjects = append(c.subjects, &subject[*xmlValue]{
			about: about, pair: c.pairOf(key), place: "the " + key.side.String(), mediaType: "text/xml",
			ruleName: func(r typegraph.Rule, _ string) string {
				if r == typegraph.NotJudged || r == fieldProse {
					return r.Name
				}
				return key.side.String() + "-" + r.Name
			},
			prove: func(message *xmlValue) (string, bool) {
				text, valid := sender.valid(message, sent)
				return text, valid && taker.check(text, taken) == work.No
			},
		})
	}
}

// A couple is something as it was and as it is. One half is nil if it is new or gone.
type couple[T comparable] struct{ old, changed T }

// match pairs old and new items by the first key, those that are left by the second, and so on.
func match[T, K comparable](old, changed []T, keys ...func(item T, isOld bool) K) (couples []couple[T]) {
	partners, taken := map[T]T{}, map[T]bool{}
	for _, keyOf := range keys {
		free := map[K][]T{}
		for _, item := range changed {
			if !taken[item] {
				key := keyOf(item, false)
				free[key] = append(free[key], item)
			}
		}
		for _, item := range old {
			key := keyOf(item, true)
			if _, paired := partners[item]; !paired && len(free[key]) > 0 {
				partners[item] = free[key][0]
				taken[free[key][0]] = true
				free[key] = free[key][1:]
			}
		}
	}
	for _, item := range old {
		couples = append(couples, couple[T]{item, partners[item]})
	}
	for _, item := range changed {
		if !taken[item] {
			couples = append(couples, couple[T]{changed: item})
		}
	}
	return couples
}
