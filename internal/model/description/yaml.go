package description

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxYAMLNodes is lower than maxNodes because the library's own tree, which it builds whole
// before we see it, costs three times as much as ours.
const maxYAMLNodes = 600_000

var (
	errAliases = errors.New("the document's YAML aliases expand to far more than its own size")
	errorLine  = regexp.MustCompile(`^yaml: (line \d+):`)
)

func parseYAML(source string, maxDepth int) (*Node, error) {
	if mostYAMLNodes(source) > maxYAMLNodes {
		return nil, fmt.Errorf("the document is YAML with more than about %d keys and values", maxYAMLNodes)
	}
	if strings.Contains(source, "\t") {
		source = withoutIdleTabs(source)
	}
	var document yaml.Node
	err := yaml.NewDecoder(strings.NewReader(source)).Decode(&document)
	if err != nil || len(document.Content) == 0 {
		return nil, yamlError(err, maxDepth)
	}
	c := yamlConverter{maxDepth: maxDepth, allowance: min(1<<20+10*len(source), 16<<20)}
	return c.convert(document.Content[0], 1, false)
}

// withoutIdleTabs empties the lines that have tabs and no content. YAML allows them, but the library does not.
func withoutIdleTabs(source string) string {
	var kept strings.Builder
	kept.Grow(len(source))
	for line := range strings.Lines(source) {
		if afterSpace(line, 0) == len(line) && strings.Contains(line, "\t") {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// yamlError keeps only the position, since the library's messages can quote the document.
func yamlError(err error, maxDepth int) error {
	message := fmt.Sprint(err)
	if strings.Contains(message, "exceeded max depth") {
		return errTooDeep(maxDepth)
	}
	match := errorLine.FindStringSubmatch(message)
	if match != nil {
		return fmt.Errorf("%w YAML, or is cut off: see %s", errMalformed, match[1])
	}
	return fmt.Errorf("%w XML, JSON or YAML", errMalformed)
}

// mostYAMLNodes bounds what parsing would allocate, by the marks that can start a node or a comment.
func mostYAMLNodes(source string) int {
	count := 0
	for i := range len(source) {
		switch source[i] {
		case ':', ',', '?', '{':
			count += 2
		case '#':
			count += 3
		case '[':
			count++
		case '-':
			if i+1 == len(source) || source[i+1] <= ' ' || source[i+1] > '~' {
				count++
			}
		}
	}
	return count
}

// A yamlConverter turns YAML into the tree that the same document has as JSON.
type yamlConverter struct {
	arena
	maxDepth int
	// allowance is the bytes that aliases may still add, counting 32 for a node.
	allowance int
}

func (c *yamlConverter) spend(text string) error {
	c.allowance -= 32 + len(text)
	if c.allowance < 0 {
		return errAliases
	}
	return nil
}

func (c *yamlConverter) convert(from *yaml.Node, depth int, aliased bool) (*Node, error) {
	if from.Kind == yaml.AliasNode {
		from, aliased = from.Alias, true
	}
	if aliased {
		if err := c.spend(from.Value); err != nil {
			return nil, err
		}
	}
	switch {
	case from.Kind == yaml.ScalarNode:
		n := c.node(String)
		n.Kind, n.Text = scalar(from)
		return n, nil
	case depth > c.maxDepth:
		return nil, errTooDeep(c.maxDepth)
	case from.Kind == yaml.MappingNode:
		return c.mapping(from, depth, aliased)
	}
	items := family{parent: c.node(Array)}
	for _, item := range from.Content {
		n, err := c.convert(item, depth+1, aliased)
		if err != nil {
			return nil, err
		}
		items.add(n)
	}
	return items.parent, nil
}

func (c *yamlConverter) mapping(from *yaml.Node, depth int, aliased bool) (*Node, error) {
	var own, merged []*Node
	for i := 0; i+1 < len(from.Content); i += 2 {
		key := from.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if aliased || key != from.Content[i] {
			if err := c.spend(key.Value); err != nil {
				return nil, err
			}
		}
		value, err := c.convert(from.Content[i+1], depth+1, aliased)
		if err != nil {
			return nil, err
		}
		switch {
		case key.Tag != "!!merge":
			value.Name = key.Value
			own = append(own, value)
		case value.Kind == Array:
			for source := range value.Children() {
				merged = append(merged, source)
			}
		default:
			merged = append(merged, value)
		}
	}
	// Of repeated keys the last wins, and an earlier merge outranks a later one.
	members := family{parent: c.node(Object)}
	count := len(own)
	for i := len(merged) - 1; i >= 0; i-- {
		for member := merged[i].first; member != nil && merged[i].Kind == Object; member = member.next {
			members.add(member)
			count++
		}
	}
	for _, member := range own {
		members.add(member)
	}
	dropRepeats(members.parent, count)
	return members.parent, nil
}

var yamlNumber = regexp.MustCompile(`^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)

// scalar reads a value as JSON would hold it. Dates, and codes with leading zeros, stay text.
func scalar(from *yaml.Node) (Kind, string) {
	text := from.Value
	switch from.ShortTag() {
	case "!!null":
		return Null, "null"
	case "!!bool":
		word := strings.ToLower(text)
		if word == "true" || word == "false" {
			return Bool, word
		}
	case "!!int", "!!float":
		if jsonNumber.MatchString(text) {
			return Number, text
		}
		if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o") {
			whole, err := strconv.ParseInt(text, 0, 64)
			if err == nil {
				return Number, strconv.FormatInt(whole, 10)
			}
		}
		number, _ := strconv.ParseFloat(text, 64)
		if yamlNumber.MatchString(text) && !math.IsInf(number, 0) {
			return Number, strconv.FormatFloat(number, 'g', -1, 64)
		}
	}
	return String, text
}
