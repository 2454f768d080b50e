package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Cause is one edit of a description, with all that it does to clients.
// Its rule, level, message and witness are those of its gravest finding.
type Cause struct {
	ID      string `json:"id,omitempty" doc:"The cause that its findings name"`
	Rule    string `json:"rule"`
	Level   Level  `json:"level" enum:"breaking,warning,info"`
	Message string `json:"message"`
	// Operations has each operation once, as "GET /path", "code" or "code:version". It is empty for the whole document.
	Operations []string `json:"operations"`
	Path       string   `json:"path,omitempty"`
	Witness    *Witness `json:"witness,omitempty"`
}

// Label names a finding's operation together with its version, if it has one.
func (f Finding) Label() string { return strings.TrimSuffix(f.Operation+":"+f.Version, ":") }

// Causes groups sorted findings by the edit behind them, gravest first.
func (f Findings) Causes() []Cause {
	causes := []Cause{}
	for _, group := range f.groups(func(finding Finding) string { return cmp.Or(finding.Cause, finding.Rule+" "+finding.Message) }) {
		lead := group[0]
		proved := slices.IndexFunc(group, func(finding Finding) bool { return finding.Witness != nil })
		if proved >= 0 {
			lead = group[proved]
		}
		causes = append(causes, Cause{
			ID: lead.Cause, Rule: lead.Rule, Level: lead.Level, Message: lead.Message + group.reach(lead),
			Operations: group.operations(), Path: lead.Path, Witness: lead.Witness,
		})
	}
	return causes
}

// reach says, in sentences to follow the lead's message, what else the same edit does.
func (f Findings) reach(lead Finding) string {
	var text string
	fields := map[string]bool{lead.field(): true}
	for _, finding := range f {
		fields[finding.field()] = true
	}
	if others := len(fields) - 1; others == 1 {
		text = " The same edit reaches one other field."
	} else if others > 1 {
		text = fmt.Sprintf(" The same edit reaches %d other fields.", others)
	}
	for _, finding := range f {
		if finding.Level == Breaking && finding.side() != lead.side() && finding.side() != "" {
			return text + " It breaks the " + finding.side() + " too."
		}
	}
	return text
}

func (f Finding) field() string { return f.Path[strings.LastIndexByte(f.Path, '/')+1:] }

// side gives "request" or "response" if the finding's rule names one.
func (f Finding) side() string {
	for _, side := range []string{"request", "response"} {
		if strings.Contains(f.Rule, side) {
			return side
		}
	}
	return ""
}

// An Unjudged is a part of a description that was not read or not compared. Nothing is known of changes in it.
type Unjudged struct {
	Part    string `json:"part" doc:"A location, the name of a type, or the place where a limit was reached"`
	Message string `json:"message"`
	// Operations is as in a Cause.
	Operations []string `json:"operations"`
}

// Unjudged lists the parts that the findings do not cover. Only if there are none may
// a comparison be called "No change" or "Compatible".
func (f Findings) Unjudged() []Unjudged {
	parts := []Unjudged{}
	reported := f.keep(func(finding Finding) bool { return finding.Unjudged != "" })
	for _, group := range reported.groups(func(finding Finding) string { return finding.Unjudged }) {
		parts = append(parts, Unjudged{Part: group[0].Unjudged, Message: group[0].Message, Operations: group.operations()})
	}
	return parts
}

// groups divides findings by a key, and keeps their order.
func (f Findings) groups(keyOf func(Finding) string) []Findings {
	var groups []Findings
	index := map[string]int{}
	for _, finding := range f {
		key := keyOf(finding)
		if _, known := index[key]; !known {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], finding)
	}
	return groups
}

func (f Findings) operations() []string {
	labels := []string{}
	for _, finding := range f {
		if finding.Operation != "" {
			labels = append(labels, finding.Label())
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}
