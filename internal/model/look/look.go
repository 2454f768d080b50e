// Package look holds what an operator sets of the portal's appearance: its name, logo and colour,
// the links in its footer, and its accessibility statement.
package look

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A Look is an operator's choices. The zero Look is xrcat's own.
type Look struct {
	Names      Localised[string]
	Links      Localised[Link]
	Statements Localised[Statement]
	Logo       Image
	// Colour is nil for xrcat's own.
	Colour *Colour
	// Language is that of visitors whose browsers ask for none that there is. Empty stands for English.
	Language string
}

// Localised is values that may each be meant for the readers of one language.
type Localised[T any] []InLanguage[T]

// InLanguage is a value for the readers of one language, or for all if Language is empty.
type InLanguage[T any] struct {
	Language string
	Value    T
}

// All gives the values that the readers of a language see, in the order given.
func (l Localised[T]) All(language string) (values []T) {
	for _, item := range l {
		if item.Language == "" || item.Language == language {
			values = append(values, item.Value)
		}
	}
	return values
}

// Best gives the value for a language, or else the one for all, or else the first. It is false if there is none.
func (l Localised[T]) Best(language string) (best InLanguage[T], found bool) {
	if len(l) == 0 {
		return best, false
	}
	for _, wanted := range []string{language, ""} {
		i := slices.IndexFunc(l, func(item InLanguage[T]) bool { return item.Language == wanted })
		if i >= 0 {
			return l[i], true
		}
	}
	return l[0], true
}

// An Image is a file to serve as it is.
type Image struct {
	MediaType string
	Body      []byte
}

// A Link leads out of the portal.
type Link struct{ Text, URL string }

// ParseLink reads TEXT=URL.
func ParseLink(setting string) (Link, error) {
	name, target, _ := strings.Cut(setting, "=")
	link := Link{strings.TrimSpace(name), strings.TrimSpace(target)}
	if link.Text == "" || !IsURL(link.URL) {
		return link, fmt.Errorf("%q: want TEXT=URL with an http, https or mailto URL, such as Privacy=https://example.org/privacy", setting)
	}
	return link, nil
}

// IsURL reports whether a text is an address that a link out of the portal may have.
func IsURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	return isWeb && u.Host != "" || u.Scheme == "mailto" && u.Opaque != ""
}

// A Statement is an accessibility statement: a page elsewhere, or a text that the portal shows.
type Statement struct {
	URL string
	// HTML is safe to put in a page, since HTML inside the Markdown is left out. Titled says that it starts with a main heading.
	HTML   string
	Titled bool
}

// ParseStatement reads a statement that is written in Markdown.
func ParseStatement(markdown []byte) (Statement, error) {
	if !utf8.Valid(markdown) {
		return Statement{}, errors.New("it is not in UTF-8: save it in that encoding")
	}
	converter := goldmark.New(goldmark.WithExtensions(extension.Linkify, extension.Table))
	document := converter.Parser().Parse(text.NewReader(markdown))
	if !document.HasChildren() {
		return Statement{}, errors.New("it is empty: write the statement in it")
	}
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		raw, isHTML := block.(*ast.HTMLBlock)
		if isHTML && raw.HTMLBlockType != ast.HTMLBlockType2 { // type 2 is a comment
			return Statement{}, errors.New("it holds HTML, which would not be shown: write it in Markdown, or give the URL of a page")
		}
	}
	var html bytes.Buffer
	err := converter.Renderer().Render(&html, markdown, document)
	heading, isHeading := document.FirstChild().(*ast.Heading)
	return Statement{HTML: html.String(), Titled: isHeading && heading.Level == 1}, err
}
