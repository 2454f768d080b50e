package contract

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// The limits of a comparison. Past them it says that it did not judge.
const (
	maxCompareSteps      = 30_000_000
	maxPairs             = 300_000
	maxOperationFindings = 100
	maxFindings          = 20_000
)

// A comparison compares each pair of an old and a new shape once, however many operations
// share it, and then gives each operation the findings of the pairs that it reaches.
type comparison struct {
	old, changed *schemas
	pairs        map[pairKey]*pair
	queue        []*pair
	values       map[[2]*value][]change
	steps        int
}

type pairKey struct {
	old, changed *shape
	side         side
	// speculative marks a subtype that may never be sent, since its base type can be.
	speculative bool
}

type pair struct {
	pairKey
	changes []change
	links   []link
	users   []*pair
	// affected is set if the pair, or one that it reaches, has changes.
	affected bool
}

// A link leads to the pair of a member's types.
type link struct {
	name string
	to   *pair
}

// A change is a finding before its operation and the way to it are known.
type change struct {
	rule    *schemaRule
	field   string // empty for the shape itself
	message string
	// atMost caps the rule's level, where the case is milder; atLeast raises it.
	atMost, atLeast Level
}

func (c *comparison) spent() bool { return c.steps > maxCompareSteps || len(c.pairs) > maxPairs }

func (c *comparison) pair(key pairKey) *pair {
	if c.pairs[key] == nil {
		c.pairs[key] = &pair{pairKey: key}
		c.queue = append(c.queue, c.pairs[key])
	}
	return c.pairs[key]
}

// A match is one version of an operation that both documents offer.
type match struct {
	about         Finding
	input, output *pair
}

func compareWSDL(before, after *Contract) Findings {
	c := &comparison{old: newSchemas(before.wsdl), changed: newSchemas(after.wsdl), pairs: map[pairKey]*pair{}, values: map[[2]*value][]change{}}
	findings := compareImports(before, after)
	if old, changed := before.wsdl.namespace, after.wsdl.namespace; old != changed {
		findings = append(findings, targetChanged.finding("The WSDL's target namespace was %q and is now %q.", old, changed))
	}
	var matches []match
	for _, name := range slices.Sorted(maps.Keys(before.wsdl.offers)) {
		for _, old := range before.wsdl.offers[name] {
			offers := after.wsdl.offers[name]
			about := Finding{Operation: clip(name, maxName), Version: clip(old.version, maxName), Scope: verdict.OneVersion}
			if len(before.wsdl.offers[name]) == 1 {
				about.Scope = verdict.OnlyVersion
			}
			changed := counterpart(old, offers)
			if changed == nil || changed.bound == nil && old.bound != nil {
				findings = append(findings, with(about, removal(old, offers, after.wsdl)))
				continue
			}
			for _, finding := range compareOffers(before.wsdl.operation(old), after.wsdl.operation(changed)) {
				findings = append(findings, with(about, finding))
			}
			oldInput, oldOutput := c.old.messages(&Operation{offer: old})
			input, output := c.changed.messages(&Operation{offer: changed})
			matches = append(matches, match{about,
				c.pair(pairKey{old: oldInput, changed: input, side: inRequest}), c.pair(pairKey{old: oldOutput, changed: output, side: inResponse})})
			if c.spent() {
				break
			}
		}
		if c.spent() {
			break
		}
	}
	findings = append(findings, additions(before.wsdl, after.wsdl)...)
	complete := c.run()
	c.steps = 0
	for _, m := range matches {
		findings = append(findings, c.report(m, len(findings) > maxFindings)...)
	}
	if !complete || c.steps > maxCompareSteps {
		findings = append(findings, notJudged.finding("The schemas are too large or too tangled to be compared in full."))
	}
	return findings
}

// with gives f the operation and the version of the receiver.
func with(about, f Finding) Finding {
	f.Operation, f.Version, f.Scope = about.Operation, about.Version, about.Scope
	return f
}

func counterpart(o *offer, offers []*offer) *offer {
	for _, other := range offers {
		if other.version == o.version || o.bound == nil {
			return other
		}
	}
	return nil
}

func versionName(version string) string { return cmp.Or(version, "(none)") }

func removal(old *offer, offers []*offer, after *wsdlIndex) Finding {
	var left []string
	for _, o := range offers {
		if o.bound != nil {
			left = append(left, versionName(o.version))
		}
	}
	switch {
	case len(left) > 0:
		return versionRemoved.finding("Version %s is no longer offered; the WSDL now has %s.", versionName(old.version), strings.Join(left, ", "))
	case after.imports:
		return notJudged.finding("The operation is no longer in the document, but may be in a WSDL that it imports.")
	}
	return operationRemoved.finding("The operation is no longer offered.")
}

func additions(before, after *wsdlIndex) (findings Findings) {
	for name, offers := range after.offers {
		for _, o := range offers {
			about := Finding{Operation: clip(name, maxName), Version: clip(o.version, maxName), Scope: verdict.OneVersion}
			if before.offers[name] == nil {
				findings = append(findings, with(about, operationAdded.finding("The operation is new.")))
			} else if counterpart(o, before.offers[name]) == nil {
				findings = append(findings, with(about, versionAdded.finding("Version %s is new.", versionName(o.version))))
			}
		}
	}
	return findings
}

func compareImports(before, after *Contract) (findings Findings) {
	for _, name := range before.Unresolved {
		if !slices.Contains(after.Unresolved, name) {
			findings = append(findings, importChanged.finding("The document no longer refers to %s. What that held cannot be compared.", name))
		}
	}
	for _, name := range after.Unresolved {
		if !slices.Contains(before.Unresolved, name) {
			findings = append(findings, importChanged.finding("The document now refers to %s. What that holds cannot be compared.", name))
		}
	}
	return findings
}

func compareOffers(before, after Operation) (findings Findings) {
	old, changed := before.offer, after.offer
	if old.bound != nil {
		if was, is := old.wire(), changed.wire(); was != is {
			findings = append(findings, bindingChanged.finding("The binding was %s and is now %s.", was, is))
		}
		if was, is := soapChild(old.bound, "operation").Attr("soapAction"), soapChild(changed.bound, "operation").Attr("soapAction"); was != is {
			findings = append(findings, actionChanged.finding("The SOAPAction was %q and is now %q.", was, is))
		}
	}
	return append(findings, compareProse(before, after)...)
}

func compareProse(before, after Operation) Findings {
	text := func(o Operation) string {
		return description.Prose((&notes{o.Titles, o.Notes, []string{o.Title, o.Documentation}}).all())
	}
	if text(before) == text(after) {
		return nil
	}
	return Findings{proseChanged.finding("The operation's title or documentation changed.")}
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

// run compares every pair that the queued ones reach, and reports whether it got to the end.
func (c *comparison) run() (complete bool) {
	var affected []*pair
	complete = true
	for ; len(c.queue) > 0 && !c.spent(); c.queue = c.queue[1:] {
		p := c.queue[0]
		if p.old.truncated || p.changed.truncated {
			complete = false
			continue
		}
		c.compareShapes(p)
		if p.affected = len(p.changes) > 0; p.affected {
			affected = append(affected, p)
		}
	}
	for ; len(affected) > 0; affected = affected[1:] {
		for _, user := range affected[0].users {
			if !user.affected {
				user.affected, affected = true, append(affected, user)
			}
		}
	}
	return complete && !c.spent() && c.old.steps <= maxSteps && c.changed.steps <= maxSteps
}

// A trail is the way from a message to a pair.
type trail struct {
	link
	from *trail
}

func (t *trail) path(field string) string {
	names := []string{field}
	for ; t != nil && len(names) < 100; t = t.from {
		names = append(names, t.name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	slices.Reverse(names)
	return clip(strings.Join(names, "/"), 2*maxName)
}

// report gives an operation's findings, the gravest if there are too many. A change in a type
// that a message uses in several places is reported at the nearest.
func (c *comparison) report(m match, brief bool) Findings {
	type located struct {
		change
		*trail
	}
	var byLevel [3][]located
	total, seen := 0, map[*pair]bool{}
	for queue := []*trail{{link: link{to: m.input}}, {link: link{to: m.output}}}; len(queue) > 0 && c.steps <= maxCompareSteps; queue = queue[1:] {
		t := queue[0]
		c.steps += 10 + len(t.to.changes) + len(t.to.links)
		for _, found := range t.to.changes {
			if at := rank(found.level(t.to)); len(byLevel[at]) < maxOperationFindings {
				byLevel[at] = append(byLevel[at], located{found, t})
			}
			total++
		}
		for _, next := range t.to.links {
			if next.to.affected && !seen[next.to] {
				seen[next.to], queue = true, append(queue, &trail{next, t})
			}
		}
	}
	limit := maxOperationFindings
	if brief {
		limit = 1
	}
	var findings Findings
	for _, found := range slices.Concat(byLevel[:]...)[:min(total, limit)] {
		path := found.path(found.field)
		subject := "The " + found.to.side.String()
		if path != "" {
			subject = "In the " + found.to.side.String() + ", " + path[strings.LastIndexByte(path, '/')+1:]
		}
		findings = append(findings, with(m.about, Finding{
			Rule: found.rule.on(found.to.side).Name, Level: found.level(found.to), Path: path, Message: subject + " " + found.message + ".",
		}))
	}
	if total > limit {
		findings = append(findings, with(m.about, notJudged.finding("The operation has more changes than are listed; none is graver than these.")))
	}
	return findings
}

func (c change) level(in *pair) Level {
	level := c.rule.levels[in.side]
	if c.atLeast != "" && rank(level) > rank(c.atLeast) {
		level = c.atLeast
	}
	if c.atMost != "" && rank(level) < rank(c.atMost) {
		level = c.atMost
	}
	if in.speculative && level == Breaking {
		return Warning
	}
	return level
}
