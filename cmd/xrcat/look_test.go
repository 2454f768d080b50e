package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/lister"
)

func TestTheLookIsReadAsPeopleSaveItOrRefusedWithItsCause(t *testing.T) {
	folder := t.TempDir()
	file := func(name, text string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	apply := func(flags lookFlags) (config lister.Config, err error) {
		config.Log = slog.New(slog.DiscardHandler)
		if flags.DefaultLanguage == "" {
			flags.DefaultLanguage = "en"
		}
		err = flags.apply(&config)
		return config, err
	}

	config, err := apply(lookFlags{
		SiteName: []string{"RIA: X-tee", "de:Dienste"}, Colour: "F80", DefaultLanguage: "ET",
		Logo:                   file("logo.SVG", "\uFEFF<?xml version='1.0'?><svg/>"),
		FooterLink:             []string{"fi:Ohje, tuki = https://example.org/?a=b"},
		AccessibilityStatement: []string{file("a.md", "\uFEFF# Seloste\r\n\r\nHei <script>x</script>\r\n"), "sv:https://example.org/sv"},
		translationsFlag:       translationsFlag{[]string{file("de.toml", "\uFEFF[kinds.member]\r\nde = 'Mitglieder'\r\n")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	chosen := config.Portal.Look
	name, _ := chosen.Names.Best("et")
	statement, _ := chosen.Statements.Best("fi")
	link := chosen.Links.All("fi")[0]
	got := []string{
		name.Value, chosen.Colour.String(), chosen.Language, chosen.Logo.MediaType, link.Text, link.URL, config.Messages.Match("de").T("kinds.member"),
	}
	if strings.Join(got, "|") != "RIA: X-tee|#ff8800|et|image/svg+xml|Ohje, tuki|https://example.org/?a=b|Mitglieder" {
		t.Errorf("got %q", got)
	}
	if !statement.Value.Titled || strings.Contains(statement.Value.HTML, "<script") {
		t.Errorf("the statement is %+v", statement)
	}

	for want, flags := range map[string]lookFlags{
		"--colour: \"blue\"":       {Colour: "blue"},
		"want TEXT=URL":            {FooterLink: []string{"Home=javascript:void(0)"}},
		"there is no language":     {SiteName: []string{"de:Dienste"}},
		"is no image":              {Logo: file("logo.png", "hello")},
		"larger than 2 MiB":        {Logo: file("large.png", strings.Repeat("x", maxLookFile+1))},
		"write it in Markdown":     {AccessibilityStatement: []string{file("a.html", "<h1>Seloste</h1>")}},
		"save it in that encoding": {AccessibilityStatement: []string{file("latin.md", "\xe4\xe4ni")}},
	} {
		if _, err := apply(flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", flags, err, want)
		}
	}
}
