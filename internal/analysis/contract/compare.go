package contract

import (
	"context"
	"maps"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// stageSteps is the budget of each stage of a comparison: comparing the types, collecting
// each operation's changes, and making witnesses. A stage that uses all of it takes a few seconds, so tests lower it.
var stageSteps = 40_000_000

// Compare judges a change of description, imports included, from the side of a client written against the old one.
// A part that cannot be judged is a warning that names it, even if the documents are equal.
// If ctx ends first, Compare returns its error together with the findings made so far.
func Compare(ctx context.Context, old, changed *description.Document) (Findings, error) {
	before := Analyse(old)
	// Documents that differ only by noise are not compared with each other, but their unread parts are still looked for.
	after, same := before, sameFingerprints(old, changed)
	if !same {
		after = Analyse(changed)
	}
	budget := work.NewBudget(ctx, stageSteps)
	var findings Findings
	switch {
	case old.Format != changed.Format:
		return Findings{typeChanged.finding("The description was %s and is now %s.", before.Specification, after.Specification)}, nil
	case old.Format == description.WSDL:
		findings = compareWSDL(before, after, budget)
	default:
		findings = compareOpenAPI(before, after, budget)
	}
	findings = append(findings, unreadFindings(before, after, findings)...)
	if !same && len(findings.Judged()) == 0 {
		findings = append(findings, remainder(before, after, len(findings) == 0))
	}
	return verdict.Merge(findings), ctx.Err()
}

func sameFingerprints(old, changed *description.Document) bool {
	return old.Fingerprint == changed.Fingerprint &&
		maps.EqualFunc(old.Imports, changed.Imports, func(a, b *description.Document) bool { return a.Fingerprint == b.Fingerprint })
}

// noService is the scope of a finding that a comparison of files shows, but that concerns none of a WSDL's services.
// No service has an operation without a name.
const noService = verdict.OneVersion

// remainder explains a change that shows in no operation.
func remainder(before, after *Contract, allCompared bool) Finding {
	finding := otherChange.finding("The description changed, but no request or response did.")
	if !allCompared {
		finding = otherChange.finding("The description changed, but not in the parts of its messages that could be compared.")
	}
	shared := after.wsdl != nil && len(after.Operations) > 1
	if shared && before.Title == after.Title && before.Documentation == after.Documentation {
		finding.Scope = noService
	}
	return finding
}

// unreadFindings names the imports that were not read, unless a message that needs them has done so already,
// and those that only one version has.
func unreadFindings(before, after *Contract, made Findings) (findings Findings) {
	named := map[string]bool{}
	for _, finding := range made {
		named[finding.Unjudged] = true
	}
	for _, part := range slices.Concat(before.unread, after.unread) {
		finding := notJudged.finding("The description refers to %s, which was not read. No request or response is known to need it.", part)
		finding.Level = Info
		was, is := slices.Contains(before.unread, part), slices.Contains(after.unread, part)
		switch {
		case !was:
			finding = importChanged.finding("The description now refers to %s, which was not read.", part)
		case !is:
			finding = importChanged.finding("The description referred to %s, which was not read.", part)
		case named[part]:
			continue
		}
		finding.Unjudged = part
		finding.Cause = causeOfUnread(part)
		if after.wsdl != nil {
			finding.Scope = noService
		}
		findings = append(findings, finding)
	}
	return findings
}

// causeOfUnread gives the cause that all findings about one unjudged part share.
func causeOfUnread(part string) string { return "unjudged " + part }

// unjudged gives the finding that a part was not compared.
func unjudged(part, format string, names ...string) Finding {
	finding := notJudged.finding(format, names...)
	finding.Unjudged = clip(part, maxName)
	finding.Cause = causeOfUnread(finding.Unjudged)
	return finding
}

// with gives f the operation, the version and the scope of about.
func with(about, f Finding) Finding {
	f.Operation = about.Operation
	f.Version = about.Version
	f.Scope = about.Scope
	return f
}

func compareProse(before, after Operation) Findings {
	text := func(o Operation) string {
		return description.Prose((&notes{o.Titles, o.Notes, []string{o.Title, o.Documentation}}).all())
	}
	if text(before) == text(after) {
		return nil
	}
	return Findings{proseChanged.finding("The operation's title or documentation changed.")}
}
