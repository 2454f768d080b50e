// Package typegraph is the frame of a comparison, for XML Schema and JSON Schema alike.
//
// An old type and the new type that stands in its place make a Pair. Comparing a pair gives its own
// changes, and links to the pairs of its members. Each pair is compared once, however many operations
// share it, and each message then collects the changes of the pairs that it reaches.
package typegraph

import (
	"cmp"

	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// The costs of what a graph keeps, in steps. They make a budget bound memory as well as time.
const (
	pairSteps   = 150
	changeSteps = 100
	linkSteps   = 20
)

// maxTrials limits how many calls of Level can be under way at once.
const maxTrials = 200

// A Graph holds the pairs of one comparison. It serves one goroutine.
type Graph[V any] struct {
	budget *work.Budget
	trials int
}

// New gives a graph that charges its work to the budget.
func New[V any](budget *work.Budget) *Graph[V] { return &Graph[V]{budget: budget} }

// A Pair is two versions of a type, as one side uses them.
type Pair[V any] struct {
	Side Side

	budget *work.Budget
	// compare is nil once the comparison has begun.
	compare func(*Pair[V])
	changes []Change[V]
	links   []Link[V]
	// level is what Level found, if it was asked.
	level verdict.Level

	// Run fills in users, which link to the pair, and gravest, the gravest change that the pair reaches.
	users   []*Pair[V]
	gravest *Change[V]
}

// A Link leads to the pair of a member's types.
type Link[V any] struct {
	// Name is the member's step in a path. It is empty if the link leads to another view of the same value.
	Name string
	To   *Pair[V]
	// Wrap makes a smallest value of the sender's type around a value of the member. If it is nil, the value stays as it is.
	Wrap func(V) V
}

// Pair makes a pair. Compare is called when the pair is first needed, and calls Note and Link.
func (g *Graph[V]) Pair(side Side, compare func(*Pair[V])) *Pair[V] {
	g.budget.Spend(pairSteps)
	return &Pair[V]{Side: side, budget: g.budget, compare: compare}
}

// Note records changes.
func (p *Pair[V]) Note(changes ...Change[V]) {
	for _, change := range changes {
		// What was worked out after the budget ran out may rest on half-read types.
		if p.budget.Spend(changeSteps) {
			change.Level = cmp.Or(change.Level, change.Rule.Levels[p.Side])
			p.changes = append(p.changes, change)
		}
	}
}

// Link records the way to another pair.
func (p *Pair[V]) Link(link Link[V]) {
	if p.budget.Spend(linkSteps) {
		p.links = append(p.links, link)
	}
}

// Limit makes the changes that are noted so far no graver than level.
func (p *Pair[V]) Limit(level verdict.Level) {
	for i := range p.changes {
		p.changes[i].Level = Milder(p.changes[i].Level, level)
	}
}

// ensureCompared compares the pair unless that is done or under way. A pair that the budget cuts short says so.
func (p *Pair[V]) ensureCompared() {
	compare := p.compare
	if compare == nil {
		return
	}
	p.compare = nil
	if !p.budget.Spent() {
		compare(p)
	}
	if p.budget.Spent() {
		p.changes = append(p.changes, Change[V]{
			Rule: NotJudged, Level: verdict.Warning, Unjudged: "the rest of the schemas", Edit: Edit{Topic: "cut short"},
			Message: "was not compared in full, because the comparison was stopped or the schemas are too large or too tangled",
		})
	}
}

// Level gives the gravest level among the changes that a pair reaches. It serves to choose between alternatives.
// Pairs whose comparison is under way count with the changes noted so far. That can lead to a poor choice,
// but never hides a change, since Run goes through whatever is chosen.
func (g *Graph[V]) Level(start *Pair[V]) verdict.Level {
	if g.trials == maxTrials {
		return verdict.None
	}
	g.trials++
	defer func() { g.trials-- }()
	level := verdict.None
	seen := map[*Pair[V]]bool{start: true}
	for queue := []*Pair[V]{start}; len(queue) > 0 && level != verdict.Breaking; queue = queue[1:] {
		p := queue[0]
		if p.level != "" {
			level = graver(level, p.level)
			continue
		}
		p.ensureCompared()
		g.budget.Spend(3 + len(p.changes) + 3*len(p.links))
		for _, change := range p.changes {
			level = graver(level, change.Level)
		}
		for _, link := range p.links {
			if !seen[link.To] {
				seen[link.To] = true
				queue = append(queue, link.To)
			}
		}
	}
	if !level.AtLeast(verdict.Warning) {
		for p := range seen {
			p.level = level
		}
	}
	start.level = level
	return level
}

func graver(a, b verdict.Level) verdict.Level {
	if a.AtLeast(b) {
		return a
	}
	return b
}

// Run compares every pair that the roots reach, nearest first.
func (g *Graph[V]) Run(roots []*Pair[V]) {
	var pairs []*Pair[V]
	seen := map[*Pair[V]]bool{}
	reach := func(p *Pair[V]) {
		if !seen[p] {
			seen[p] = true
			pairs = append(pairs, p)
		}
	}
	for _, root := range roots {
		reach(root)
	}
	for i := 0; i < len(pairs); i++ {
		pairs[i].ensureCompared()
		for _, link := range pairs[i].links {
			link.To.users = append(link.To.users, pairs[i])
			reach(link.To)
		}
	}
	for _, level := range verdict.Levels {
		spread(pairs, level)
	}
}

// spread tells each pair that knows of no change yet about the nearest one of a level that it reaches.
func spread[V any](pairs []*Pair[V], level verdict.Level) {
	var queue []*Pair[V]
	for _, p := range pairs {
		for i := range p.changes {
			if p.gravest == nil && p.changes[i].Level == level {
				p.gravest = &p.changes[i]
				queue = append(queue, p)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, user := range queue[0].users {
			if user.gravest == nil {
				user.gravest = queue[0].gravest
				queue = append(queue, user)
			}
		}
	}
}
