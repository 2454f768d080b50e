package legacy

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/legacydata"
)

// X-Road Catalog stamped every row of an organisation's tree, but xrcat stamps only the record. This file works out the
// rows' stamps from the record's versions. A row is a struct with Stamps, and its slices hold the rows below it. A row
// that a version lacks stays in the tree as removed, so that its removal counts as a change. Such rows are dropped when
// the tree is tidied for a reply.

// staleAfter is how far an imported row's fetched may lag behind its parent's within one run.
const staleAfter = 12 * time.Hour

func (s Stamps) stamps() Stamps { return s }

func stampsOf(row reflect.Value) *Stamps {
	return row.FieldByName("Stamps").Addr().Interface().(*Stamps)
}

// lists gives the indexes of a row's slices.
func lists(row reflect.Value) (indexes []int) {
	for i := range row.NumField() {
		if row.Field(i).Kind() == reflect.Slice {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// stamped builds the tree of a record, given what it was after each log entry.
func stamped[Tree any](record catalog.Record, versions []catalog.Record, build func(catalog.Record) Tree) Tree {
	var tree *Tree
	wasActive := true
	for _, version := range append(versions, record) {
		if version.Changed.After(record.Changed) {
			continue // committed since the record was read
		}
		next := build(version)
		root := reflect.ValueOf(&next).Elem()
		inherit(root, reflect.ValueOf(tree).Elem(), version.Changed)
		if version.Active() != wasActive || !version.Active() {
			stampsOf(root).Changed = version.Changed
		} else if tree != nil {
			stampsOf(root).Changed = legacydata.Later(stampsOf(root).Changed, stampsOf(reflect.ValueOf(tree).Elem()).Changed)
		}
		tree = &next
		wasActive = version.Active()
	}
	root := reflect.ValueOf(tree).Elem()
	if record.Fetched.After(stampsOf(root).Fetched) { // else it has not been fetched since the import
		refresh(root, record.Fetched)
	}
	stampsOf(root).Removed = record.Removed
	return *tree
}

// inherit sets the stamps of a row in a version that was made at a time, from the same row in the version before, if
// there was one.
func inherit(row, before reflect.Value, at time.Time) {
	stamps := stampsOf(row)
	if stamps.Created.IsZero() {
		stamps.Created, stamps.Changed = at, at
		if before.IsValid() {
			old := stampsOf(before)
			stamps.Created = old.Created
			if old.Removed.IsZero() && signature(row, own) == signature(before, own) {
				stamps.Changed = old.Changed
			}
		}
	}
	for _, i := range lists(row) {
		var earlier []reflect.Value
		if before.IsValid() {
			earlier = rowsOf(before.Field(i))
		}
		rows := rowsOf(row.Field(i))
		partners := make([]reflect.Value, len(rows))
		for _, depth := range []depth{deep, keys} {
			signatures := convert(earlier, func(old reflect.Value) string { return signature(old, depth) })
			for j, child := range rows {
				k := slices.Index(signatures, signature(child, depth))
				if k >= 0 && !partners[j].IsValid() {
					partners[j] = earlier[k]
					earlier, signatures = slices.Delete(earlier, k, k+1), slices.Delete(signatures, k, k+1)
				}
			}
		}
		for j, child := range rows {
			inherit(child, partners[j], at)
		}
		for _, lost := range earlier {
			stamps := stampsOf(lost)
			if stamps.Removed.IsZero() {
				stamps.Changed, stamps.Removed = at, at
			}
		}
		row.Field(i).Set(reflect.Append(row.Field(i), earlier...))
	}
}

func rowsOf(list reflect.Value) []reflect.Value {
	rows := make([]reflect.Value, list.Len())
	for i := range rows {
		rows[i] = list.Index(i)
	}
	return rows
}

// A depth is how much of a row is compared.
type depth int

const (
	keys depth = iota // the fields tagged key
	own               // all but the lists
	deep              // the rows below too
)

func signature(row reflect.Value, d depth) string {
	var parts []string
	for declared, value := range row.Fields() {
		_, isKey := declared.Tag.Lookup("key")
		switch {
		case declared.Name == "Stamps" || d == keys && !isKey:
		case value.Kind() != reflect.Slice:
			parts = append(parts, description.Fold(fmt.Sprint(value)))
		case d == deep:
			for _, child := range rowsOf(value) {
				if stampsOf(child).Removed.IsZero() {
					parts = append(parts, signature(child, deep))
				}
			}
		}
	}
	return strings.Join(parts, "\x00")
}

func refresh(row reflect.Value, fetched time.Time) {
	stampsOf(row).Fetched = fetched
	for _, i := range lists(row) {
		for _, child := range rowsOf(row.Field(i)) {
			refresh(child, fetched)
		}
	}
}

// tidied drops a tree's removed rows and puts the current ones first, since CKAN takes the first row that matches.
func tidied[Tree any](tree Tree) Tree {
	tidy(reflect.ValueOf(&tree).Elem())
	return tree
}

func tidy(row reflect.Value) {
	age := func(child reflect.Value) (rank int) {
		end := child.FieldByName("EndDate")
		if end.IsValid() && !end.IsZero() {
			rank += 2
		}
		if stampsOf(row).Fetched.Sub(stampsOf(child).Fetched) > staleAfter {
			rank += 2
		}
		version := child.FieldByName("Version")
		if version.IsValid() && version.Int() > 1 {
			rank++
		}
		return rank
	}
	for _, i := range lists(row) {
		rows := slices.DeleteFunc(rowsOf(row.Field(i)), func(child reflect.Value) bool { return !stampsOf(child).Removed.IsZero() })
		slices.SortStableFunc(rows, func(a, b reflect.Value) int { return cmp.Compare(age(a), age(b)) })
		for _, child := range rows {
			tidy(child)
		}
		row.Field(i).Set(reflect.Append(reflect.Zero(row.Field(i).Type()), rows...))
	}
}
