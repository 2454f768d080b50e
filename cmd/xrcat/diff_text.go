package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/xrcat/xrcat/internal/model/verdict"
)

// summary is the verdict in one sentence. It says "No change" and "Nothing breaks" only of what was fully compared.
func (r diffReport) summary() string {
	if len(r.Findings)+r.Muted+r.Waived == 0 {
		return "No change."
	}
	counts := map[verdict.Level]int{}
	for _, cause := range r.Causes {
		counts[cause.Level]++
	}
	tally := fmt.Sprintf("%d breaking, %d warning, %d info", counts[verdict.Breaking], counts[verdict.Warning], counts[verdict.Info])
	if r.Muted > 0 {
		tally += fmt.Sprintf(", %d muted", r.Muted)
	}
	if r.Waived > 0 {
		tally += fmt.Sprintf(", %d waived", r.Waived)
	}
	var unjudged string
	if len(r.Unjudged) > 0 {
		unjudged = " " + english.Plural(len(r.Unjudged), "part was", "parts were") + " not judged."
	}
	switch {
	case r.Breaking:
		return "Clients can break: " + tally + "." + unjudged
	case unjudged != "":
		return "Not fully compared: " + tally + "." + unjudged
	case counts[verdict.Warning] > 0:
		return "Nothing is known to break, but check the warnings: " + tally + "."
	case r.Waived > 0:
		return "Nothing breaks but what is waived: " + tally + "."
	}
	return "Nothing breaks: " + tally + "."
}

// remarks are the sentences that follow the causes: what was not judged and why, and what became of the waivers.
func (r diffReport) remarks() []string {
	var remarks []string
	for _, part := range r.Unjudged {
		remarks = append(remarks, "Not judged: "+part.Part)
	}
	for _, unread := range r.Unread {
		remarks = append(remarks, fmt.Sprintf("Not read: %s, which %s needs: %s.", unread.Location, unread.File, unread.Reason))
	}
	for _, waiver := range r.Waivers {
		name := spaced(" ", waiver.Rule, waiver.Operation, waiver.Path)
		switch waiver.Status {
		case verdict.WaiverUsed:
			accepted := english.Plural(len(waiver.Findings), "finding", "")
			remarks = append(remarks, fmt.Sprintf("Waived: %s (%s): %s", name, accepted, waiver.Reason))
		case verdict.WaiverUnused:
			remarks = append(remarks, fmt.Sprintf("Unused waiver: %s matches no finding, and can be removed.", name))
		case verdict.WaiverExpired:
			remarks = append(remarks, fmt.Sprintf("Expired waiver: %s ended on %s, and accepts nothing now.", name, waiver.Until))
		}
	}
	return append(remarks, impactRemarks(r.Impact)...)
}

// spaced joins the parts that are not empty.
func spaced(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func witnessCaption(witness *verdict.Witness) string {
	if witness.Side == "request" {
		return "A request that was valid and is now refused (" + witness.MediaType + "):"
	}
	return "A response that can now come and was not allowed (" + witness.MediaType + "):"
}

// textBlock makes a block of a member's text, in which nothing steers a terminal or ends a Markdown code block.
func textBlock(indent, text string) string {
	var block strings.Builder
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		block.WriteString(indent + printable(line) + "\n")
	}
	return block.String()
}

func (r diffReport) text(everyFinding bool) string {
	const indent = "          "
	var out strings.Builder
	item := func(level verdict.Level, operations, path, rule, message string) {
		fmt.Fprintf(&out, "%-9s %s\n", level, printable(spaced("  ", operations, path, "["+rule+"]")))
		out.WriteString(textBlock(indent, message))
	}
	for _, cause := range r.Causes {
		item(cause.Level, cause.OperationList(), cause.Path, cause.Rule, cause.Message)
		if cause.Witness != nil {
			out.WriteString(textBlock(indent, witnessCaption(cause.Witness)) + textBlock(indent+"  ", cause.Witness.Body))
		}
	}
	if everyFinding && len(r.Findings) > 0 {
		out.WriteString("\nEvery finding:\n")
		for _, f := range r.Findings {
			item(f.Level, f.Label(), f.Path, f.Rule, f.Message)
		}
	}
	for _, remark := range r.remarks() {
		out.WriteString(printable(remark) + "\n")
	}
	return out.String() + r.summary() + "\n"
}

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "<", "&lt;", "&", "&amp;",
)

// markdownText keeps a document's names from becoming markup.
func markdownText(text string) string { return markdownEscapes.Replace(printable(text)) }

func (r diffReport) markdown(everyFinding bool) string {
	const heading = "\n| Level | Operation | Field | Change | Rule |\n|---|---|---|---|---|\n"
	var out strings.Builder
	row := func(level verdict.Level, operations, path, rule, message string) {
		fmt.Fprintf(&out, "| %s | %s | %s | %s | `%s` |\n", level, markdownText(operations), markdownText(path), markdownText(message), rule)
	}
	out.WriteString("**" + r.summary() + "**\n")
	if len(r.Causes) > 0 {
		out.WriteString(heading)
	}
	for _, cause := range r.Causes {
		row(cause.Level, cause.OperationList(), cause.Path, cause.Rule, cause.Message)
	}
	for _, cause := range r.Causes {
		if cause.Witness != nil {
			fmt.Fprintf(&out, "\n**%s**. ", markdownText(spaced(": ", cause.OperationList(), cause.Path)))
			out.WriteString(markdownText(witnessCaption(cause.Witness)) + "\n\n" + textBlock("    ", cause.Witness.Body))
		}
	}
	if everyFinding && len(r.Findings) > 0 {
		out.WriteString("\nEvery finding:\n" + heading)
		for _, f := range r.Findings {
			row(f.Level, f.Label(), f.Path, f.Rule, f.Message)
		}
	}
	for _, remark := range r.remarks() {
		out.WriteString("\n" + markdownText(remark) + "\n")
	}
	return out.String()
}
