package i18n

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/language"
)

func TestEveryLanguageHasEveryMessage(t *testing.T) {
	messages := BuiltIn().messages
	for _, l := range BuiltIn().Languages() {
		for _, id := range l.Missing() {
			t.Errorf("[%s] lacks %s", id, l.Code())
		}
		for _, message := range messages.in(l.tag) {
			english := messages[message.ID][language.English]
			if err := messages.check(message); err != nil {
				t.Errorf("[%s] %s: %v", message.ID, l.Code(), err)
			}
			if (english.One == "") != (message.One == "") {
				t.Errorf("[%s] %s: want the same plural forms as in English", message.ID, l.Code())
			}
			for _, name := range placeholder.FindAllString(english.Other, -1) {
				if !strings.Contains(message.Other, name) && !strings.HasPrefix(message.ID, "date.") {
					t.Errorf("[%s] %s lacks %s", message.ID, l.Code(), name)
				}
			}
		}
	}
}

var (
	askedFor = regexp.MustCompile(`(?:\.[TN]\(|\btrn?\(ctx, )"([^"]+)"[,)]`)
	quotedID = regexp.MustCompile(`"([a-z_]+)\.([a-z0-9_]+)"`)
	wordsOf  = regexp.MustCompile(`\b[wW]ord\((?:ctx, )?"(\w+)"`)
)

// sources gives the code that can use messages: the portal, this package, and whatever imports it.
func sources(t *testing.T) string {
	var code strings.Builder
	module := os.DirFS("../../..")
	err := fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		isSource := strings.HasSuffix(path, ".go") || strings.HasSuffix(path, ".templ")
		if err != nil || !isSource || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, "_templ.go") {
			return err
		}
		text, err := fs.ReadFile(module, path)
		if strings.Contains(path, "/portal/") || strings.Contains(path, "/i18n/") || strings.Contains(string(text), `/model/i18n"`) {
			code.Write(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return code.String()
}

func TestTheCodeUsesEveryMessageAndNoOther(t *testing.T) {
	messages := BuiltIn().messages
	code := sources(t)
	topics := map[string]bool{}
	for id := range messages {
		topic, _, _ := strings.Cut(id, ".")
		topics[topic] = true
	}

	used := map[string]bool{}
	for _, found := range askedFor.FindAllStringSubmatch(code, -1) {
		used[found[1]] = true
	}
	// An id can also stand in a table. The name of a file looks like one.
	for _, found := range quotedID.FindAllStringSubmatch(code, -1) {
		isFile := slices.Contains([]string{"css", "js", "json", "xml", "csv", "svg", "atom", "toml"}, found[2])
		id := found[1] + "." + found[2]
		if topics[found[1]] && (!isFile || messages[id] != nil) {
			used[id] = true
		}
	}
	for id := range used {
		if messages[id] == nil {
			t.Errorf("the code uses [%s], which no file in messages/ has", id)
		}
	}

	// Word picks from a whole topic by a code.
	wholeTopics := map[string]bool{}
	for _, found := range wordsOf.FindAllStringSubmatch(code, -1) {
		wholeTopics[found[1]] = true
		if !topics[found[1]] {
			t.Errorf("the code uses the topic %s, which no file in messages/ has", found[1])
		}
	}
	for id := range messages {
		topic, _, _ := strings.Cut(id, ".")
		if !used[id] && !wholeTopics[topic] {
			t.Errorf("no code uses [%s]", id)
		}
	}
}
