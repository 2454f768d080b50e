package contract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/description"
)

// Level says what a change means for a client written against the old description.
type Level string

// The levels.
const (
	Breaking Level = "breaking" // it can now fail
	Warning  Level = "warning"  // it may fail, or the change cannot be judged
	Info     Level = "info"     // it keeps working
)

func (l Level) rank() int { return slices.Index([]Level{Breaking, Warning, Info}, l) }

// A Finding is one difference between two versions of a service.
type Finding struct {
	Rule  string `json:"rule"`
	Level Level  `json:"level" enum:"breaking,warning,info"`
	// Operation is empty if the finding concerns the whole document or service.
	Operation string `json:"operation,omitempty"`
	// Version is a SOAP operation's X-Road version.
	Version string `json:"version,omitempty"`
	// Path names the field, with a slash between levels and @ before an XML attribute.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`

	// soap marks a finding about one SOAP operation, and sole one whose operation has no other version.
	soap, sole bool
}

// Findings are sorted by level, breaking first, then by operation and path.
type Findings []Finding

// Compare judges a change of description from the side of a client written against the old
// one. What cannot be judged is a warning. Documents that differ only by noise have no findings.
func Compare(old, changed *description.Document) (findings Findings) {
	if old.Fingerprint == changed.Fingerprint {
		return Findings{}
	}
	before, after := Analyse(old), Analyse(changed)
	switch {
	case old.Format != changed.Format:
		return Findings{typeChanged.finding("The description was %s and is now %s.", before.Specification, after.Specification)}
	case old.Format == description.WSDL:
		findings = compareWSDL(before, after)
	default:
		findings = compareOpenAPI(before, after)
	}
	if len(findings) == 0 {
		findings = append(findings, otherChange.finding("The description changed, but no request or response did."))
	}
	return findings.sorted()
}

func (f Findings) sorted() Findings {
	slices.SortFunc(f, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Level.rank(), b.Level.rank()), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Version, b.Version),
			cmp.Compare(a.Path, b.Path), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(f)
}

// For gives the findings that concern one service: of a WSDL, those of its own operation and
// version and those of the whole document, and of an OpenAPI document all.
func (f Findings) For(code, version string) Findings {
	return f.keep(func(finding Finding) bool {
		// A listing and a WSDL can disagree on whether an operation's only version has a name.
		sameVersion := finding.Version == version || finding.sole && (finding.Version == "" || version == "")
		return !finding.soap || finding.Operation == code && sameVersion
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

// Breaking reports whether any finding is.
func (f Findings) Breaking() bool {
	return slices.ContainsFunc(f, func(finding Finding) bool { return finding.Level == Breaking })
}

// Merge joins findings into one sorted list.
func Merge(lists ...Findings) Findings {
	return append(Findings{}, slices.Concat(lists...)...).sorted()
}

// Removed explains the removal of a service.
func Removed() Findings {
	return Findings{serviceRemoved.finding("The provider no longer lists the service.")}
}

// Described explains that a service gained its description.
func Described() Findings {
	return Findings{descriptionAdded.finding("The service now has a description.")}
}

// Undescribed explains that a service lost its description.
func Undescribed() Findings {
	return Findings{descriptionRemoved.finding("The service no longer has a description.")}
}

// Elsewhere explains a change of a shared WSDL that leaves a service as it was.
func Elsewhere() Findings {
	return Findings{elsewhere.finding("The WSDL changed, but not for this service.")}
}

// Unavailable stands in for the findings between two descriptions, and says why they cannot be given.
func Unavailable(why string) Findings {
	return Findings{{Rule: unavailable.Name, Level: unavailable.Level, Message: why}}
}

// Uphold makes findings agree with a breaking verdict whose grounds are [Unavailable].
func (f Findings) Uphold() {
	if i := slices.IndexFunc(f, func(finding Finding) bool { return finding.Rule == unavailable.Name }); i >= 0 && !f.Breaking() {
		f[i].Level = Breaking
	}
}

// Listing judges what a provider's list of services shows: the type and the endpoints.
// It is breaking exactly when the catalogue's own comparison is.
func Listing(old, changed catalog.Service) Findings {
	findings := compareEndpoints(old.Endpoints, changed.Endpoints)
	if old.Type != changed.Type {
		finding := typeChanged.finding("The service's type was %s and is now %s.", string(old.Type), string(changed.Type))
		if old.Type == catalog.Unknown || (old.Type == catalog.SOAP) == (changed.Type == catalog.SOAP) {
			finding.Level = Info
		}
		findings = append(findings, finding)
	}
	return findings.sorted()
}

func compareEndpoints(old, changed []catalog.Endpoint) Findings {
	findings := Findings{}
	missing := func(from, in []catalog.Endpoint, r rule, message string) {
		present := make(map[catalog.Endpoint]bool, len(in))
		for _, endpoint := range in {
			present[endpoint] = true
		}
		for _, endpoint := range from {
			if !present[endpoint] {
				finding := r.finding(message)
				finding.Operation = strings.TrimSpace(endpoint.Method + " " + endpoint.Path)
				findings = append(findings, finding)
			}
		}
	}
	missing(old, changed, endpointRemoved, "The provider no longer lists the endpoint.")
	missing(changed, old, endpointAdded, "The provider lists a new endpoint.")
	return findings.sorted()
}
