package jsontype

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/work"
)

// Sampling looks at no more than this many cases of a union, properties of an object, and values of a property.
const (
	sampledCases      = 12
	sampledProperties = 20
	sampledValues     = 6
)

// Sample gives a small value of the type, or nil.
func (t *Type) Sample() *Value {
	if t.sample != nil || t.sampling || !t.reader.budget.Spend(10) {
		return t.sample
	}
	// A type that must contain itself has no sample by that way, but may have one by another.
	t.sampling = true
	defer func() { t.sampling = false }()
	expansion := t.Expand()
	var values []*Value
	if expansion.Exclusive != nil || expansion.Conditions != nil {
		values = t.Valid(t.Examples())
	} else {
		for _, c := range expansion.sampled() {
			values = append(values, c.Sample())
		}
	}
	values = withoutNil(values)
	if len(values) > 0 {
		t.sample = slices.MinFunc(values, func(a, b *Value) int { return cmp.Compare(a.size, b.size) })
	} else if t.Null {
		return NewScalar(Null, "")
	}
	return t.sample
}

func withoutNil(values []*Value) []*Value {
	return slices.DeleteFunc(values, func(v *Value) bool { return v == nil })
}

// Intended gives the cases that the schema's author had in mind. If the schema hints at none, that is a string.
func (e *Expansion) Intended() []*Case {
	cases := slices.DeleteFunc(slices.Clone(e.Cases), func(c *Case) bool { return !c.Intended })
	if len(cases) == 0 {
		return e.Cases[:min(len(e.Cases), 1)]
	}
	return cases
}

func (e *Expansion) sampled() []*Case {
	cases := e.Intended()
	return cases[:min(len(cases), sampledCases)]
}

// Sample gives the smallest value of the case, or nil.
func (c *Case) Sample() *Value {
	switch {
	case c.Literals != nil:
		return c.Literals[0]
	case c.Kind == Object:
		return c.Object("", nil)
	case c.Kind == Array:
		return c.Array(c.Min, -1, nil)
	}
	text, found := c.reader.scalars.Sample([]*scalar.Type{c.Scalar})
	if !found {
		return nil
	}
	return NewScalar(c.Kind, text)
}

// Object gives the smallest object of the case that has a property with the given value. With a nil value it adds none.
func (c *Case) Object(name string, value *Value) *Value {
	var names []string
	var items []*Value
	add := func(name string, item *Value) {
		names = append(names, name)
		items = append(items, item)
	}
	tag := c.Tag()
	for _, declared := range c.Names {
		switch {
		case value != nil && declared == name:
			add(name, value)
		case tag != nil && declared == tag.Property:
			add(declared, NewScalar(String, tag.Values[0]))
		case c.Requires(declared):
			add(declared, c.Member(declared).Sample())
		}
	}
	object := newCollection(Object, names, items)
	if value != nil {
		object = object.With(name, value)
	}
	if tag != nil {
		object = object.With(tag.Property, NewScalar(String, tag.Values[0]))
	}
	for _, needs := range c.Needs() {
		if object != nil && slices.Contains(object.Names, needs[0]) {
			object = object.With(needs[1], c.Member(needs[1]).Sample())
		}
	}
	return c.Fill(object, c.Min)
}

// Fill adds properties to an object until it has count of them: first declared ones, and then others.
func (c *Case) Fill(object *Value, count int) *Value {
	for i := 0; object != nil && len(object.Names) < count; i++ {
		name := "other" + strconv.Itoa(i)
		if i < len(c.Names) {
			name = c.Names[i]
		}
		member := c.Member(name)
		if i > len(c.Names)+count || !c.reader.budget.Spend(5+len(object.Names)) {
			return nil
		}
		if !member.Hidden() && member.Sample() != nil {
			object = object.With(name, member.Sample())
		}
	}
	return object
}

// Full gives an object of the case with its first declared properties, optional or not. For another kind it is Sample.
func (c *Case) Full() *Value {
	object := c.Sample()
	for _, name := range c.sampledNames() {
		if value := c.Member(name).Sample(); value != nil {
			object = object.With(name, value)
		}
	}
	return object
}

func (c *Case) sampledNames() []string {
	names := slices.Clone(c.Names[:min(len(c.Names), sampledProperties)])
	return slices.DeleteFunc(names, func(name string) bool { return c.Member(name).Hidden() })
}

// Array gives an array of the case with count items. The item at index, if there is one, is value.
func (c *Case) Array(count, index int, value *Value) *Value {
	if count > maxValueSize || !c.reader.budget.Spend(count) {
		return nil
	}
	items := make([]*Value, count)
	for i := range items {
		switch {
		case i == index:
			items[i] = value
		case c.Unique() != nil:
			items[i] = c.Item(i).another(withoutNil(append(slices.Clone(items[:i]), value)))
		default:
			items[i] = c.Item(i).Sample()
		}
		if items[i] == nil {
			return nil
		}
	}
	return newCollection(Array, nil, items)
}

// Repeated gives the smallest array of the case whose last two items are equal.
func (c *Case) Repeated() *Value {
	count := max(2, c.Min)
	return c.Array(count, count-1, c.Item(count-2).Sample())
}

// another gives a value of the type that differs from the used ones, or nil.
func (t *Type) another(used []*Value) *Value {
	if len(used) == 0 || !t.reader.budget.Spend(10*len(used)) {
		return t.Sample()
	}
	for _, c := range t.Expand().sampled() {
		if c.Scalar != nil {
			if text, found := t.reader.scalars.Sample([]*scalar.Type{c.Scalar}, textsOf(used)...); found {
				return NewScalar(c.Kind, text)
			}
		}
		// Two objects differ if one of their properties does.
		for _, name := range c.sampledNames() {
			if value := c.Member(name).another(membersNamed(used, name)); value != nil && value.Kind < Object {
				return c.Object(name, value)
			}
		}
	}
	return nil
}

func membersNamed(objects []*Value, name string) (members []*Value) {
	for _, object := range objects {
		if i := slices.Index(object.Names, name); i >= 0 {
			members = append(members, object.Items[i])
		}
	}
	return members
}

// Examples gives varied values that the type's cases allow, some of them near the limits of other types.
// They need not meet the type's conditions.
func (t *Type) Examples(others ...*Type) (values []*Value) {
	var limits []*scalar.Type
	for _, other := range others {
		for _, c := range other.Expand().sampled() {
			if c.Scalar != nil {
				limits = append(limits, c.Scalar)
			}
		}
	}
	cases := t.Expand().sampled()
	for _, c := range cases {
		values = append(values, c.Sample())
		values = append(values, c.edges(limits)...)
		if c.Kind == Array {
			for count := c.Min + 1; count <= min(c.Max, c.Min+3); count++ {
				values = append(values, c.Array(count, -1, nil))
			}
		}
		if c.Kind == Object {
			values = append(values, c.variations()...)
			values = append(values, c.Full(), merged(c.Sample(), cases[0].Sample()))
		}
	}
	return withoutNil(values)
}

func (c *Case) edges(limits []*scalar.Type) (values []*Value) {
	if c.Scalar != nil {
		for _, text := range c.reader.scalars.Edges(c.Scalar, limits, sampledValues) {
			values = append(values, NewScalar(c.Kind, text))
		}
	}
	return values
}

// variations gives objects that each differ from the smallest in one declared property.
func (c *Case) variations() (objects []*Value) {
	for _, name := range c.sampledNames() {
		member := c.Member(name)
		values := []*Value{member.Sample()}
		if cases := member.Expand().sampled(); len(cases) > 0 {
			values = append(values, cases[0].edges(nil)...)
		}
		for _, value := range withoutNil(values) {
			objects = append(objects, c.Object(name, value))
		}
	}
	return objects
}

func merged(object, other *Value) *Value {
	if other != nil {
		for i, name := range other.Names {
			object = object.With(name, other.Items[i])
		}
	}
	return object
}

// Valid keeps the values that the type is known to allow.
func (t *Type) Valid(values []*Value) []*Value { return t.Select(values, Strict, work.Yes) }
