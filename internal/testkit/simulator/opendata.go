package simulator

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/xrcat/xrcat/catalog"
)

// OpenDataCall stands for a request for a day of open data, in a Rule and in Stats.
const OpenDataCall catalog.Call = "opendata"

// OpenData serves the traffic as X-Road Metrics publishes it, under /api/.
func (s *Server) OpenData() http.Handler {
	traffic := func() (t Traffic) {
		s.locked(func() { t = s.traffic })
		return t
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/column_data", func(w http.ResponseWriter, _ *http.Request) {
		var columns []map[string]string
		for _, name := range traffic().columns() {
			columns = append(columns, map[string]string{"name": name})
		}
		metricsReply(http.StatusOK, "columns", columns).send(w)
	})
	mux.HandleFunc("GET /api/date_range", func(w http.ResponseWriter, _ *http.Request) { traffic().dateRange().send(w) })
	mux.HandleFunc("GET /api/daily_logs", func(w http.ResponseWriter, r *http.Request) {
		var fault Fault
		s.locked(func() {
			s.stats.Calls[OpenDataCall]++
			fault = s.takeFault(&request{call: OpenDataCall})
		})
		traffic().dailyLogs(r.FormValue("date"), r.FormValue("columns")).deliver(r.Context(), w, fault)
	})
	return mux
}

func (t Traffic) columns() []string {
	return slices.DeleteFunc(slices.Clone(publicFields), func(name string) bool { return slices.Contains(t.Hidden, name) })
}

// metricsReply is labelled as HTML, as the real ones are.
func metricsReply[T any](status int, name string, value T) reply {
	body, _ := json.Marshal(map[string]T{name: value}) // plain data
	return reply{status, http.Header{"Content-Type": {"text/html"}}, body}
}

func metricsError(status int, format string, values ...any) reply {
	return metricsReply(status, "error", html.EscapeString(fmt.Sprintf(format, values...)))
}

// dateRange takes the delay off both ends, as the real one does.
func (t Traffic) dateRange() reply {
	if len(t.Flows) == 0 {
		return metricsError(http.StatusInternalServerError, "There is no data.")
	}
	byDay := func(a, b Flow) int { return a.Day.Compare(b.Day) }
	date := func(f Flow) string { return f.Day.UTC().AddDate(0, 0, -t.DelayDays).Format(time.DateOnly) }
	first, last := slices.MinFunc(t.Flows, byDay), slices.MaxFunc(t.Flows, byDay)
	return metricsReply(http.StatusOK, "date", map[string]string{"min": date(first), "max": date(last)})
}

func (t Traffic) dailyLogs(date, columnList string) reply {
	var columns []string
	midnight, err := time.Parse(time.DateOnly, date)
	if err != nil || json.Unmarshal([]byte(columnList), &columns) != nil {
		return metricsError(http.StatusBadRequest, "The date or the columns cannot be read.")
	}
	latest := t.now().UTC().AddDate(0, 0, -t.DelayDays)
	if midnight.After(latest) {
		return metricsError(http.StatusBadRequest, "The latest available date is %s.", latest.Format(time.DateOnly))
	}
	for _, name := range columns {
		if !slices.Contains(t.columns(), name) {
			return metricsError(http.StatusBadRequest, "Column %q does not exist.", name)
		}
	}
	var body text
	packed, _ := gzip.NewWriterLevel(&body, gzip.BestSpeed) // the level is valid, and writing to memory cannot fail
	for _, flow := range t.Flows {
		if flow.Day.UTC().Truncate(day).Equal(midnight) {
			flow.writeLines(packed, columns)
		}
	}
	_ = packed.Close()
	return success("application/gzip", body.Bytes())
}

// writeLines writes a line for each side of each call. A column that a record lacks is null.
func (f Flow) writeLines(w io.Writer, columns []string) {
	for _, side := range f.sides() {
		for failed, calls := range map[bool]int{true: f.Failed, false: f.Calls - f.Failed} {
			record, chosen := f.record(side, failed), callRecord{}
			for _, name := range columns {
				chosen[name] = record[name]
			}
			line, _ := json.Marshal(chosen) // plain data
			line = append(line, '\n')
			for range calls {
				_, _ = w.Write(line)
			}
		}
	}
}
