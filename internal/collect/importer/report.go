package importer

import (
	"fmt"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// A Report says what an import wrote, or with DryRun would have written.
type Report struct {
	DryRun bool `json:"dry_run"`
	// Profile is default or fi.
	Profile       string `json:"profile"`
	Members       Count  `json:"members"`
	Subsystems    Count  `json:"subsystems"`
	Services      Count  `json:"services"`
	Organizations Count  `json:"organizations"`
	// Descriptions counts distinct texts, and Changes the entries of the log.
	Descriptions int    `json:"descriptions"`
	ExternalIDs  int    `json:"external_ids"`
	Errors       int    `json:"errors"`
	Changes      int    `json:"changes"`
	Notes        []Note `json:"notes"`
}

// A Count is of the records of one kind.
type Count struct {
	Active  int `json:"active"`
	Removed int `json:"removed"`
}

// A Note is one thing that was merged or is doubtful.
type Note struct {
	Case   Case       `json:"case"`
	ID     catalog.ID `json:"id,omitempty"`
	Detail string     `json:"detail,omitempty"`
}

// A Case is a kind of note.
type Case string

const (
	allRemoved         Case = "all_removed"
	skipped            Case = "skipped"
	wrongZone          Case = "wrong_zone"
	mergedRecords      Case = "merged_records"
	mergedDescriptions Case = "merged_descriptions"
	mergedEndpoints    Case = "merged_endpoints"
	severalKinds       Case = "several_kinds"
	unknownType        Case = "unknown_type"
	emptyText          Case = "empty_description"
	invalidText        Case = "invalid_description"
	damagedText        Case = "damaged_description"
	underRemoved       Case = "under_removed"
	doubtfulRemoval    Case = "doubtful_removal"
	doubtfulEndpoints  Case = "doubtful_endpoints"
	oddStamps          Case = "odd_stamps"
	decimalVersion     Case = "decimal_version"
	sharedCode         Case = "shared_code"
	staleRows          Case = "stale_rows"
	doubtfulAddresses  Case = "doubtful_addresses"
	liquidationDates   Case = "liquidation_dates"
	careOfDropped      Case = "care_of"
)

// An Explanation says what the notes of a case mean.
type Explanation struct {
	Case    Case
	Meaning string
}

// cases explain the notes, the gravest first.
var cases = []Explanation{
	{allRemoved, "WARNING: every member is removed, as happens when the old collector cannot read the client list. Let it finish a good run, and import again into an empty database."},
	{skipped, "WARNING: rows without a valid identifier or parent were left out, with all below them."},
	{wrongZone, "WARNING: most register dates are not at midnight in this zone. Check that --timezone is the old host's."},
	{mergedRecords, "Rows of one identifier were merged. An active row was preferred, then the last fetched."},
	{mergedDescriptions, "A service had several descriptions of one kind. The others' external ids still answer."},
	{mergedEndpoints, "Repeated endpoints were merged."},
	{severalKinds, "A service had several kinds of description. The last fetched gives its type."},
	{unknownType, "No description ever arrived. The type is UNKNOWN until the first harvest."},
	{emptyText, "The description is empty. Its external id is kept for the text that a harvest brings."},
	{invalidText, "The text is no valid description. It is kept as it is, until a harvest brings one."},
	{damagedText, "The text has lost letters to a wrong encoding. The first harvest may repair it, as a change."},
	{underRemoved, "Active under a removed parent. The first harvest removes it, unless it is listed again."},
	{doubtfulRemoval, "Removed just as a call failed, and so perhaps falsely. The first harvest restores what is listed."},
	{doubtfulEndpoints, "All endpoints are removed, as they are for a moment in each run. Was the old collector stopped?"},
	{oddStamps, "Stamps are out of order or in the future. The record keeps them, and only its log entries were moved."},
	{decimalVersion, "The old adapter may have shortened this version, as 1.10 to 1.1. Look for a second resource in CKAN after the move."},
	{sharedCode, "Several organisations share a business code, or one has none. Each is a record of its own."},
	{staleRows, "Some rows were no longer fetched with their organisation, and are probably withdrawn. They stay until a harvest."},
	{doubtfulAddresses, "The old collector could mix up an organisation's addresses. They stay until a harvest."},
	{liquidationDates, "Dates of liquidations are times of collection. They stay until a harvest."},
	{careOfDropped, "Care-of names were left out. --registry-care-of keeps them."},
}

// shown is how many notes of one case the text lists.
const shown = 10

// String is the report for a person.
func (r Report) String() string {
	var out strings.Builder
	if r.DryRun {
		fmt.Fprintf(&out, "Dry run: nothing was written. An import of this database (profile %s) would give:\n", r.Profile)
	} else {
		fmt.Fprintf(&out, "Imported X-Road Catalog's database (profile %s):\n", r.Profile)
	}
	records := func(name string, c Count) {
		fmt.Fprintf(&out, "%9d %s, and %d removed\n", c.Active, name, c.Removed)
	}
	records("members", r.Members)
	records("subsystems", r.Subsystems)
	records("services", r.Services)
	records("organisations", r.Organizations)
	fmt.Fprintf(&out, "%9d descriptions, under %d external ids\n%9d error rows\n%9d log entries\n", r.Descriptions, r.ExternalIDs, r.Errors, r.Changes)
	return out.String() + Explain(r.Notes, cases)
}

// Explain lists the first notes of each case under its meaning.
func Explain(notes []Note, cases []Explanation) string {
	var out strings.Builder
	byCase := map[Case][]Note{}
	for _, note := range notes {
		byCase[note.Case] = append(byCase[note.Case], note)
	}
	for _, c := range cases {
		notes := byCase[c.Case]
		if len(notes) > 0 {
			fmt.Fprintf(&out, "\n%s (%d)\n", c.Meaning, len(notes))
		}
		for _, note := range notes[:min(len(notes), shown)] {
			fmt.Fprintf(&out, "  %s\n", strings.TrimSpace(string(note.ID)+"  "+note.Detail))
		}
		if len(notes) > shown {
			fmt.Fprintf(&out, "  and %d more, which --json lists\n", len(notes)-shown)
		}
	}
	return out.String()
}

func (r *Report) note(c Case, id catalog.ID, format string, args ...any) {
	r.Notes = append(r.Notes, Note{c, id, fmt.Sprintf(format, args...)})
}

func (r *Report) count(record catalog.Record) {
	count := &r.Organizations
	switch record.Kind {
	case catalog.KindMember:
		count = &r.Members
	case catalog.KindSubsystem:
		count = &r.Subsystems
	case catalog.KindService:
		count = &r.Services
	}
	if record.Active() {
		count.Active++
	} else {
		count.Removed++
	}
}
