package verdict

import (
	"fmt"
	"strings"
)

// namedOperations is how many of a cause's operations a line of text names. The rest are counted.
const namedOperations = 3

// A Report is findings as every JSON reply gives them: beside their causes and the parts that they do not cover.
type Report struct {
	Causes   []Cause    `json:"causes" doc:"The findings grouped by the edit behind them, gravest first"`
	Findings Findings   `json:"findings" doc:"What the change means for the service's clients, breaking first"`
	Unjudged []Unjudged `json:"unjudged" doc:"The parts that were not read or not compared. Nothing is known of changes in them"`
}

// OperationList names a cause's operations in a few words.
func (c Cause) OperationList() string {
	if len(c.Operations) <= namedOperations {
		return strings.Join(c.Operations, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(c.Operations[:namedOperations], ", "), len(c.Operations)-namedOperations)
}

// Place names a cause's operations and its field. It is empty for a cause in the whole service.
func (c Cause) Place() string { return strings.TrimSpace(c.OperationList() + " " + c.Path) }

// Judged leaves out the findings that only name a part which was not judged.
func (f Findings) Judged() Findings {
	return f.keep(func(finding Finding) bool { return finding.Unjudged == "" })
}

// Report derives the causes and the unjudged parts.
func (f Findings) Report() Report {
	return Report{Causes: f.Causes(), Findings: append(Findings{}, f...), Unjudged: f.Unjudged()}
}
