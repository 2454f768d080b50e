package verdict

import (
	"slices"
	"strings"
)

// A Waiver accepts the findings that it names, so that they do not fail a provider's check.
type Waiver struct {
	Rule string `json:"rule"`
	// Operation and Path narrow the waiver. Left empty, they match every finding of the rule.
	Operation string `json:"operation,omitempty"`
	Path      string `json:"path,omitempty"`
	Reason    string `json:"reason"`
	// Until is the last day on which the waiver holds, as 2031-04-05. Empty means that it does not expire.
	Until string `json:"until,omitempty"`
}

// A WaiverStatus says what became of a waiver.
type WaiverStatus string

// The statuses. An expired waiver accepts nothing.
const (
	WaiverUsed    WaiverStatus = "used"
	WaiverUnused  WaiverStatus = "unused"
	WaiverExpired WaiverStatus = "expired"
)

// A Waived is a waiver with the findings that it accepted.
type Waived struct {
	Waiver
	Status   WaiverStatus `json:"status"`
	Findings Findings     `json:"findings"`
}

func (w Waiver) names(f Finding) bool {
	operation := w.Operation == "" || strings.EqualFold(w.Operation, f.Operation) || strings.EqualFold(w.Operation, f.Label())
	path := w.Path == "" || w.Path == f.Path || w.Path == f.Unjudged
	return w.Rule == f.Rule && operation && path
}

// Waive gives the findings that no waiver accepts on a day, written as 2031-04-05, and what became of each waiver.
func (f Findings) Waive(waivers []Waiver, today string) (Findings, []Waived) {
	outcomes := make([]Waived, len(waivers))
	var valid []Waiver
	for i, waiver := range waivers {
		if waiver.Until != "" && waiver.Until < today {
			outcomes[i] = Waived{Waiver: waiver, Status: WaiverExpired, Findings: Findings{}}
			continue
		}
		valid = append(valid, waiver)
		outcomes[i] = Waived{Waiver: waiver, Status: WaiverUsed, Findings: f.keep(waiver.names)}
		if len(outcomes[i].Findings) == 0 {
			outcomes[i].Status = WaiverUnused
		}
	}
	standing := f.keep(func(finding Finding) bool {
		return !slices.ContainsFunc(valid, func(waiver Waiver) bool { return waiver.names(finding) })
	})
	return standing, outcomes
}
