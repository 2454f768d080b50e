package contract

import (
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// Short names for the types of a result.
type (
	Level    = verdict.Level
	Finding  = verdict.Finding
	Findings = verdict.Findings
)

// The levels of a finding.
const (
	Breaking = verdict.Breaking
	Warning  = verdict.Warning
	Info     = verdict.Info
)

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
	return Findings{{Rule: unavailable.Name, Level: unavailable.Level, Message: why, Unjudged: "the description"}}
}

// ImportRead explains that a file which an unchanged description imports could be read for the first time.
func ImportRead(location string) Finding {
	return importRead.finding("The imported file %s was read for the first time. Later changes in it will be judged.", location)
}

// Uphold makes an entry's findings agree with the level that it was logged with. They can differ
// if its descriptions cannot be shown, or if another release or catalogue judged it.
func Uphold(findings Findings, logged Level) Findings {
	findings = slices.Clone(findings)
	missing := slices.IndexFunc(findings, func(finding Finding) bool { return finding.Rule == unavailable.Name })
	switch {
	case missing >= 0 && !logged.AtLeast(Warning):
		findings[missing].Level = Info
	case findings.Level().AtLeast(logged), !logged.AtLeast(Warning):
	case missing >= 0:
		findings[missing].Level = logged
	default:
		findings = append(findings, Finding{
			Rule: unavailable.Name, Level: logged,
			Message: "The entry was given this level when it was logged. What is stored today does not show the reason.",
		})
	}
	return verdict.Merge(findings)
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
	return verdict.Merge(findings)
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
	return verdict.Merge(findings)
}
