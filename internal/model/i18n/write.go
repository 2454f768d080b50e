package i18n

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/language"
)

// Listing writes every message in one language as a file that New reads, with the English in comments.
// A message that the language lacks gets an empty text, for a translator to fill in.
func (b *Bundle) Listing(code string) (string, error) {
	tag, err := parseTag(code)
	if err != nil {
		return "", err
	}
	var file strings.Builder
	for _, id := range b.messages.ids() {
		fmt.Fprintf(&file, "[%s]\n", id)
		english := formsOf(b.messages[id][language.English])
		if tag != language.English {
			writeForms(&file, "# en", english)
		}
		own := make([]form, len(english))
		for i, f := range english {
			own[i].name = f.name
		}
		if b.messages[id][tag] != nil {
			own = formsOf(b.messages[id][tag])
		}
		writeForms(&file, tag.String(), own)
		file.WriteString("\n")
	}
	return file.String(), nil
}

func writeForms(file *strings.Builder, key string, forms []form) {
	if len(forms) == 1 {
		fmt.Fprintf(file, "%s = %s\n", key, strconv.Quote(forms[0].text))
		return
	}
	for _, f := range forms {
		fmt.Fprintf(file, "%s.%s = %s\n", key, f.name, strconv.Quote(f.text))
	}
}
