package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/service/insight"
)

type diffCmd struct {
	Old string `arg:"" optional:"" help:"The WSDL or OpenAPI file that clients were written against."`
	New string `arg:"" optional:"" help:"The file that is to replace it."`
	jsonFlag
	Markdown bool     `help:"Print Markdown, for a comment on a pull request."`
	Findings bool     `local:"" help:"List every finding below the causes, as waivers name them."`
	FailOn   string   `default:"breaking" placeholder:"LEVEL" help:"Least level that gives exit status 1: warning or breaking."`
	Waivers  string   `placeholder:"FILE" help:"TOML file of findings to accept, each with a reason and an optional last day."`
	Mute     []string `placeholder:"RULE" help:"Leave out the findings of a rule. Repeatable."`
	Rules    bool     `local:"" help:"List the rules instead."`
	Root     []string `local:"" sep:"none" placeholder:"DIR" help:"A folder above a file, inside which its relative imports may be read. Repeatable."`
	schemasFlag
	readerFlags
	serviceFlags
	MaxDescription settings.Size `default:"32MiB" help:"Largest description."`
}

func (c *diffCmd) Help() string {
	return `Imports are read from the files beside each description, and from where --schemas says.

Exit status: 0 if nothing reaches --fail-on, 1 if something does, 2 if a file cannot be read.`
}

func (c *diffCmd) Run(app *app) error {
	if c.Rules {
		return c.listRules(app)
	}
	failOn, err := c.check()
	if err != nil {
		return wrongCall(err)
	}
	report, err := c.compare(app)
	if err != nil {
		return wrongCall(err)
	}
	if err := c.print(app, report); err != nil {
		return wrongCall(err) // status 1 would say that something breaks
	}
	switch {
	case report.Level.AtLeast(failOn):
		return exitError{code: 1}
	case app.ctx.Err() != nil:
		return wrongCall(errors.New("interrupted: the comparison is not complete"))
	}
	return nil
}

// check refuses a wrong call, and gives the level of --fail-on.
func (c *diffCmd) check() (catalog.Level, error) {
	if c.New == "" {
		return "", errors.New("name two files: xrcat diff OLD NEW")
	}
	if c.JSON && c.Markdown {
		return "", errors.New("--json and --markdown exclude each other: choose one")
	}
	for i, name := range c.Mute {
		rule, err := ruleNamed(name)
		if err != nil {
			return "", fmt.Errorf("--mute: %w", err)
		}
		c.Mute[i] = rule
	}
	failOn, err := catalog.ParseLevel(c.FailOn)
	if err != nil || !failOn.AtLeast(catalog.LevelWarning) {
		return "", fmt.Errorf("--fail-on cannot be %q: use warning or breaking", c.FailOn)
	}
	return failOn, nil
}

// ruleNamed gives a rule's name as findings have it.
func ruleNamed(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if !slices.ContainsFunc(contract.Rules(), func(r contract.Rule) bool { return r.Name == name }) {
		return "", fmt.Errorf("there is no rule %q; xrcat diff --rules lists them", text)
	}
	return name, nil
}

func (c *diffCmd) compare(app *app) (diffReport, error) {
	waivers, err := readWaivers(c.Waivers)
	if err != nil {
		return diffReport{}, fmt.Errorf("--waivers: %w", err)
	}
	old, oldUnread, err := c.load(app.ctx, c.Old)
	if err != nil {
		return diffReport{}, err
	}
	changed, newUnread, err := c.load(app.ctx, c.New)
	if err != nil {
		return diffReport{}, err
	}
	all, _ := contract.Compare(app.ctx, old, changed) // an interrupted comparison still gives what it has found
	report := newDiffReport(all, c.Mute, waivers, time.Now().UTC().Format(time.DateOnly))
	report.Unread = append(append(report.Unread, oldUnread...), newUnread...)
	report.Impact, err = c.foresee(app, all.Without(c.Mute...))
	return report, err
}

// A diffReport is the outcome of diff, and its JSON.
type diffReport struct {
	Breaking bool          `json:"breaking"`
	Level    catalog.Level `json:"level"`
	// Report leaves out the findings that are muted or waived. Its unjudged parts are all there.
	verdict.Report
	Muted   int              `json:"muted"`
	Waived  int              `json:"waived"`
	Waivers []verdict.Waived `json:"waivers"`
	Unread  []unreadImport   `json:"unread"`
	// Impact is set with --service. A waived finding still hurts, so it counts here.
	insight.Impact
}

func newDiffReport(all verdict.Findings, muted []string, waivers []verdict.Waiver, today string) diffReport {
	heard := all.Without(muted...)
	standing, outcomes := heard.Waive(waivers, today)
	report := diffReport{
		Breaking: standing.Breaking(), Level: standing.Level(), Report: standing.Report(),
		Muted: len(all) - len(heard), Waived: len(heard) - len(standing), Waivers: outcomes, Unread: []unreadImport{},
	}
	report.Unjudged = all.Unjudged()
	return report
}

func (c *diffCmd) print(app *app, report diffReport) error {
	if c.JSON {
		return app.printJSON(report)
	}
	format := report.text
	if c.Markdown {
		format = report.markdown
	}
	_, err := io.WriteString(app.stdout, format(c.Findings))
	return err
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
