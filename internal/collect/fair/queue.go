// Package fair shares limited capacity: a queue in which no key can crowd out the others, a gate that limits calls, and
// a budget that limits memory.
package fair

import "container/list"

// A Queue hands out the next item of the key that has the fewest items in progress ("out"). A slow key therefore cannot
// take more than its share while others wait. The zero value is an empty queue. It is not safe for concurrent use.
type Queue[K comparable, T any] struct {
	lanes   map[K]*lane[K, T]
	waiting list.List // the lanes that hold items, the one that has waited longest first
	size    int
}

type lane[K comparable, T any] struct {
	key   K
	items []T
	out   int
}

// Len is the number of items that wait.
func (q *Queue[K, T]) Len() int { return q.size }

// Push adds an item behind the others of its key.
func (q *Queue[K, T]) Push(key K, item T) {
	l := q.lanes[key]
	if l == nil {
		if q.lanes == nil {
			q.lanes = map[K]*lane[K, T]{}
		}
		l = &lane[K, T]{key: key}
		q.lanes[key] = l
	}
	if len(l.items) == 0 {
		q.waiting.PushBack(l)
	}
	l.items = append(l.items, item)
	q.size++
}

// Pop takes the next item, which counts as out until Done. If allow is given, Pop skips the keys
// for which it returns false; out is how many items that key has out.
func (q *Queue[K, T]) Pop(allow func(key K, out int) bool) (item T, ok bool) {
	var best *list.Element
	fewest := 0
	for e := q.waiting.Front(); e != nil && (best == nil || fewest > 0); e = e.Next() {
		l := e.Value.(*lane[K, T])
		if (best == nil || l.out < fewest) && (allow == nil || allow(l.key, l.out)) {
			best, fewest = e, l.out
		}
	}
	if best == nil {
		return item, false
	}
	l := best.Value.(*lane[K, T])
	item = l.items[0]
	clear(l.items[:1]) // lets the item be freed
	l.items = l.items[1:]
	l.out++
	q.size--
	if len(l.items) == 0 {
		q.waiting.Remove(best)
	} else {
		q.waiting.MoveToBack(best)
	}
	return item, true
}

// Done says that an item of key is no longer out.
func (q *Queue[K, T]) Done(key K) {
	l := q.lanes[key]
	l.out--
	if l.out == 0 && len(l.items) == 0 {
		delete(q.lanes, key)
	}
}

// Drain takes all the items that wait.
func (q *Queue[K, T]) Drain() []T {
	items := make([]T, 0, q.size)
	for e := q.waiting.Front(); e != nil; e = e.Next() {
		l := e.Value.(*lane[K, T])
		items = append(items, l.items...)
		l.items = nil
		if l.out == 0 {
			delete(q.lanes, l.key)
		}
	}
	q.waiting.Init()
	q.size = 0
	return items
}
