package description

import (
	"fmt"
	"regexp"
	"strings"
)

// A noise pattern of the form "wsdl:PATTERN => TEXT" is a replacement. It is made in a WSDL's whole source, markup included,
// before the WSDL is fingerprinted. So a live WSDL equals a copy in which another program has made that replacement.
const (
	replacementPrefix = "wsdl:"
	replacementArrow  = " => "
)

type replacement struct {
	pattern *regexp.Regexp
	// text can name the pattern's groups, as in regexp.Expand.
	text string
}

// Replacement writes a replacement as a noise pattern.
func Replacement(pattern, text string) string {
	pattern = strings.ReplaceAll(pattern, replacementArrow, " =[>] ") // the first arrow ends the pattern
	return replacementPrefix + pattern + replacementArrow + text
}

// addNoise compiles one noise pattern of either form.
func (r *Reader) addNoise(written string) error {
	pattern, text, replaces := strings.Cut(written, replacementArrow)
	if replaces {
		pattern, replaces = strings.CutPrefix(pattern, replacementPrefix)
	}
	if !replaces {
		pattern = written
	}
	compiled, err := regexp.Compile(pattern)
	switch {
	case err != nil:
		return fmt.Errorf("noise pattern %q: %w; write it in Go's (RE2) syntax", written, err)
	case replaces:
		r.replacements = append(r.replacements, replacement{compiled, text})
	default:
		r.noise = append(r.noise, compiled)
	}
	return nil
}

// replaced gives the tree of a WSDL after the replacements. If they change nothing or leave no WSDL, that is root.
func (r *Reader) replaced(source string, root *Node) *Node {
	edited := source
	for _, rule := range r.replacements {
		edited = rule.pattern.ReplaceAllString(edited, rule.text)
	}
	if edited == source {
		return root
	}
	editedRoot, err := parseXML(edited, r.maxDepth, checkRoot)
	if err != nil {
		return root
	}
	return editedRoot
}
