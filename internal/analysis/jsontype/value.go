package jsontype

import (
	"encoding/json"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/model/description"
)

// maxValueSize is about the most bytes that a sample may have.
const maxValueSize = 1 << 18

// A Value is a JSON value. It is never changed, so values can share their parts. A nil Value is one that could not be made.
type Value struct {
	Kind Kind
	// Text is that of a string, a number or a boolean.
	Text string
	// Items has the items of an array, or the values of an object's Names.
	Names []string
	Items []*Value

	size int
}

// NewScalar gives a string, a number, a boolean or null.
func NewScalar(kind Kind, text string) *Value {
	return &Value{Kind: kind, Text: text, size: len(text) + 3}
}

// newCollection gives nil if an item is nil, or if the whole is too large.
func newCollection(kind Kind, names []string, items []*Value) *Value {
	v := &Value{Kind: kind, Names: names, Items: items, size: 2}
	for i, item := range items {
		if item == nil {
			return nil
		}
		v.size += item.size
		if kind == Object {
			v.size += len(names[i]) + 3
		}
		if v.size > maxValueSize {
			return nil
		}
	}
	return v
}

// With gives a copy of an object that has a property too, unless it has one of that name.
func (v *Value) With(name string, value *Value) *Value {
	if v == nil || v.Kind != Object || slices.Contains(v.Names, name) {
		return v
	}
	return newCollection(Object, append(slices.Clip(v.Names), name), append(slices.Clip(v.Items), value))
}

var nodeKinds = map[description.Kind]Kind{
	description.String: String, description.Number: Number, description.Bool: Boolean,
	description.Object: Object, description.Array: Array, description.Null: Null,
}

func valueOf(n *description.Node) *Value {
	v := NewScalar(nodeKinds[n.Kind], n.Text)
	if v.Kind == Number {
		v.Text = scalar.SpellNumber(n.Text)
	}
	for child := range n.Children() {
		item := valueOf(child)
		v.Items = append(v.Items, item)
		v.size += item.size + len(child.Name)
		if v.Kind == Object {
			v.Names = append(v.Names, child.Name)
		}
	}
	return v
}

// JSON gives the value as compact text.
func (v *Value) JSON() string { return string(v.appendJSON(nil)) }

func (v *Value) appendJSON(out []byte) []byte {
	switch v.Kind {
	case Null:
		return append(out, "null"...)
	case Number, Boolean:
		return append(out, v.Text...)
	case String:
		quoted, _ := json.Marshal(v.Text) // a string always has a JSON form
		return append(out, quoted...)
	}
	brackets := "[]"
	if v.Kind == Object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			out = append(out, ',')
		}
		if v.Kind == Object {
			out = append(NewScalar(String, v.Names[i]).appendJSON(out), ':')
		}
		out = item.appendJSON(out)
	}
	return append(out, brackets[1])
}

// Key is JSON with the properties of each object in order, so it is equal for equal values.
func (v *Value) Key() string { return string(v.sorted().appendJSON(nil)) }

func (v *Value) sorted() *Value {
	ordered := &Value{Kind: v.Kind, Text: v.Text, Names: slices.Sorted(slices.Values(v.Names))}
	byName := map[string]*Value{}
	for i, name := range v.Names {
		byName[name] = v.Items[i]
	}
	for i, item := range v.Items {
		if v.Kind == Object {
			item = byName[ordered.Names[i]]
		}
		ordered.Items = append(ordered.Items, item.sorted())
	}
	return ordered
}
