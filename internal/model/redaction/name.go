package redaction

import (
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
)

// Placeholder stands where a text that cannot be empty has been erased.
const Placeholder = "(redacted)"

// OfName bans a text from a record, from those that repeat its name, and from what people write.
func OfName(r catalog.Record, text string) *Ban {
	if r.Kind == catalog.KindSubsystem {
		return &Ban{Phrase: newPhrase(text), Subsystem: r.ID}
	}
	return &Ban{Phrase: newPhrase(text), Code: codeOf(r)}
}

// codeOf returns the member code, which links members to their organisations. An organisation without a code gets its
// own ID.
func codeOf(r catalog.Record) string {
	switch r.ID.Kind() {
	case catalog.KindMember, catalog.KindSubsystem, catalog.KindService:
		return r.ID.Member().Code
	case catalog.KindOrganization:
		if r.Code != "" {
			return r.Code
		}
		return string(r.ID)
	}
	return ""
}

// Reaches reports whether a record belongs to the name's bearer, so that the name is looked for in all its texts.
func (b *Ban) Reaches(r catalog.Record) bool {
	if b.Subsystem != "" {
		return r.ID.Under(b.Subsystem)
	}
	return b.Code != "" && b.Code == codeOf(r)
}

// blankName empties the texts of a record that hold the name. Another bearer of the same name keeps it, so other
// members' records lose it only from their annotations. A name of one word stays even there: it may be an ordinary word.
func (b *Ban) blankName(r catalog.Record) (blanked catalog.Record, had bool) {
	if b.Reaches(r) {
		return BlankTexts(r, b.Phrase.In)
	}
	if b.Phrase.Words < 2 || len(annotation.Differences(r.Annotations, catalog.Annotations{})) == 0 {
		return r, false
	}
	written, had := BlankTexts(catalog.Record{ID: r.ID, Annotations: r.Annotations}, b.Phrase.In)
	r.Annotations = written.Annotations
	return r, had
}

// via joins the person for whom an edit was made to the clients that passed it on.
const via = " via "

// BlankAuthor takes the secret people out of an entry's author, and leaves the clients that passed the edit on.
func BlankAuthor(author string, secret func(string) bool) string {
	if author == "" || !secret(author) {
		return author
	}
	names := strings.Split(author, via)
	for i, name := range names {
		if secret(name) {
			names[i] = Placeholder
		}
	}
	blanked := strings.Join(names, via)
	if secret(blanked) { // the secret spans several of the names
		return Placeholder
	}
	return blanked
}

// OnlyLastClient takes everyone out of an author but the client that delivered the edit.
// A mirror does so, since it is never told which name was redacted.
func OnlyLastClient(author string) string {
	last := strings.LastIndex(author, via)
	if last < 0 {
		return author
	}
	return Placeholder + author[last:]
}

// Bans are all that were ever made.
type Bans []*Ban

// Quoted reports whether a text holds any banned name.
func (bans Bans) Quoted(text string) bool {
	return slices.ContainsFunc(bans, func(b *Ban) bool { return b.Phrase.In(text) })
}

// Blank gives the Placeholder for a text that holds a banned name, and any other text as it is.
func (bans Bans) Blank(text string) string {
	if bans.Quoted(text) {
		return Placeholder
	}
	return text
}

// Refusal names the fields of an edit that would bring a banned name back. edited is the record as the edit would leave it.
func (bans Bans) Refusal(edit annotation.Edit, edited catalog.Record) annotation.Refusal {
	refusal := annotation.Refusal{}
	for _, ban := range bans {
		blanked, _ := ban.blankName(edited)
		lost := annotation.Differences(edited.Annotations, blanked.Annotations)
		for _, field := range edit.Fields() {
			if slices.Contains(lost, "annotations."+field) {
				refusal[field] = "it holds a name that the administrator has redacted: write it without that name"
			}
		}
	}
	return refusal
}
