// Package work bounds the work of a comparison. Work is counted in steps rather than in seconds,
// so the same two documents get the same verdict on every machine.
package work

import "context"

// An Answer is the reply to a question that may be too hard to settle.
type Answer uint8

// The answers.
const (
	Unknown Answer = iota
	Yes
	No
)

// AnswerOf gives Yes or No.
func AnswerOf(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

// And is No if either answer is No, and Yes only if both are Yes.
func (a Answer) And(other Answer) Answer {
	if a == Yes || other == No {
		return other
	}
	return a
}

// Or is Yes if either answer is Yes, and No only if both are No.
func (a Answer) Or(other Answer) Answer {
	if a == No || other == Yes {
		return other
	}
	return a
}

// A Budget is a number of steps, each about as costly as a look-up in a map. It serves one goroutine.
type Budget struct {
	done   <-chan struct{}
	left   int
	parent *Budget
}

// NewBudget gives a budget that is also spent as soon as ctx ends.
func NewBudget(ctx context.Context, steps int) *Budget { return &Budget{done: ctx.Done(), left: steps} }

// Part gives a smaller budget whose steps also count against b, so that one hard question cannot use up all of b.
func (b *Budget) Part(steps int) *Budget { return &Budget{left: steps, parent: b} }

// Renew sets the steps that are left, for the next stage of the work.
func (b *Budget) Renew(steps int) { b.left = steps }

// Spend counts steps, and reports whether the work may go on.
func (b *Budget) Spend(steps int) bool {
	b.left -= steps
	if b.parent != nil {
		return b.parent.Spend(steps) && b.left >= 0
	}
	select {
	case <-b.done:
		return false
	default:
		return b.left >= 0
	}
}

// Spent reports whether the work must stop. Whatever was worked out since the budget ran out is incomplete.
func (b *Budget) Spent() bool { return !b.Spend(0) }
