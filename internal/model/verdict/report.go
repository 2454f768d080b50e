package verdict

// A Report is findings as every JSON reply gives them: beside their causes and the parts that they do not cover.
type Report struct {
	Causes   []Cause    `json:"causes" doc:"The findings grouped by the edit behind them, gravest first"`
	Findings Findings   `json:"findings" doc:"What the change means for the service's clients, breaking first"`
	Unjudged []Unjudged `json:"unjudged" doc:"The parts that were not read or not compared. Nothing is known of changes in them"`
}

// Report derives the causes and the unjudged parts.
func (f Findings) Report() Report {
	return Report{Causes: f.Causes(), Findings: append(Findings{}, f...), Unjudged: f.Unjudged()}
}
