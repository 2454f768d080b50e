// Package verdict holds the result of comparing two versions of a service: the findings, the edits
// behind them, and the parts that could not be judged. The comparison itself is in analysis/contract.
package verdict

import (
	"cmp"
	"slices"

	"github.com/xrcat/xrcat/catalog"
)

// Level says what a change means for a client written against the old description.
type Level = catalog.Level

// Short names for the levels. No finding has the level None: it is the level of an empty list.
const (
	Breaking = catalog.LevelBreaking
	Warning  = catalog.LevelWarning
	Info     = catalog.LevelInfo
	None     = catalog.LevelNone
)

// Levels lists the levels, gravest first.
var Levels = []Level{Breaking, Warning, Info, None}

// RuleElsewhere is the rule of the finding that says that a shared WSDL changed only for other services.
const RuleElsewhere = "other-operations-changed"

// A Finding is one difference between two versions of a service.
type Finding struct {
	Rule  string `json:"rule"`
	Level Level  `json:"level" enum:"breaking,warning,info"`
	// Operation is a SOAP operation's name, or "GET /path". It is empty if the finding concerns the whole document or service.
	Operation string `json:"operation,omitempty"`
	// Version is a SOAP operation's X-Road version.
	Version string `json:"version,omitempty"`
	// Path names the field, with a slash between levels and @ before an XML attribute.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
	// Cause is equal for the findings of one comparison that come from one edit.
	Cause string `json:"cause,omitempty" doc:"Equal for the findings that come from one edit"`
	// Unjudged names the part that was not read or not compared, if that is what the finding reports.
	Unjudged string   `json:"unjudged,omitempty" doc:"The part that was not read or not compared"`
	Witness  *Witness `json:"witness,omitempty" doc:"A message that one description accepts and the other refuses"`

	// Scope serves [Findings.For], and is not stored.
	Scope Scope `json:"-"`
}

// A Scope says which of the services that share a description a finding concerns.
type Scope uint8

// The scopes.
const (
	WholeDocument Scope = iota // every service
	OneVersion                 // the SOAP service with the finding's operation and version
	OnlyVersion                // the same, for an operation that has no other version
)

// A Witness proves a breaking finding. A request is valid by the old description and not by the new.
// A response is valid by the new description and not by the old.
type Witness struct {
	Side      string `json:"side" enum:"request,response"`
	MediaType string `json:"media_type"`
	// Body is the whole message. For SOAP it is the element inside the envelope's body.
	Body string `json:"body"`
}

// Findings are sorted by level, breaking first, then by operation and path.
type Findings []Finding

// Merge joins findings into one sorted list without repeats.
func Merge(lists ...Findings) Findings {
	merged := append(Findings{}, slices.Concat(lists...)...)
	slices.SortStableFunc(merged, order)
	return slices.CompactFunc(merged, func(a, b Finding) bool { return order(a, b) == 0 })
}

func order(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(slices.Index(Levels, a.Level), slices.Index(Levels, b.Level)),
		cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Version, b.Version),
		cmp.Compare(a.Path, b.Path), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
}

// For gives the findings that concern one service: of a WSDL, those of its own operation and
// version and those of the whole document, and of an OpenAPI document all.
func (f Findings) For(code, version string) Findings {
	return f.keep(func(finding Finding) bool {
		if finding.Scope == WholeDocument {
			return true
		}
		// A listing and a WSDL can disagree on whether an operation's only version has a name.
		unnamed := finding.Scope == OnlyVersion && (finding.Version == "" || version == "")
		return finding.Operation == code && (finding.Version == version || unnamed)
	})
}

// Without drops the findings of the named rules.
func (f Findings) Without(rules ...string) Findings {
	return f.keep(func(finding Finding) bool { return !slices.Contains(rules, finding.Rule) })
}

func (f Findings) keep(wanted func(Finding) bool) Findings {
	kept := Findings{}
	for _, finding := range f {
		if wanted(finding) {
			kept = append(kept, finding)
		}
	}
	return kept
}

// Level gives the gravest level among the findings. It is None if they say that nothing changed.
func (f Findings) Level() Level {
	gravest := None
	for _, finding := range f {
		if finding.Rule != RuleElsewhere && finding.Level.AtLeast(gravest) {
			gravest = finding.Level
		}
	}
	return gravest
}

// Breaking reports whether any finding is breaking.
func (f Findings) Breaking() bool { return f.Level() == Breaking }
