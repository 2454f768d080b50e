package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/internal/model/look"
	"github.com/xrcat/xrcat/lister"
)

// maxLookFile bounds each file of the portal's look, all of which are kept in memory.
const maxLookFile = 2 << 20

type translationsFlag struct {
	Translations []string `placeholder:"FILE" help:"TOML file that corrects translations or adds a language. Repeatable."`
}

// lookFlags are the portal's name, look and languages.
type lookFlags struct {
	SiteName               []string `sep:"none" placeholder:"[LANG:]NAME" help:"The portal's name, in place of xrcat. Repeatable, for each language."`
	Logo                   string   `placeholder:"FILE" help:"The portal's logo: SVG, PNG, JPEG, GIF or WebP."`
	Colour                 string   `aliases:"color" placeholder:"#RRGGBB" help:"The portal's colour. Links and buttons get a shade of it that can be read."`
	FooterLink             []string `sep:"none" placeholder:"[LANG:]TEXT=URL" help:"A link at the foot of every page. Repeatable."`
	AccessibilityStatement []string `sep:"none" placeholder:"[LANG:]FILE|URL" help:"A Markdown file to show at /accessibility, or a page to link to. Repeatable, for each language."`
	DefaultLanguage        string   `default:"en" placeholder:"LANG" help:"Language of visitors whose browsers ask for none that there is."`
	translationsFlag
}

func (f *translationsFlag) messages() (*i18n.Bundle, error) {
	if len(f.Translations) == 0 {
		return i18n.BuiltIn(), nil
	}
	var files []i18n.File
	for _, path := range f.Translations {
		text, err := readLookText(path)
		if err != nil {
			return nil, fmt.Errorf("--translations: %w", err)
		}
		files = append(files, i18n.File{Name: "--translations: " + path, Text: []byte(text)})
	}
	return i18n.New(files...)
}

func (f *lookFlags) apply(config *lister.Config) error {
	messages, err := f.messages()
	if err != nil {
		return err
	}
	config.Messages = messages
	for _, language := range messages.Languages() {
		missing := language.Missing()
		if len(missing) > 0 {
			config.Log.Warn("a language lacks messages, which will show in English", "language", language.Code(), "messages", len(missing))
		}
	}

	chosen := &config.Portal.Look
	var nameErr, linkErr, statementErr, logoErr error
	chosen.Names, nameErr = localised("--site-name", f.SiteName, messages, func(name string) (string, error) { return name, nil })
	chosen.Links, linkErr = localised("--footer-link", f.FooterLink, messages, look.ParseLink)
	chosen.Statements, statementErr = localised("--accessibility-statement", f.AccessibilityStatement, messages, readStatement)
	if f.Logo != "" {
		chosen.Logo, logoErr = readLogo(f.Logo)
	}
	if f.Colour != "" {
		colour, err := look.ParseColour(f.Colour)
		if err != nil {
			return fmt.Errorf("--colour: %w", err)
		}
		chosen.Colour = &colour
	}
	chosen.Language, err = knownLanguage(f.DefaultLanguage, messages)
	if err != nil {
		return fmt.Errorf("--default-language: %w", err)
	}
	return errors.Join(nameErr, linkErr, statementErr, logoErr)
}

func knownLanguage(code string, messages *i18n.Bundle) (string, error) {
	var codes []string
	for _, language := range messages.Languages() {
		if strings.EqualFold(language.Code(), code) {
			return language.Code(), nil
		}
		codes = append(codes, language.Code())
	}
	return "", fmt.Errorf("there is no language %q: want one of %s, or add it with --translations", code, strings.Join(codes, ", "))
}

// languagePrefix is the LANG: before a setting's value. It is in lower case, so that a name such as "RIA: X-tee" has none.
var languagePrefix = regexp.MustCompile(`^([a-z]{2,3}(?:-[A-Za-z]{2,4})?):`)

// localised reads a repeatable setting, each of whose values may be for one language.
func localised[T any](flag string, values []string, messages *i18n.Bundle, parse func(string) (T, error)) (look.Localised[T], error) {
	var all look.Localised[T]
	for _, value := range values {
		var item look.InLanguage[T]
		var err error
		prefix := languagePrefix.FindStringSubmatch(value)
		if prefix != nil {
			item.Language, err = knownLanguage(prefix[1], messages)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", flag, err)
			}
			value = value[len(prefix[0]):]
		}
		value = strings.TrimSpace(value)
		if value == "" {
			continue
		}
		item.Value, err = parse(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		all = append(all, item)
	}
	return all, nil
}

func readStatement(place string) (look.Statement, error) {
	if look.IsURL(place) {
		return look.Statement{URL: place}, nil
	}
	text, err := readLookText(place)
	if err != nil {
		return look.Statement{}, err
	}
	statement, err := look.ParseStatement([]byte(text))
	if err != nil {
		return statement, fmt.Errorf("%s: %w", place, err)
	}
	return statement, nil
}

func readLogo(path string) (look.Image, error) {
	if err := checkLookFile(path); err != nil {
		return look.Image{}, fmt.Errorf("--logo: %w", err)
	}
	body, err := os.ReadFile(path)
	if err != nil {
		return look.Image{}, fmt.Errorf("--logo: %w", err)
	}
	logo := look.Image{MediaType: http.DetectContentType(body), Body: body}
	if strings.HasPrefix(logo.MediaType, "text/") && strings.Contains(string(body), "<svg") {
		logo.MediaType = "image/svg+xml"
	}
	if !strings.HasPrefix(logo.MediaType, "image/") {
		return logo, fmt.Errorf("--logo: %s is no image that a browser shows: give SVG, PNG, JPEG, GIF or WebP", path)
	}
	return logo, nil
}

func readLookText(path string) (string, error) {
	if err := checkLookFile(path); err != nil {
		return "", err
	}
	return settings.ReadText(path)
}

func checkLookFile(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() > maxLookFile {
		return fmt.Errorf("%s is larger than %d MiB: give a smaller file", path, maxLookFile>>20)
	}
	return err
}

type translationsCmd struct {
	Language string `arg:"" optional:"" default:"en" help:"A language's code, such as fi. One that xrcat lacks gives a file to fill in."`
	translationsFlag
}

func (c *translationsCmd) Run(a *app) error {
	messages, err := c.messages()
	if err != nil {
		return wrongCall(err)
	}
	listing, err := messages.Listing(c.Language)
	if err != nil {
		return wrongCall(fmt.Errorf("%s: %w", c.Language, err))
	}
	_, err = io.WriteString(a.stdout, listing)
	return err
}
