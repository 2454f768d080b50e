package portal

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/service/report"
)

// reportCSV has a row for each figure, so that one set of columns serves every section.
type reportCSV struct {
	reportView
	out *csv.Writer
}

func writeReportCSV(w io.Writer, view reportView) error {
	// Without the byte order mark, a spreadsheet would misread the letters of the members' names.
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	file := reportCSV{view, csv.NewWriter(w)}
	file.out.UseCRLF = true
	_ = file.out.Write([]string{"month", "section", "id", "member", "measure", "value"}) // Error tells of a failure, below
	file.row("period", "", "from", view.From.Format(time.RFC3339))
	file.row("period", "", "until", view.Until.Format(time.RFC3339))
	file.growth()
	file.breaks()
	file.uncollected()
	file.use()
	file.out.Flush()
	return file.out.Error()
}

func (f reportCSV) row(section string, id catalog.ID, measure, value string) {
	_ = f.out.Write([]string{f.From.Format(monthLayout), section, asText(string(id)), asText(f.names[id]), measure, value})
}

// asText keeps a spreadsheet from running a member's text as a formula.
func asText(cell string) string {
	if strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}

func (f reportCSV) growth() {
	f.row("growth", "", "coverage", string(f.logged()))
	if f.logged() == report.Unknown {
		return
	}
	for _, g := range f.Growth {
		f.row("growth", "", string(g.Kind)+"s_at_start", strconv.Itoa(g.Start))
		f.row("growth", "", string(g.Kind)+"s_at_end", strconv.Itoa(g.End))
		f.row("growth", "", string(g.Kind)+"s_change", strconv.Itoa(g.End-g.Start))
	}
}

func (f reportCSV) breaks() {
	f.row("breaks", "", "coverage", string(f.logged()))
	for _, b := range f.Breaks {
		f.row("breaks", b.Provider, "breaking_changes", strconv.Itoa(b.Changes))
		f.row("breaks", b.Provider, "services", strconv.Itoa(b.Services))
		f.row("breaks", b.Provider, "removals", strconv.Itoa(b.Removals))
	}
}

func (f reportCSV) uncollected() {
	f.row("not_collected", "", "coverage", string(f.Uncollected.Known))
	for _, u := range f.Uncollected.Subjects {
		f.row("not_collected", u.Subject, "services", strconv.Itoa(u.Services))
		f.row("not_collected", u.Subject, "failing_since", u.FirstSeen.Format(time.RFC3339))
		f.row("not_collected", u.Subject, "last_failed", u.LastSeen.Format(time.RFC3339))
		f.row("not_collected", u.Subject, "cause", asText(u.Cause))
	}
}

func (f reportCSV) use() {
	f.row("use", "", "coverage", string(f.Use.Known))
	if f.Use.Known == report.Complete || f.Use.Known == report.Partial {
		f.row("use", "", "days_known", strconv.Itoa(f.Use.Coverage.KnownDays))
	}
	for _, u := range f.Use.Providers {
		f.row("use", u.Provider, "calls", strconv.FormatInt(u.Calls, 10))
		f.row("use", u.Provider, "consumers", strconv.Itoa(u.Consumers))
		f.row("use", u.Provider, "services_called", strconv.Itoa(u.Services))
	}
}
