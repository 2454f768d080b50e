package i18n

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	goi18n "github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/language"
)

// A catalogue has each message's translations, by its id, which is topic.name.
type catalogue map[string]translations

type translations map[language.Tag]*goi18n.Message

func (c catalogue) ids() []string { return slices.Sorted(maps.Keys(c)) }

// tags lists the built-in languages, and then the others in the order of their codes.
func (c catalogue) tags() []language.Tag {
	var added []language.Tag
	for _, all := range c {
		for tag := range all {
			if !slices.Contains(builtInTags, tag) && !slices.Contains(added, tag) {
				added = append(added, tag)
			}
		}
	}
	slices.SortFunc(added, func(a, b language.Tag) int { return strings.Compare(a.String(), b.String()) })
	return slices.Concat(builtInTags, added)
}

// in gives the messages that a language has.
func (c catalogue) in(tag language.Tag) (messages []*goi18n.Message) {
	for _, all := range c {
		if all[tag] != nil {
			messages = append(messages, all[tag])
		}
	}
	return messages
}

// define adds the messages of a built-in file.
func (c catalogue) define(text []byte) error {
	defined, err := parse(text)
	if err != nil {
		return err
	}
	for id, all := range defined {
		if c[id] != nil || all[language.English] == nil {
			return fmt.Errorf("[%s]: want one definition, with a text in English", id)
		}
		c[id] = all
	}
	return nil
}

// correct applies an operator's file, which can only translate the messages that there are.
func (c catalogue) correct(text []byte) error {
	corrections, err := parse(text)
	if err != nil {
		return err
	}
	for _, id := range corrections.ids() {
		if c[id] == nil {
			return fmt.Errorf("[%s]: there is no such message: `xrcat translations` lists them", id)
		}
		for tag, message := range corrections[id] {
			if err := c.check(message); err != nil {
				return fmt.Errorf("[%s] %s: %w", id, tag, err)
			}
		}
		maps.Copy(c[id], corrections[id])
	}
	return nil
}

// parse reads tables named [topic.name], whose keys are languages.
func parse(text []byte) (catalogue, error) {
	var topics map[string]map[string]map[string]any // a text is a string, or a table of plural forms
	err := toml.Unmarshal(text, &topics)
	if problem, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := problem.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	if err != nil {
		return nil, fmt.Errorf(`%w: want TOML in UTF-8, with tables such as [nav.members] that hold lines such as fi = "Jäsenet"`, err)
	}
	parsed := catalogue{}
	for topic, names := range topics {
		for name, texts := range names {
			id := strings.ToLower(topic + "." + name)
			parsed[id], err = parseTranslations(id, texts)
			if err != nil {
				return nil, fmt.Errorf("[%s] %w", id, err)
			}
		}
	}
	return parsed, nil
}

func parseTranslations(id string, texts map[string]any) (translations, error) {
	all := translations{}
	for code, text := range texts {
		tag, err := parseTag(code)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", code, err)
		}
		message, err := goi18n.NewMessage(text)
		if err == nil && isBlank(text) {
			continue
		}
		if err != nil || message.Other == "" {
			return nil, fmt.Errorf(`%s: want a text in quotes, or plural forms such as {one = "…", other = "…"}, of which other is required`, code)
		}
		message.ID = id
		all[tag] = message
	}
	return all, nil
}

// isBlank reports whether a text, or each of its plural forms, is empty, as it is until a translator comes to it.
func isBlank(text any) bool {
	forms, isPlural := text.(map[string]any)
	if !isPlural {
		return text == ""
	}
	return !slices.ContainsFunc(slices.Collect(maps.Values(forms)), func(form any) bool { return form != "" })
}

// parseTag refuses a variant of a built-in language, such as sv-FI, since its gaps would be filled in English.
func parseTag(code string) (language.Tag, error) {
	tag, err := language.Parse(code)
	if err != nil {
		return tag, errors.New("want a language's code, such as fi or pt-BR")
	}
	base, _ := tag.Base()
	plain := language.Make(base.String())
	if tag != plain && slices.Contains(builtInTags, plain) {
		return tag, fmt.Errorf("write %s to correct that language", plain)
	}
	return tag, nil
}

// A form is one of a message's plural forms. A message without a count has only the one named other.
type form struct{ name, text string }

func formsOf(m *goi18n.Message) []form {
	all := []form{{"zero", m.Zero}, {"one", m.One}, {"two", m.Two}, {"few", m.Few}, {"many", m.Many}, {"other", m.Other}}
	return slices.DeleteFunc(all, func(f form) bool { return f.text == "" })
}

var (
	placeholder = regexp.MustCompile(`\{\{\s*\.(\w+)\s*\}\}`)
	// loneBraces finds a placeholder that is written as other programs want it, and would be shown as it is.
	loneBraces = regexp.MustCompile(`(^|[^{])\{\.?\w+\}`)
)

// placeholders gives the names that a message is filled in with, each with an empty value.
func (c catalogue) placeholders(id string) map[string]string {
	if strings.HasPrefix(id, "date.") {
		return valuesOf(dateParts(time.Time{}, func(string, int) string { return "" }))
	}
	names := map[string]string{}
	english := c[id][language.English]
	for _, found := range placeholder.FindAllStringSubmatch(english.One+english.Other, -1) {
		names[found[1]] = ""
	}
	if english.One != "" {
		names["Count"] = ""
	}
	return names
}

// check refuses a translation that could not be shown, so that the mistake stops the start and does not reach a reader.
func (c catalogue) check(message *goi18n.Message) error {
	length, isList := listLengths[message.ID]
	if isList && strings.Count(message.Other, ",") != length-1 {
		return fmt.Errorf("want %d names with commas between", length)
	}
	values := c.placeholders(message.ID)
	for _, f := range formsOf(message) {
		parsed, err := template.New(f.name).Option("missingkey=error").Parse(f.text)
		if err == nil {
			err = parsed.Execute(io.Discard, values)
		}
		if err != nil || loneBraces.MatchString(f.text) {
			return fmt.Errorf("%q cannot be filled in: write a placeholder as {{.Name}}; this message has %v", f.text, slices.Sorted(maps.Keys(values)))
		}
	}
	return nil
}
