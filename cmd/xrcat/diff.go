package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/description"
)

type diffCmd struct {
	Old string `arg:"" optional:"" help:"The WSDL or OpenAPI file that clients were written against."`
	New string `arg:"" optional:"" help:"The file that is to replace it."`
	jsonFlag
	Markdown bool     `help:"Print Markdown, for a comment on a pull request."`
	Mute     []string `placeholder:"RULE" help:"Leave out the findings of a rule. Repeatable."`
	Rules    bool     `local:"" help:"List the rules instead."`
	readerFlags
	MaxDescription settings.Size `default:"32MiB" help:"Largest description."`
}

// A verdict is what diff prints as JSON.
type verdict struct {
	Breaking bool              `json:"breaking"`
	Findings contract.Findings `json:"findings"`
	Muted    int               `json:"muted"`
}

func (c *diffCmd) Help() string {
	return "Exit status: 0 if nothing breaks, 1 if something does, 2 if a file cannot be read."
}

func (c *diffCmd) Run(app *app) error {
	if c.Rules {
		return c.listRules(app)
	}
	v, err := c.compare()
	if err != nil {
		return wrongCall(err)
	}
	switch {
	case c.JSON:
		err = app.printJSON(v)
	case c.Markdown:
		_, err = io.WriteString(app.stdout, v.markdown())
	default:
		_, err = io.WriteString(app.stdout, v.text())
	}
	if err == nil && v.Breaking {
		return exitError{code: 1}
	}
	return wrongCall(err) // status 1 would say that something breaks
}

func (c *diffCmd) compare() (verdict, error) {
	if c.New == "" {
		return verdict{}, errors.New("name two files: xrcat diff OLD NEW")
	}
	if c.JSON && c.Markdown {
		return verdict{}, errors.New("--json and --markdown exclude each other: choose one")
	}
	for i, name := range c.Mute {
		c.Mute[i] = strings.ToLower(strings.TrimSpace(name))
		if !slices.ContainsFunc(contract.Rules(), func(r contract.Rule) bool { return r.Name == c.Mute[i] }) {
			return verdict{}, fmt.Errorf("--mute: there is no rule %q; xrcat diff --rules lists them", name)
		}
	}
	old, err := c.read(c.Old)
	if err != nil {
		return verdict{}, err
	}
	changed, err := c.read(c.New)
	if err != nil {
		return verdict{}, err
	}
	all, err := contract.Compare(context.Background(), old, changed)
	if err != nil {
		return verdict{}, err
	}
	findings := all.Without(c.Mute...)
	return verdict{findings.Breaking(), findings, len(all) - len(findings)}, nil
}

func (c *diffCmd) read(path string) (*description.Document, error) {
	reader, err := c.reader()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	body, err := io.ReadAll(io.LimitReader(file, int64(c.MaxDescription)+1))
	if err != nil {
		return nil, err
	}
	if int64(len(body)) > int64(c.MaxDescription) {
		return nil, fmt.Errorf("%s is larger than %d bytes: raise --max-description", path, int64(c.MaxDescription))
	}
	document, err := reader.Read(body)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return document, nil
}

func (c *diffCmd) listRules(app *app) error {
	if c.JSON {
		return app.printJSON(contract.Rules())
	}
	table := tabwriter.NewWriter(app.stdout, 0, 0, 2, ' ', 0)
	for _, rule := range contract.Rules() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", rule.Level, rule.Name, rule.Meaning)
	}
	return table.Flush()
}

func (v verdict) summary() string {
	if len(v.Findings)+v.Muted == 0 {
		return "No change."
	}
	counts := map[contract.Level]int{}
	for _, finding := range v.Findings {
		counts[finding.Level]++
	}
	text := fmt.Sprintf("%d breaking, %d warning, %d info", counts[contract.Breaking], counts[contract.Warning], counts[contract.Info])
	if v.Muted > 0 {
		text += fmt.Sprintf(", %d muted", v.Muted)
	}
	switch {
	case v.Breaking:
		return "Clients can break: " + text + "."
	case counts[contract.Warning] > 0:
		return "Nothing is known to break, but check the warnings: " + text + "."
	}
	return "Nothing breaks: " + text + "."
}

func findingOperation(f contract.Finding) string {
	return strings.TrimSuffix(f.Operation+":"+f.Version, ":")
}

func (v verdict) text() string {
	var out strings.Builder
	for _, f := range v.Findings {
		heading := slices.DeleteFunc([]string{findingOperation(f), f.Path, "[" + f.Rule + "]"}, func(part string) bool { return part == "" })
		fmt.Fprintf(&out, "%-9s %s\n          %s\n", f.Level, strings.Join(heading, "  "), f.Message)
	}
	return out.String() + v.summary() + "\n"
}

// markdownText keeps a document's names from becoming markup.
var markdownText = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "<", "&lt;", "&", "&amp;",
).Replace

func (v verdict) markdown() string {
	var out strings.Builder
	out.WriteString("**" + v.summary() + "**\n")
	if len(v.Findings) > 0 {
		out.WriteString("\n| Level | Operation | Field | Change | Rule |\n|---|---|---|---|---|\n")
	}
	for _, f := range v.Findings {
		fmt.Fprintf(&out, "| %s | %s | %s | %s | `%s` |\n", f.Level, markdownText(findingOperation(f)), markdownText(f.Path), markdownText(f.Message), f.Rule)
	}
	return out.String()
}
