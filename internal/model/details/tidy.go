package details

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Tidy returns a copy of plain data in the form that is stored. Lists are sorted, lose their repeats and blank items,
// and are nil if empty. Times are in UTC. Text is valid UTF-8, with no control characters but line feeds. Tidy walks
// the value by reflection, so that no field is forgotten.
func Tidy[T any](value T) T {
	tidier{}.tidy(reflect.ValueOf(&value).Elem())
	return value
}

// Same reports whether a and b differ in no more than order, white space and imported stamps.
func Same[T any](a, b T) bool {
	for _, value := range []*T{&a, &b} {
		tidier{meaningOnly: true}.tidy(reflect.ValueOf(value).Elem())
	}
	return reflect.DeepEqual(a, b)
}

// A tidier tidies values in place. With meaningOnly it also drops times and line breaks, for comparing.
type tidier struct{ meaningOnly bool }

// tidy overwrites v, but nothing that v points to.
func (t tidier) tidy(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(t.text(v.String()))
	case reflect.Pointer:
		if !v.IsNil() {
			clone := reflect.New(v.Type().Elem())
			clone.Elem().Set(v.Elem())
			t.tidy(clone.Elem())
			v.Set(clone)
		}
	case reflect.Slice:
		t.list(v)
	case reflect.Struct:
		if at, isTime := reflect.TypeAssert[time.Time](v); isTime {
			if t.meaningOnly {
				at = time.Time{}
			}
			v.Set(reflect.ValueOf(at.UTC()))
			return
		}
		for i := range v.NumField() {
			t.tidy(v.Field(i))
		}
	}
}

// list tidies a list's items and sorts them by their JSON, which orders them by their fields as declared.
func (t tidier) list(v reflect.Value) {
	items := make(map[string]reflect.Value, v.Len())
	for i := range v.Len() {
		item := reflect.New(v.Type().Elem()).Elem()
		item.Set(v.Index(i))
		t.tidy(item)
		if !item.IsZero() {
			key, _ := json.Marshal(item.Interface()) // plain data always marshals
			items[string(key)] = item
		}
	}
	v.SetZero()
	for _, key := range slices.Sorted(maps.Keys(items)) {
		v.Set(reflect.Append(v, items[key]))
	}
}

func (t tidier) text(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if t.meaningOnly {
		return fold(text)
	}
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = fold(lines[i])
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// fold replaces each run of white space, and of characters that XML or PostgreSQL cannot carry, with one space.
func fold(line string) string {
	return strings.Join(strings.FieldsFunc(line, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF
	}), " ")
}
