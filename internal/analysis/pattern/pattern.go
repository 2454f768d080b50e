// Package pattern answers questions about the regular expressions of XML Schema and JSON Schema.
// Above all it finds a text that some patterns match and others do not, or shows that there is none.
package pattern

import (
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/work"
)

// The limits of one pattern. Nothing is known about a larger one.
const (
	maxSource       = 20_000
	maxInstructions = 50_000
)

// A Library reads patterns, each only once. It and its patterns serve one goroutine.
type Library struct {
	budget   *work.Budget
	patterns map[source]*Pattern
}

type source struct {
	text string
	xsd  bool
}

// NewLibrary gives a library that charges its work to the budget.
func NewLibrary(budget *work.Budget) *Library { return &Library{budget, map[source]*Pattern{}} }

// A Pattern is a deterministic automaton whose states are made when they are first reached.
type Pattern struct {
	budget *work.Budget
	// program is nil if the pattern cannot be read, as when it looks ahead or refers back.
	program *syntax.Prog
	start   *state
	states  map[string]*state
	// classes has one instruction for each different set of characters in the program.
	classes []*syntax.Inst
	// visited holds, for each instruction, the number of the last walk that passed it.
	visited []int
	walks   int
}

type state struct {
	id int
	// waiting lists the instructions that can take the next character.
	waiting []uint32
	accepts bool
	next    map[rune]*state
}

// XSD reads a pattern of XML Schema, which must match the whole text.
func (l *Library) XSD(text string) *Pattern { return l.read(source{text, true}) }

// ECMA reads a pattern of JSON Schema, which may match anywhere in the text.
func (l *Library) ECMA(text string) *Pattern { return l.read(source{text, false}) }

// OneOf gives a pattern that matches exactly the listed texts.
func (l *Library) OneOf(texts []string) *Pattern {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	l.budget.Spend(len(texts))
	return l.ECMA("^(?:" + strings.Join(quoted, "|") + ")$")
}

func (l *Library) read(s source) *Pattern {
	if known := l.patterns[s]; known != nil {
		return known
	}
	p := &Pattern{budget: l.budget, states: map[string]*state{}}
	if len(s.text) > maxSource || !l.budget.Spend(100+len(s.text)) {
		return p
	}
	l.patterns[s] = p
	expression, readable := "(?s:.*)(?:"+FromECMA(s.text)+")(?s:.*)", true
	if s.xsd {
		expression, readable = FromXSD(s.text, l.budget)
	}
	if readable {
		p.compile(expression)
	}
	return p
}

func (p *Pattern) compile(expression string) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil || size(tree) > maxInstructions {
		return
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return
	}
	p.budget.Spend(len(expression) + 5*len(program.Inst))
	// The copies that a repetition makes of a class share their list of ranges.
	seenClasses, seenLetters := map[*rune]bool{}, map[rune]bool{}
	for i := range program.Inst {
		instruction := &program.Inst[i]
		switch {
		case instruction.Op == syntax.InstEmptyWidth && syntax.EmptyOp(instruction.Arg)&wordBoundaries != 0:
			return
		case instruction.Op == syntax.InstRune1 && !seenLetters[instruction.Rune[0]]:
			seenLetters[instruction.Rune[0]] = true
			p.classes = append(p.classes, instruction)
		case instruction.Op != syntax.InstRune1 && len(instruction.Rune) > 0 && !seenClasses[&instruction.Rune[0]]:
			seenClasses[&instruction.Rune[0]] = true
			p.classes = append(p.classes, instruction)
		}
	}
	p.program = program
	p.visited = make([]int, len(program.Inst))
	p.start = p.stateAt([]uint32{uint32(program.Start)}, syntax.EmptyBeginText|syntax.EmptyBeginLine, p.budget)
}

const wordBoundaries = syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary

// size estimates the instructions of an expression once its repetitions are written out.
func size(tree *syntax.Regexp) int {
	total := 1
	if tree.Op == syntax.OpLiteral {
		total = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		total += size(sub)
	}
	if tree.Op == syntax.OpRepeat {
		total *= max(1, tree.Min, tree.Max)
	}
	return total
}

// Readable reports whether anything can be known about the pattern.
func (p *Pattern) Readable() bool { return p.program != nil }

// Matches says whether the pattern allows the text.
func (p *Pattern) Matches(text string) work.Answer {
	if !p.Readable() {
		return work.Unknown
	}
	at := p.start
	for _, letter := range text {
		if !p.budget.Spend(1) {
			return work.Unknown
		}
		at = p.step(at, letter, p.budget)
	}
	return work.AnswerOf(at.accepts)
}

func (p *Pattern) step(from *state, letter rune, budget *work.Budget) *state {
	if known := from.next[letter]; known != nil {
		return known
	}
	var reached []uint32
	for _, index := range from.waiting {
		if instruction := &p.program.Inst[index]; instruction.MatchRune(letter) {
			reached = append(reached, instruction.Out)
		}
	}
	budget.Spend(5 + len(from.waiting))
	from.next[letter] = p.stateAt(reached, 0, budget)
	return from.next[letter]
}

// stateAt gives the state of standing at the instructions, where the conditions hold.
func (p *Pattern) stateAt(instructions []uint32, conditions syntax.EmptyOp, budget *work.Budget) *state {
	waiting, _ := p.walk(instructions, conditions, budget)
	_, accepts := p.walk(instructions, conditions|syntax.EmptyEndText|syntax.EmptyEndLine, budget)
	slices.Sort(waiting)
	key := []byte{0}
	if accepts {
		key[0] = 1
	}
	for _, index := range waiting {
		key = binary.AppendUvarint(key, uint64(index))
	}
	if p.states[string(key)] == nil {
		budget.Spend(30)
		p.states[string(key)] = &state{id: len(p.states), waiting: waiting, accepts: accepts, next: map[rune]*state{}}
	}
	return p.states[string(key)]
}

// walk follows every instruction that takes no character.
func (p *Pattern) walk(from []uint32, conditions syntax.EmptyOp, budget *work.Budget) (waiting []uint32, matched bool) {
	p.walks++
	queue := slices.Clone(from)
	for i := 0; i < len(queue); i++ {
		index := queue[i]
		if p.visited[index] == p.walks {
			continue
		}
		p.visited[index] = p.walks
		instruction := &p.program.Inst[index]
		switch instruction.Op {
		case syntax.InstFail:
		case syntax.InstMatch:
			matched = true
		case syntax.InstAlt, syntax.InstAltMatch:
			queue = append(queue, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			queue = append(queue, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^conditions == 0 {
				queue = append(queue, instruction.Out)
			}
		default:
			waiting = append(waiting, index)
		}
	}
	budget.Spend(len(queue) / 2)
	return waiting, matched
}
