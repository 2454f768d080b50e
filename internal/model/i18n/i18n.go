// Package i18n holds the texts of public pages and mail in every language, and writes dates and
// numbers as each language does. The messages are in messages/, in a TOML file for each topic.
package i18n

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	goi18n "github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

//go:embed messages/*.toml
var embedded embed.FS

// builtInTags are the languages that have every message. English is first, as it fills the gaps of an added language.
var builtInTags = []language.Tag{language.English, language.Finnish, language.Swedish, language.Estonian, language.Icelandic}

// A File is an operator's messages, in the form of the built-in ones. Name is for errors.
type File struct {
	Name string
	Text []byte
}

// A Bundle is every message in every language.
type Bundle struct {
	messages  catalogue
	languages []*Language
	matcher   language.Matcher
}

// BuiltIn gives xrcat's own messages.
var BuiltIn = sync.OnceValue(func() *Bundle {
	bundle, err := New()
	if err != nil {
		panic(err) // only a mistake in messages/ causes this, and every test then fails
	}
	return bundle
})

// New gives the built-in messages, corrected and added to by an operator's files. A later file wins.
func New(files ...File) (*Bundle, error) {
	messages := catalogue{}
	names, _ := fs.Glob(embedded, "messages/*.toml") // embedded files cannot fail
	for _, name := range names {
		text, _ := embedded.ReadFile(name)
		if err := messages.define(text); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, file := range files {
		if err := messages.correct(file.Text); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return bundleOf(messages)
}

func bundleOf(messages catalogue) (*Bundle, error) {
	library := goi18n.NewBundle(language.English)
	tags := messages.tags()
	bundle := &Bundle{messages: messages, matcher: language.NewMatcher(tags)}
	for _, tag := range tags {
		if err := library.AddMessages(tag, messages.in(tag)...); err != nil {
			return nil, fmt.Errorf("language %s: %w", tag, err)
		}
		bundle.languages = append(bundle.languages, &Language{
			tag: tag, messages: messages, localizer: goi18n.NewLocalizer(library, tag.String()), numbers: message.NewPrinter(tag),
		})
	}
	return bundle, nil
}

// Languages lists the built-in languages, English first, and then the added ones.
func (b *Bundle) Languages() []*Language { return slices.Clone(b.languages) }

// Find gives the language that best suits a code such as fi, or an Accept-Language header. It is nil if none does.
func (b *Bundle) Find(wish string) *Language {
	tags, _, err := language.ParseAcceptLanguage(wish)
	if err != nil {
		return nil
	}
	_, index, confidence := b.matcher.Match(tags...)
	if confidence == language.No {
		return nil
	}
	return b.languages[index]
}

// Match gives the language of the first wish that Find can meet, or else English.
func (b *Bundle) Match(wishes ...string) *Language {
	for _, wish := range wishes {
		found := b.Find(wish)
		if found != nil {
			return found
		}
	}
	return b.languages[0]
}
