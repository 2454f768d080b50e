// Package wire writes one Go value in each of X-Road Catalog's three forms (SOAP's XML, the
// adapter's JSON and the REST routes' JSON), and describes its type in XML Schema. It also
// has that system's CSV, its times and its reading of a SOAP request.
//
// A message is a struct of strings, int64s, booleans, times, structs, pointers to these,
// slices and Streams. A nil pointer and the zero time are null. A field is named as in Go,
// but with a small first letter, and a list's item likewise after its type. Tags say the rest:
//
//	soap:"name"  its name in every form, or "-" if only REST has it
//	rest:"name"  its name in REST, or "-" if REST lacks it
//	at:"-1"      moves it in REST, before (or after) the fields with a greater (or smaller) number
//	optional:""  lets the schema do without it, as without any pointer
package wire

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

type (
	// CDATA is text that XML carries in a CDATA section.
	CDATA string
	// Version is a service's version, which the adapter gives as a number if it is a whole one.
	Version string
)

// A Stream is a list that is made as it is written.
type Stream[T any] func(yield func(T) error) error

type stream interface {
	each(yield func(reflect.Value) error) error
	item() reflect.Type
}

func (s Stream[T]) each(yield func(reflect.Value) error) error {
	return s(func(item T) error { return yield(reflect.ValueOf(&item).Elem()) })
}

func (Stream[T]) item() reflect.Type { return reflect.TypeFor[T]() }

// each visits the items of a slice or a Stream.
func each(list reflect.Value, yield func(reflect.Value) error) error {
	if list.Kind() == reflect.Func {
		return list.Interface().(stream).each(yield)
	}
	for i := range list.Len() {
		if err := yield(list.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// itemType is the type of a list's items, or nil for what is no list.
func itemType(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Slice:
		return t.Elem()
	case reflect.Func:
		return reflect.Zero(t).Interface().(stream).item()
	}
	return nil
}

var (
	timeType    = reflect.TypeFor[time.Time]()
	cdataType   = reflect.TypeFor[CDATA]()
	versionType = reflect.TypeFor[Version]()
)

// present follows a pointer, and reports whether there is a value.
func present(v reflect.Value) (reflect.Value, bool) {
	if v.Kind() == reflect.Pointer {
		return v.Elem(), !v.IsNil()
	}
	return v, v.Type() != timeType || !timeOf(v).IsZero()
}

func timeOf(v reflect.Value) time.Time {
	t, _ := reflect.TypeAssert[time.Time](v)
	return t
}

type field struct {
	index      []int
	typ        reflect.Type
	name, item string
	at         int
	// optional is true if a valid message may lack the field. Only the schema uses it.
	optional bool
}

// A layout is a struct's fields, embedded ones flattened, in each form's order.
type layout struct{ soap, rest []field }

var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{}
	for _, declared := range reflect.VisibleFields(t) {
		if declared.Anonymous || !declared.IsExported() {
			continue
		}
		f := field{index: declared.Index, typ: declared.Type, name: cmp.Or(declared.Tag.Get("soap"), small(declared.Name))}
		_, f.optional = declared.Tag.Lookup("optional")
		f.optional = f.optional || f.typ.Kind() == reflect.Pointer
		f.at, _ = strconv.Atoi(cmp.Or(t.Field(f.index[0]).Tag.Get("at"), declared.Tag.Get("at")))
		item := itemType(f.typ)
		if item != nil {
			f.item = small(item.Name())
		}
		if f.name == "-" {
			f.name = small(declared.Name)
		} else {
			l.soap = append(l.soap, f)
		}
		f.name = cmp.Or(declared.Tag.Get("rest"), f.name)
		if f.name != "-" {
			l.rest = append(l.rest, f)
		}
	}
	slices.SortStableFunc(l.rest, func(a, b field) int { return a.at - b.at })
	layouts.Store(t, l)
	return l
}

func small(name string) string { return strings.ToLower(name[:1]) + name[1:] }

// A Param is a parameter of a request. Its zero value is a missing one.
type Param struct {
	Text  string
	Given bool
}

// String gives the parameter as a fault quotes it.
func (p Param) String() string {
	if !p.Given {
		return "null"
	}
	return p.Text
}

// A TimeParam is a parameter that the schema calls a dateTime.
type TimeParam struct{ Param }

// Fill makes a request, whose fields are all Params or TimeParams, of values by name.
func Fill[T any](values map[string]string) (request T) {
	v := reflect.ValueOf(&request).Elem()
	for _, f := range layoutOf(v.Type()).soap {
		text, given := values[f.name]
		target := v.FieldByIndex(f.index)
		if f.typ == reflect.TypeFor[TimeParam]() {
			target = target.Field(0)
		}
		target.Set(reflect.ValueOf(Param{text, given}))
	}
	return request
}
