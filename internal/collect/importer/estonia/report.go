package estonia

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/importer"
)

// A Report says what an import wrote, or with DryRun would have written.
type Report struct {
	DryRun    bool         `json:"dry_run"`
	Instances []catalog.ID `json:"instances"`
	// Snapshots counts those that could be read, and Unchanged those of them that added nothing to the log.
	Snapshots  int            `json:"snapshots"`
	Unchanged  int            `json:"unchanged"`
	First      time.Time      `json:"first"`
	Last       time.Time      `json:"last"`
	Members    importer.Count `json:"members"`
	Subsystems importer.Count `json:"subsystems"`
	Services   importer.Count `json:"services"`
	// Descriptions counts distinct texts, and Links the paths that they are served under.
	Descriptions int `json:"descriptions"`
	Links        int `json:"links"`
	// Changes counts the entries of the log, and Breaking those of them that break clients.
	Changes  int             `json:"changes"`
	Breaking int             `json:"breaking"`
	Notes    []importer.Note `json:"notes"`

	// noted holds the case and the key of each note that is made only once.
	noted map[[2]string]bool
}

func newReport() *Report { return &Report{Notes: []importer.Note{}, noted: map[[2]string]bool{}} }

const (
	unreadableSnapshot importer.Case = "unreadable_snapshot"
	skipped            importer.Case = "skipped"
	wrongZone          importer.Case = "wrong_zone"
	missingSnapshot    importer.Case = "missing_snapshot"
	missingFile        importer.Case = "missing_file"
	reusedFile         importer.Case = "reused_file"
	invalidDescription importer.Case = "invalid_description"
	absentSubsystem    importer.Case = "absent_subsystem"
	undescribed        importer.Case = "undescribed"
	repeatedHour       importer.Case = "repeated_hour"
)

// cases explain the notes, the gravest first.
var cases = []importer.Explanation{
	{Case: unreadableSnapshot, Meaning: "WARNING: snapshots that cannot be read were passed over. Their changes have the time of the next one."},
	{Case: skipped, Meaning: "WARNING: entries without a valid identifier or form were left out."},
	{Case: wrongZone, Meaning: "WARNING: some times do not fit this zone. Check that --timezone is the collector's host's."},
	{Case: missingSnapshot, Meaning: "history.json lists snapshots that are missing. They were passed over."},
	{Case: missingFile, Meaning: "Descriptions are missing, and were passed over. Each service kept its last good one."},
	{Case: reusedFile, Meaning: "The collector deleted these files and gave their names to later ones. Earlier snapshots count them as missing."},
	{Case: invalidDescription, Meaning: "These files are no valid descriptions. Their links work, but each service kept its last good one."},
	{Case: absentSubsystem, Meaning: "The last snapshot lacks these subsystems. They stay until a harvest finds them gone, or on no server for --grace."},
	{Case: undescribed, Meaning: "These services have no description. The first harvest that gets one logs it as an addition."},
	{Case: repeatedHour, Meaning: "These snapshots are from an hour that autumn repeats. They were put in the order that gives the fewest changes."},
}

// String is the report for a person.
func (r Report) String() string {
	var out strings.Builder
	instances := strings.Trim(fmt.Sprint(r.Instances), "[]")
	if r.DryRun {
		fmt.Fprintf(&out, "Dry run: nothing was written. An import of the snapshots of %s would give:\n", instances)
	} else {
		fmt.Fprintf(&out, "Imported the snapshots of %s:\n", instances)
	}
	fmt.Fprintf(&out, "%9d snapshots from %s to %s, %d of them without a change\n",
		r.Snapshots, r.First.Format(time.RFC3339), r.Last.Format(time.RFC3339), r.Unchanged)
	fmt.Fprintf(&out, "%9d members\n%9d subsystems\n", r.Members.Active, r.Subsystems.Active)
	fmt.Fprintf(&out, "%9d services, and %d removed\n", r.Services.Active, r.Services.Removed)
	fmt.Fprintf(&out, "%9d descriptions, under %d links\n", r.Descriptions, r.Links)
	fmt.Fprintf(&out, "%9d log entries, %d of them breaking\n", r.Changes, r.Breaking)
	return out.String() + importer.Explain(r.Notes, cases)
}

func (r *Report) note(c importer.Case, id catalog.ID, format string, args ...any) {
	r.Notes = append(r.Notes, importer.Note{Case: c, ID: id, Detail: fmt.Sprintf(format, args...)})
}

// noteOnce makes one note for each key, since a thousand snapshots can have the same fault.
func (r *Report) noteOnce(c importer.Case, key string, id catalog.ID, format string, args ...any) {
	if !r.noted[[2]string{string(c), key}] {
		r.noted[[2]string{string(c), key}] = true
		r.note(c, id, format, args...)
	}
}

// printable escapes the control characters in a text from the folder, which a terminal would obey.
func printable(text string) string { return strings.Trim(strconv.Quote(text), `"`) }

func (r *Report) countSnapshot(at time.Time) {
	r.Snapshots++
	r.First, r.Last = cmp.Or(r.First, at), at
}

func (r *Report) countChange(change catalog.Change) {
	r.Changes++
	if change.Breaking {
		r.Breaking++
	}
}

func (r *Report) countService(service catalog.Record) {
	if !service.Active() {
		r.Services.Removed++
		return
	}
	r.Services.Active++
	if service.Description == "" && service.Type != catalog.REST {
		r.note(undescribed, service.ID, "")
	}
}
