package contract

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// The limits of a report. Past them, each message still has its gravest finding.
const (
	maxMessageFindings = 100
	maxFindings        = 20_000
	maxWitnessBytes    = 4 << 20 // of all witnesses together
)

// A subject is what an operation sends or returns in one place: a SOAP message, a body, a parameter or a header.
// V is the type of its values.
type subject[V any] struct {
	// about has the operation.
	about Finding
	pair  *typegraph.Pair[V]
	// place is "the request" or "the 200 response", and name is that of a parameter or a header.
	place, name string
	ruleName    func(r typegraph.Rule, path string) string
	// prove gives the text of a message if a validator confirms that the sender allows it and the taker does not.
	// It is nil where there is no body.
	prove     func(V) (body string, proved bool)
	mediaType string
}

// A claim is a breaking finding that may get a witness.
type claim[V any] struct {
	finding int
	subject *subject[V]
	found   typegraph.Found[V]
}

// report compares the subjects' types, and turns the changes that each reaches into findings.
func report[V any](graph *typegraph.Graph[V], subjects []*subject[V], budget *work.Budget) Findings {
	var roots []*typegraph.Pair[V]
	for _, s := range subjects {
		roots = append(roots, s.pair)
	}
	graph.Run(roots)

	budget.Renew(stageSteps)
	var findings Findings
	// One witness for each cause comes before a second for any.
	var firstClaims, otherClaims []claim[V]
	causes := causeNumbers{}
	claimed := map[string]bool{}
	for _, s := range subjects {
		limit := maxMessageFindings
		if len(findings) > maxFindings {
			limit = 1
		}
		changes, all := s.pair.Collect(limit, budget)
		for _, found := range changes {
			finding := s.finding(found)
			finding.Cause = cmp.Or(finding.Cause, causes.of(found.Edit))
			switch {
			case finding.Level != Breaking || s.prove == nil:
			case claimed[finding.Cause]:
				otherClaims = append(otherClaims, claim[V]{len(findings), s, found})
			default:
				claimed[finding.Cause] = true
				firstClaims = append(firstClaims, claim[V]{len(findings), s, found})
			}
			findings = append(findings, finding)
		}
		if !all {
			findings = append(findings, with(s.about, unjudged("the changes that are not listed", "The operation may have more changes than are listed, but none graver.")))
		}
	}

	budget.Renew(stageSteps)
	addWitnesses(findings, append(firstClaims, otherClaims...), budget)
	return findings
}

// causeNumbers numbers the edits in the order in which they are met.
type causeNumbers map[typegraph.Edit]string

func (c causeNumbers) of(edit typegraph.Edit) string {
	if c[edit] == "" && edit != (typegraph.Edit{}) {
		c[edit] = strconv.Itoa(len(c) + 1)
	}
	return c[edit]
}

// harm says why a breaking change matters on each side.
var harm = [...]string{
	typegraph.Request:  " A request that was valid can now be refused.",
	typegraph.Response: " A client can now get a response that the old description did not allow.",
}

func (s *subject[V]) finding(found typegraph.Found[V]) Finding {
	inner := found.Path()
	path := s.name + inner
	if s.name != "" && inner != "" && inner[0] != '[' {
		path = s.name + "/" + inner
	}
	opening := "T" + s.place[1:]
	if path != "" {
		opening = "In " + s.place + ", " + fieldName(path)
	}
	finding := Finding{
		Rule: s.ruleName(found.Rule, inner), Level: found.Level, Path: clip(path, 2*maxName),
		Message: clip(opening+" "+found.Message, 2*maxName) + ".", Unjudged: clip(found.Unjudged, maxName),
	}
	if finding.Level == Breaking {
		finding.Message += harm[s.pair.Side]
	}
	if finding.Unjudged != "" {
		finding.Cause = causeOfUnread(finding.Unjudged)
	}
	return with(s.about, finding)
}

// fieldName puts the last step of a path into words.
func fieldName(path string) string {
	name := clip(path[strings.LastIndexByte(path, '/')+1:], 200)
	switch list, isItem := strings.CutSuffix(name, "[]"); {
	case name == "*", name == "@*":
		return "content that the schema does not name"
	case isItem && list == "":
		return "each item"
	case isItem:
		return "each item of " + fieldName(list)
	}
	return name
}

// addWitnesses gives each claim the first of its examples that is proved. Operations that share a body share the proof.
func addWitnesses[V any](findings Findings, claims []claim[V], budget *work.Budget) {
	type key struct {
		pair   *typegraph.Pair[V]
		change *typegraph.Change[V]
	}
	bodies := map[key]string{}
	room := maxWitnessBytes
	for _, c := range claims {
		at := key{c.subject.pair, c.found.Change}
		if _, tried := bodies[at]; !tried && !budget.Spent() {
			bodies[at] = c.proof(budget)
		}
		if body := bodies[at]; body != "" && len(body) <= room {
			room -= len(body)
			findings[c.finding].Witness = &verdict.Witness{Side: c.subject.pair.Side.String(), MediaType: c.subject.mediaType, Body: body}
		}
	}
}

func (c claim[V]) proof(budget *work.Budget) string {
	for _, message := range c.found.Messages(budget) {
		if body, proved := c.subject.prove(message); proved {
			return body
		}
	}
	return ""
}
