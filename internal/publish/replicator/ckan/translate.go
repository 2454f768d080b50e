package ckan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/fields"
)

// held lists the fields that CKAN has a place for.
var held = map[catalog.Kind][]string{
	catalog.KindMember:    {fields.Name, fields.Notes, fields.Redacted},
	catalog.KindSubsystem: {fields.Name, fields.Title, fields.Notes, fields.Contact, fields.Tags, fields.Lifecycle, fields.Redacted},
	catalog.KindService:   {fields.Name, fields.Type, fields.Endpoints, fields.Description, fields.Notes, fields.Lifecycle, fields.Redacted},
}

// Translation reduces a catalogue to what CKAN can hold.
type Translation struct{}

// Covers is part of replicator.Translation.
func (Translation) Covers(key replicator.Key) bool { return held[catalog.ID(key).Kind()] != nil }

// Narrow is part of replicator.Translation. It also normalises white space, which CKAN's forms alter.
func (Translation) Narrow(item replicator.Item) replicator.Fields {
	id, f := catalog.ID(item.Key), replicator.Fields{}
	for _, field := range held[id.Kind()] {
		f[field] = strings.TrimSpace(strings.ReplaceAll(item.Fields[field], "\r\n", "\n"))
	}
	for field, value := range f {
		if !fields.Annotation(field) {
			f[field] = withinLimit(field, value)
		}
	}
	// CKAN shows a default where a title or a name is empty, so the default counts as empty.
	if id.Kind() == catalog.KindSubsystem && f[fields.Title] == defaultTitle(id, f) {
		f[fields.Title] = ""
	} else if id.Kind() != catalog.KindSubsystem && f[fields.Name] == label(id) {
		f[fields.Name] = ""
	}
	return f
}

// maxValue keeps a value below 32,766 bytes. Solr refuses a longer term, and CKAN then fails the whole write.
const maxValue = 32_000

// withinLimit shortens a harvested value to what CKAN takes. A list of endpoints loses whole entries, so that it stays JSON.
func withinLimit(field, value string) string {
	if len(value) <= maxValue {
		return value
	}
	if field != fields.Endpoints {
		return cut(value)
	}
	lastWhole := strings.LastIndex(value[:maxValue], `"},{"`)
	if lastWhole < 0 {
		return ""
	}
	return value[:lastWhole] + `"}]`
}

// cut drops what lies past maxValue, and any character that the limit splits.
func cut(text string) string {
	return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxValue)], ""))
}

// label is what a record without a name is called.
func label(id catalog.ID) string {
	switch service := id.Service(); {
	case service.Version != "":
		return service.Code + "." + service.Version
	case id.Kind() == catalog.KindMember:
		return string(id)
	default:
		return cmp.Or(service.Code, service.Subsystem.Code)
	}
}

func defaultTitle(id catalog.ID, f replicator.Fields) string {
	return cmp.Or(f[fields.Name], label(id))
}

// item turns a CKAN object into an item. An object that is not adopted yet is reported as removed. Its record's first
// write then restores it, and xrcat never removes an object that it did not manage.
func item(id catalog.ID, o *object) replicator.Item {
	f := replicator.Fields{fields.Redacted: o.get(keyRedacted), fields.Lifecycle: o.get(keyLifecycle)}
	switch id.Kind() {
	case catalog.KindMember:
		f[fields.Name], f[fields.Notes] = o.get("title"), fromMarkdown(o.get("description"))
	case catalog.KindSubsystem:
		f[fields.Name], f[fields.Notes], f[fields.Contact] = o.get(keyName), fromMarkdown(o.get("notes")), o.get("maintainer")
		title := o.get("title")
		if title != cmp.Or(o.get(keyDefaultTitle), label(id)) && title != o.get("name") {
			f[fields.Title] = title // CKAN fills an empty title with the name
		}
		f[fields.Tags] = readTags(o)
	default:
		f[fields.Name], f[fields.Notes] = cmp.Or(o.get("name"), "(no name)"), fromMarkdown(o.get("description"))
		f[fields.Type], f[fields.Endpoints], f[fields.Description] = o.get(keyType), o.get(keyEndpoints), o.get(keyDescription)
		if file := o.get(keyFile); !strings.HasSuffix(o.get("url"), file) {
			f[fields.Description] = cmp.Or(o.get("url"), "(no file)")
		}
	}
	it := replicator.Item{Key: replicator.Key(id), Parent: replicator.Key(id.Parent()), Fields: f}
	it.Fields = Translation{}.Narrow(it)
	it.Removed = o.get(keyRemoved) == "true"
	if o.get(keyID) == "" {
		it.Removed = true
		for field := range it.Fields {
			if !fields.Annotation(field) {
				delete(it.Fields, field)
			}
		}
	}
	// The version is a hash of the values. CKAN's own stamp will not do: it moves whenever a sibling is written, and an
	// organisation has none.
	it.Version = fingerprint([]any{it.Removed, it.Fields})
	return it
}

func fingerprint(value any) string {
	text, _ := json.Marshal(value) // only text and truth values
	return string(catalog.DigestOf(text)[:24])
}

var tagLetters = regexp.MustCompile(`^[\pL\pN_ .-]+$`)

func readTags(o *object) string {
	var all []string
	_ = json.Unmarshal([]byte(o.get(keyOtherTags)), &all) // an extra that someone spoiled holds no tags
	for _, t := range o.Tags {
		if t.Vocabulary == "" {
			all = append(all, t.Name)
		}
	}
	return fields.TagList(all)
}

// writeTags keeps the tags of the site's vocabularies, and sets aside those that CKAN does not allow.
func writeTags(o *object, list string) (tags []tag, others string) {
	var all, unfit []string
	_ = json.Unmarshal([]byte(list), &all) // empty for none
	tags = slices.DeleteFunc(append([]tag{}, o.Tags...), func(t tag) bool { return t.Vocabulary == "" })
	for _, name := range all {
		length := utf8.RuneCountInString(name)
		if length >= 2 && length <= 100 && tagLetters.MatchString(name) {
			tags = append(tags, tag{Name: name})
		} else {
			unfit = append(unfit, name)
		}
	}
	return tags, fields.TagList(unfit)
}

var (
	escaper, unescaper = markdownReplacers()
	// listOrRule finds what makes a list, a rule or a heading at the start of a line.
	listOrRule = regexp.MustCompile(`(?m)^[ \t]*([-+=]|\d+\.)`)
)

func markdownReplacers() (escape, unescape *strings.Replacer) {
	to := []string{"&", "&amp;", "<", "&lt;", ">", "&gt;"}
	for _, c := range "\\`*_[]#" {
		to = append(to, string(c), `\`+string(c))
	}
	from := append(slices.Clone(to), "-", `\-`, "+", `\+`, ".", `\.`, "=", "&#61;")
	slices.Reverse(from)
	return strings.NewReplacer(to...), strings.NewReplacer(from...)
}

// toMarkdown escapes text, so that CKAN shows it as it was written.
func toMarkdown(text string) string {
	return listOrRule.ReplaceAllStringFunc(escaper.Replace(text), func(start string) string {
		head, mark := start[:len(start)-1], start[len(start)-1:]
		if mark == "=" {
			return head + "&#61;"
		}
		return head + `\` + mark
	})
}

func fromMarkdown(text string) string { return unescaper.Replace(text) }

// keptNotices is how many notices an object shows.
const keptNotices = 20

// notices gives the text that CKAN shows under "Additional Info", a line for each, newest first.
func notices(o *object, w replicator.Write, day string) string {
	lines := strings.FieldsFunc(o.get(keyNotices), func(r rune) bool { return r == '\n' })
	if w.Fields[fields.Redacted] != o.get(keyRedacted) {
		lines = nil // they may quote what was redacted
	}
	for _, n := range w.Notices {
		what := fmt.Sprintf("the %s %q", n.Field, n.Value)
		switch {
		case n.Field == replicator.Presence && n.Value == "removed":
			what = "deleting this"
		case n.Field == replicator.Presence:
			what = "adding this"
		case w.Fields[fields.Redacted] != "" && !fields.Annotation(n.Field):
			what = "an edit of the " + n.Field
		}
		fate := "replaced"
		if n.Refused {
			fate = "refused and undone"
		}
		line := fmt.Sprintf("%s: %s was %s: %s", day, what, fate, strings.Join(strings.Fields(n.Reason), " "))
		if !slices.Contains(lines, line) {
			lines = slices.Insert(lines, 0, line)
		}
	}
	return cut(strings.Join(lines[:min(len(lines), keptNotices)], "\n"))
}
