package contract

import (
	"regexp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/jsondiff"
	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
)

// An apiComparison compares two OpenAPI documents. It judges operations, parameters, bodies, responses
// and security itself, and hands each two schemas that stand in the same place to jsondiff as a subject.
type apiComparison struct {
	old, changed *openAPIIndex
	budget       *work.Budget
	// asJSON and asText hold a comparer for each side.
	asJSON, asText [2]*jsondiff.Comparer
	subjects       []*subject[*jsontype.Value]
	findings       Findings
	// about has the operation that is being compared.
	about Finding
	// security holds the findings between two lists of security requirements.
	security map[[2]*description.Node]Findings
}

var pathParameter = regexp.MustCompile(`\{[^}]*\}`)

// route is an operation's name without the names of its path parameters, which are not sent.
func route(name string) string { return pathParameter.ReplaceAllString(name, "{}") }

func compareOpenAPI(before, after *Contract, budget *work.Budget) Findings {
	c := &apiComparison{old: before.openAPI, changed: after.openAPI, budget: budget, security: map[[2]*description.Node]Findings{}}
	graph := typegraph.New[*jsontype.Value](budget)
	for _, side := range []typegraph.Side{typegraph.Request, typegraph.Response} {
		c.asJSON[side], c.asText[side] = jsondiff.New(side, apiDocuments{c.old, c.changed}, graph, budget)
	}
	if was, is := basePaths(c.old.root), basePaths(c.changed.root); was != is {
		c.add(basePathChanged.finding("The servers' base path was %s and is now %s.", was, is))
	}
	for _, part := range slices.Concat(before.omitted, after.omitted) {
		c.add(unjudged(part, "The operations in %s could not be read.", part))
	}
	c.compareWebhooks()
	c.compareOperations(before, after)
	return append(c.findings, report(graph, c.subjects, budget)...)
}

// add records findings of the operation that is being compared.
func (c *apiComparison) add(findings ...Finding) {
	for _, finding := range findings {
		c.budget.Spend(1000) // so that a budget allows no more findings than a report should have
		c.findings = append(c.findings, with(c.about, finding))
	}
}

// addAt is add for a finding about a parameter or a header.
func (c *apiComparison) addAt(name string, finding Finding) {
	finding.Path = clip(name, maxName)
	c.add(finding)
}

func (c *apiComparison) compareOperations(before, after *Contract) {
	byName, byRoute := map[string]*Operation{}, map[string]*Operation{}
	for i, o := range after.Operations {
		byName[o.Name] = &after.Operations[i]
		byRoute[route(o.Name)] = &after.Operations[i]
	}
	kept := map[*Operation]bool{}
	for i := range before.Operations {
		old := &before.Operations[i]
		changed := byName[old.Name]
		if changed == nil {
			changed = byRoute[route(old.Name)]
		}
		kept[changed] = true
		c.about.Operation = old.Name
		switch {
		case changed != nil:
			c.about.Operation = changed.Name
			c.compareOperation(old, changed)
		case after.mayHide(old):
			c.add(unjudged(old.Name, "The operation is no longer in the document, but may be in a part that was not read."))
		default:
			c.add(operationRemoved.finding("The operation is no longer offered."))
		}
	}
	for i, o := range after.Operations {
		if !kept[&after.Operations[i]] {
			c.findings = append(c.findings, with(Finding{Operation: o.Name}, operationAdded.finding("The operation is new.")))
		}
	}
}

// mayHide reports whether an operation of another version can be among those that were not read.
func (c *Contract) mayHide(o *Operation) bool {
	return c.openAPI.unreadRoutes[route(o.Path)] || slices.Contains(c.omitted, pastTheLimit)
}

func (c *apiComparison) compareOperation(old, changed *Operation) {
	if !c.budget.Spent() {
		c.add(compareProse(*old, *changed)...)
		c.compareLabels(old, changed)
		c.compareSecurity(old, changed)
		c.compareParameters(old, changed)
		c.compareRequestBodies(old, changed)
		c.compareResponses(old, changed)
		if !c.same(old.node.Get("callbacks"), changed.node.Get("callbacks")) {
			c.add(unjudged("callbacks", "The operation's callbacks may have changed, and callbacks are not compared."))
		}
	}
	if c.budget.Spent() {
		c.add(unjudged("the rest of the operations", "The operation was not compared in full, because the comparison was stopped or the documents are too large."))
	}
}

// same reports whether two parts of the documents are written alike.
func (c *apiComparison) same(old, changed *description.Node) bool {
	return c.asJSON[typegraph.Request].Reader.Same(old, changed)
}

// compareLabels compares what an operation says of itself and does not send.
func (c *apiComparison) compareLabels(old, changed *Operation) {
	if changed.Deprecated && !old.Deprecated {
		c.add(endpointDeprecated.finding("The operation is now deprecated."))
	} else if old.Deprecated && !changed.Deprecated {
		c.add(endpointReactivated.finding("The operation is no longer deprecated."))
	}
	if old.ID != changed.ID && old.ID != "" {
		c.add(operationIDRemoved.finding("The operationId was %q and is now %q. Generated clients name their method after it.", old.ID, changed.ID))
	}
	servers := func(o *Operation) string { return basePaths(o.node) + " " + basePaths(o.pathItem) }
	if servers(old) != servers(changed) {
		c.add(basePathChanged.finding("The operation's own servers have another base path."))
	}
}

func (c *apiComparison) compareWebhooks() {
	were, are := membersOf(c.old.root.Get("webhooks")), membersOf(c.changed.root.Get("webhooks"))
	for name, old := range were {
		if are[name] == nil {
			c.add(webhookRemoved.finding("The webhook %q is no longer sent.", name))
		} else if !c.same(old, are[name]) {
			c.add(unjudged("the webhook "+name, "The webhook %q may have changed, and webhooks are not compared.", name))
		}
	}
	for name := range are {
		if were[name] == nil {
			c.add(webhookAdded.finding("The webhook %q is new.", name))
		}
	}
}

func membersOf(object *description.Node) map[string]*description.Node {
	members := map[string]*description.Node{}
	for member := range object.Children() {
		members[member.Name] = member
	}
	return members
}

// basePaths lists the paths of the servers that a document, a path or an operation names.
func basePaths(owner *description.Node) string {
	paths := []string{owner.Value("basePath")}
	for server := range owner.Get("servers").Children() {
		paths = append(paths, description.WithoutHost(server.Value("url")))
	}
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/")
	}
	slices.Sort(paths)
	if joined := strings.Trim(strings.Join(slices.Compact(paths), ", "), ", "); joined != "" {
		return joined
	}
	return "/"
}

// resolve follows a reference to a parameter, a body, a response or a header. If that fails, it says so and gives nil.
func (c *apiComparison) resolve(x *openAPIIndex, listed *description.Node) *description.Node {
	n := x.resolve(listed)
	c.budget.Spend(20 + size(n))
	if n == nil && listed != nil {
		part := x.brokenReference(listed)
		c.add(unjudged(part, "The operation depends on %s, which was not read.", part))
	}
	return n
}

// follow has the schemas of a parameter, a header or a body compared.
func (c *apiComparison) follow(s subject[*jsontype.Value], place jsondiff.Place) {
	c.budget.Spend(100)
	s.about = c.about
	if s.ruleName == nil {
		s.ruleName = func(r typegraph.Rule, path string) string { return jsondiff.RuleName(r, place, path) }
	}
	c.subjects = append(c.subjects, &s)
}

// apiDocuments lets one reader read the schemas of several versions.
type apiDocuments []*openAPIIndex

func (d apiDocuments) Follow(n *description.Node) (jsontype.Reference, bool) {
	for _, x := range d {
		if target, refers := x.next[n]; refers {
			text := n.Value("$ref")
			if target == nil {
				text = x.brokenReference(n)
			}
			return jsontype.Reference{Target: target, Text: text, Siblings: x.siblings}, true
		}
	}
	return jsontype.Reference{}, false
}

func (d apiDocuments) Named() (schemas []*description.Node) {
	for _, x := range slices.Compact(slices.Clone(d)) {
		schemas = slices.AppendSeq(schemas, x.root.Get("components").Get("schemas").Children())
		schemas = slices.AppendSeq(schemas, x.root.Get("definitions").Children())
	}
	return schemas
}
