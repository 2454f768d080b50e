// Package annotation holds the rules for what people write about a member, a subsystem or a
// service: what an edit is, what it may say, and what its author is told.
package annotation

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
)

// The limits, in characters, and the most tags on a record.
const (
	MaxTitle   = 200
	MaxNotes   = 10000
	MaxContact = 500
	MaxTag     = 100
	MaxTags    = 30
	maxAuthor  = 200
)

// States are the lifecycle states that a record can be given.
var States = []string{"planned", "experimental", "active", "deprecated", "retired"}

// The reasons, other than a Refusal, for which an edit is not made.
var (
	ErrForbidden = errkind.New(errkind.ErrForbidden, "this needs the annotate scope over the record")
	ErrKind      = errkind.New(errkind.ErrInvalid, "only members, subsystems and services take annotations")
	ErrRemoved   = errkind.New(errkind.ErrConflict, "the record is removed, and takes no annotations until it comes back")
	ErrStale     = errkind.New(errkind.ErrStale, "someone else changed the annotations meanwhile: read them again, and repeat the edit")
)

// A Refusal gives, by field, the rule that an edit breaks.
type Refusal map[string]string

// Unwrap gives a refusal its kind.
func (Refusal) Unwrap() error { return errkind.ErrInvalid }

func (r Refusal) Error() string {
	var reasons []string
	for _, field := range slices.Sorted(maps.Keys(r)) {
		reasons = append(reasons, field+": "+r[field])
	}
	return strings.Join(reasons, "; ")
}

// An Edit sets the fields that are not nil. An empty value clears one.
type Edit struct {
	Title     *string   `json:"title,omitempty"`
	Notes     *string   `json:"notes,omitempty"`
	Contact   *string   `json:"contact,omitempty"`
	Tags      *[]string `json:"tags,omitempty"`
	Lifecycle *string   `json:"lifecycle,omitempty"`
	Sunset    *string   `json:"sunset,omitempty" doc:"The day on which it is to end, such as 2031-04-05"`
	Successor *string   `json:"successor,omitempty" doc:"The identifier of the service that takes its place"`
	// Author is the person for whom the caller writes. The log names both.
	Author string `json:"on_behalf_of,omitempty"`
	// IfMatch, unless empty, is an If-Match header: the ETag that the editor saw.
	IfMatch string `json:"-"`
}

// A Sheet is a record's annotations as an editor sees them.
type Sheet struct {
	ID catalog.ID `json:"id"`
	catalog.Annotations
	// Author made the last edit.
	Author string `json:"author,omitempty"`
	// Notices are sorted newest first.
	Notices []Notice `json:"notices"`
}

// A Notice tells an author why an edit was undone, and keeps what they wrote.
type Notice struct {
	Time  time.Time `json:"time,omitzero"`
	Field string    `json:"field"`
	Value string    `json:"value"`
	// Refused is true if the other catalogue refused the value, and false if the value lost to an edit of the same
	// field there.
	Refused bool   `json:"refused"`
	Reason  string `json:"reason"`
	Author  string `json:"author,omitempty"`
}

// Takes reports whether records of a kind can be annotated.
func Takes(kind catalog.Kind) bool {
	return kind == catalog.KindMember || kind == catalog.KindSubsystem || kind == catalog.KindService
}

// ETag identifies a state of the annotations, in quotation marks as HTTP wants it. An edit changes it, and a harvest does not.
func ETag(a catalog.Annotations) string {
	text, _ := json.Marshal(a) // plain data
	sum := sha256.Sum256(text)
	return fmt.Sprintf(`"%x"`, sum[:12])
}

// Matches reports whether the editor saw the present annotations. An ETag still counts if a proxy made it weak, or if
// it lost its quotation marks in a shell.
func (e Edit) Matches(a catalog.Annotations) bool {
	return e.IfMatch == "" || e.IfMatch == "*" || strings.Contains(e.IfMatch, strings.Trim(ETag(a), `"`))
}

// By names the author for the log. The client is always named, so that no client can pose as another.
func (e Edit) By(client string) string {
	author := []rune(line(e.Author))
	if len(author) == 0 {
		return client
	}
	return string(author[:min(len(author), maxAuthor)]) + " via " + client
}

// Apply gives the annotations after the edit, tidied, or a Refusal.
func (e Edit) Apply(a catalog.Annotations) (catalog.Annotations, error) {
	refusal := Refusal{}
	set := func(field string, to, value *string, tidy func(string) string, problemOf func(string) string) {
		if value == nil {
			return
		}
		*to = tidy(*value)
		problem := problemOf(*to)
		if *to != "" && problem != "" {
			refusal[field] = problem
		}
	}
	set("title", &a.Title, e.Title, line, textWithin(MaxTitle))
	set("notes", &a.Notes, e.Notes, paragraphs, textWithin(MaxNotes))
	set("contact", &a.Contact, e.Contact, line, textWithin(MaxContact))
	set("lifecycle", &a.Lifecycle, e.Lifecycle, lowerLine, lifecycleProblem)
	set("sunset", &a.Sunset, e.Sunset, line, sunsetProblem)
	set("successor", (*string)(&a.Successor), e.Successor, strings.TrimSpace, successorProblem)
	if e.Tags != nil {
		a.Tags = tidyTags(*e.Tags)
		problem := tagsProblem(a.Tags)
		if problem != "" {
			refusal["tags"] = problem
		}
	}
	if len(refusal) > 0 {
		return a, refusal
	}
	return a, nil
}

func lifecycleProblem(state string) string {
	if slices.Contains(States, state) {
		return ""
	}
	return "want " + strings.Join(States, ", ") + ", or nothing"
}

func sunsetProblem(date string) string {
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		return "want a date such as 2031-04-05, or nothing"
	}
	return ""
}

func successorProblem(text string) string {
	id, err := catalog.ParseID(text)
	if err != nil || id.Kind() != catalog.KindService || string(id) != text {
		return "want a service's identifier, INSTANCE/CLASS/MEMBER/SUBSYSTEM/SERVICE[:VERSION], or nothing"
	}
	return ""
}

func tidyTags(given []string) (tags []string) {
	for _, tag := range given {
		if line(tag) != "" {
			tags = append(tags, line(tag))
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

func tagsProblem(tags []string) string {
	if len(tags) > MaxTags {
		return fmt.Sprintf("there are %d: the limit is %d", len(tags), MaxTags)
	}
	for _, tag := range tags {
		problem := textWithin(MaxTag)(tag)
		if problem != "" {
			return "a tag " + problem
		}
		if strings.Contains(tag, ",") {
			return "a tag holds a comma: make it two"
		}
	}
	return ""
}

// Verbatim reports whether a, the result of Apply, holds every value exactly as the edit wrote it.
func (e Edit) Verbatim(a catalog.Annotations) bool {
	same := func(given *string, stored string) bool { return given == nil || *given == stored }
	return same(e.Title, a.Title) && same(e.Notes, a.Notes) && same(e.Contact, a.Contact) &&
		same(e.Lifecycle, a.Lifecycle) && same(e.Sunset, a.Sunset) && same(e.Successor, string(a.Successor)) &&
		(e.Tags == nil || slices.Equal(*e.Tags, a.Tags))
}

func line(text string) string { return strings.Join(strings.Fields(text), " ") }

func lowerLine(text string) string { return strings.ToLower(line(text)) }

func paragraphs(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

// textWithin gives the check of free text with a limit in characters.
func textWithin(limit int) func(text string) (problem string) {
	forbidden := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	return func(text string) string {
		length := utf8.RuneCountInString(text)
		switch {
		case length > limit:
			return fmt.Sprintf("has %d characters: the limit is %d", length, limit)
		case !utf8.ValidString(text) || strings.ContainsFunc(text, forbidden):
			return "holds a control character or is not UTF-8"
		}
		return ""
	}
}

// Differences names the fields in which two sets of annotations disagree, as the log does.
func Differences(a, b catalog.Annotations) (fields []string) {
	for _, part := range []struct {
		name string
		same bool
	}{
		{"title", a.Title == b.Title}, {"notes", a.Notes == b.Notes}, {"contact", a.Contact == b.Contact},
		{"tags", slices.Equal(a.Tags, b.Tags)}, {"lifecycle", a.Lifecycle == b.Lifecycle},
		{"sunset", a.Sunset == b.Sunset}, {"successor", a.Successor == b.Successor},
	} {
		if !part.same {
			fields = append(fields, "annotations."+part.name)
		}
	}
	return fields
}

// Fields names the fields that the edit sets.
func (e Edit) Fields() (names []string) {
	for name, set := range map[string]bool{
		"title": e.Title != nil, "notes": e.Notes != nil, "contact": e.Contact != nil, "tags": e.Tags != nil,
		"lifecycle": e.Lifecycle != nil, "sunset": e.Sunset != nil, "successor": e.Successor != nil,
	} {
		if set {
			names = append(names, name)
		}
	}
	return names
}
