package redaction

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/xrcat/xrcat/catalog"
)

// A Phrase recognises a run of words in any letter case and punctuation, without holding them.
type Phrase struct {
	Words int    `json:"words"`
	Salt  string `json:"salt"`
	Hash  string `json:"hash"`
}

// newPhrase hashes a text. One without letters or digits has no Words, and is found nowhere.
func newPhrase(text string) Phrase {
	all := words(text)
	p := Phrase{Words: len(all), Salt: rand.Text()}
	p.Hash = p.hash(all)
	return p
}

// In reports whether a text holds the phrase.
func (p Phrase) In(text string) bool {
	if p.Words == 0 {
		return false
	}
	for rest := words(text); len(rest) >= p.Words; rest = rest[1:] {
		if p.hash(rest[:p.Words]) == p.Hash {
			return true
		}
	}
	return false
}

func (p Phrase) hash(words []string) string {
	sum := sha256.Sum256([]byte(p.Salt + strings.Join(words, " ")))
	return hex.EncodeToString(sum[:])
}

func words(text string) []string {
	separator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	return strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), separator)
}

// BlankTexts empties each of a record's free texts that is secret, and reports whether any was.
func BlankTexts(r catalog.Record, secret func(string) bool) (blanked catalog.Record, had bool) {
	blanked = r.Tidy() // Tidy copies the organisation's lists, so r stays untouched
	blanked.Annotations.Tags = slices.Clone(r.Annotations.Tags)
	for _, part := range []any{&blanked.Name, &blanked.Organization, &blanked.Annotations} {
		eachText(reflect.ValueOf(part), func(text reflect.Value) {
			if text.Len() > 0 && secret(text.String()) {
				text.SetString("")
				had = true
			}
		})
	}
	if !had {
		return r, false
	}
	blanked.Annotations.Tags = slices.DeleteFunc(blanked.Annotations.Tags, func(tag string) bool { return tag == "" })
	return blanked.Tidy(), true
}

// Lacks returns a function that reports whether a text is absent from the record.
func Lacks(r catalog.Record) func(string) bool {
	has := map[string]bool{}
	BlankTexts(r, func(text string) bool {
		has[text] = true
		return false
	})
	return func(text string) bool { return !has[text] }
}

// structural lists the fields that hold keys and fixed terms. They are never blanked, since no name can be in them.
var structural = []string{"Code", "Type", "Language", "Licence", "Lifecycle", "Sunset"}

// eachText calls do for each free text in a value. It uses reflection, so that no registry's field is forgotten.
func eachText(v reflect.Value, do func(reflect.Value)) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			do(v)
		}
	case reflect.Pointer:
		eachText(v.Elem(), do)
	case reflect.Slice:
		for i := range v.Len() {
			eachText(v.Index(i), do)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Type().Field(i)
			if field.IsExported() && !slices.Contains(structural, field.Name) {
				eachText(v.Field(i), do)
			}
		}
	}
}
