package estonia

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// replacements makes a noise pattern of each rule in wsdl_replaces, so that a live WSDL equals the collector's copy of it.
func (t *translator) replacements() {
	const key = "wsdl_replaces"
	for i, rule := range take[[][2]string](t, key, "a list of pairs of a pattern and its replacement") {
		pattern, text := rule[0], rule[1]
		_, err := regexp.Compile(pattern)
		switch {
		case strings.HasPrefix(pattern, "<soap:address location="):
			t.leave(fmt.Sprintf("%s, rule %d", key, i+1), "it is not needed, since an address is never a change")
		case err != nil:
			t.leave(fmt.Sprintf("%s, rule %d", key, i+1), "Go's regular expressions lack something that it uses, such as a look-ahead")
			t.toDo("Write rule %d of %s in Go's syntax, as %q in noise. Without it, the first harvest logs a change of the WSDLs that it matches.",
				i+1, key, description.Replacement("PATTERN", "TEXT"))
		default:
			t.Settings.Noise = append(t.Settings.Noise, description.Replacement(pattern, goTemplate(text)))
		}
	}
}

// special matches what means something in a replacement, in Python or in Go.
var special = regexp.MustCompile(`\\g<\w+>|\\\d\d?|\\[nrt\\]|\$`)

// goTemplate rewrites the replacement of Python's re.sub for regexp.Expand.
func goTemplate(python string) string {
	plain := map[string]string{`\n`: "\n", `\r`: "\r", `\t`: "\t", `\\`: `\`, "$": "$$"}
	return special.ReplaceAllStringFunc(python, func(part string) string {
		if text, ok := plain[part]; ok {
			return text
		}
		group := strings.TrimPrefix(strings.TrimPrefix(part, `\g<`), `\`)
		return "${" + strings.TrimSuffix(group, ">") + "}"
	})
}
