package cutoverplan

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

// MaxClients is how many callers are counted by name. Anyone can make up a name, so further
// ones are counted under the row that routed them.
const MaxClients = 500

// maxExamples is how many explained examples, and how many unexplained, are kept for one operation of a client.
const maxExamples = 5

// Counts says how calls went. Those on the shadow route are also in one of the last four.
type Counts struct {
	Calls     int64 `json:"calls" doc:"On any route"`
	Agreed    int64 `json:"agreed"`
	Explained int64 `json:"explained" doc:"Every difference had a label"`
	Differed  int64 `json:"differed"`
	Skipped   int64 `json:"skipped" doc:"On the shadow route, but could not be compared"`
}

func (c *Counts) add(more Counts) {
	c.Calls += more.Calls
	c.Agreed += more.Agreed
	c.Explained += more.Explained
	c.Differed += more.Differed
	c.Skipped += more.Skipped
}

// An Example is one place where two answers differed. It never holds a description's text.
type Example struct {
	Time  time.Time `json:"time"`
	Path  string    `json:"path"`
	Old   string    `json:"old"`
	New   string    `json:"new"`
	Label string    `json:"label,omitempty" doc:"What explains it; absent if nothing does"`
}

// A Tally is one client's use of one operation.
type Tally struct {
	Operation string `json:"operation"`
	Counts
	LastCall time.Time `json:"last_call"`
	Examples []Example `json:"examples" doc:"The unexplained first, then the newest"`
}

// Add adds another tally to this one, and keeps the newest few of their examples.
func (t *Tally) Add(more Tally) {
	t.add(more.Counts)
	if more.LastCall.After(t.LastCall) {
		t.LastCall = more.LastCall
	}
	all := slices.Concat(more.Examples, t.Examples)
	slices.SortStableFunc(all, func(a, b Example) int { return b.Time.Compare(a.Time) })
	t.Examples = []Example{}
	for _, explained := range []bool{false, true} {
		limit := len(t.Examples) + maxExamples
		for _, e := range all {
			repeats := func(kept Example) bool { return kept.Path == e.Path && kept.Label == e.Label }
			if (e.Label != "") == explained && len(t.Examples) < limit && !slices.ContainsFunc(t.Examples, repeats) {
				t.Examples = append(t.Examples, e)
			}
		}
	}
}

// A Usage is a client's tally that is about to be stored.
type Usage struct {
	// Row is the routing row under which the tally is counted if there are too many clients.
	Client, Row Client
	Tally
}

// A Standing is one client's part of the report.
type Standing struct {
	Client Client    `json:"client"`
	Route  Route     `json:"route" enum:"old,shadow,new"`
	Moved  time.Time `json:"moved,omitzero" doc:"When it last passed from one system's answers to the other's"`
	Ready  bool      `json:"ready" doc:"Each operation that it uses has been compared, with no unexplained difference"`
	Counts
	Operations []Tally `json:"operations"`
}

// Other stands for any operation that the old interfaces do not have.
const Other = "other"

// Report groups tallies by client.
func (t Table) Report(usages []Usage) []Standing {
	slices.SortFunc(usages, func(a, b Usage) int {
		return cmp.Or(cmp.Compare(a.Client, b.Client), cmp.Compare(a.Operation, b.Operation))
	})
	report := []Standing{}
	for i, u := range usages {
		if i == 0 || usages[i-1].Client != u.Client {
			match := t.Match(u.Client.caller())
			report = append(report, Standing{Client: u.Client, Route: match.Route, Moved: match.Moved})
		}
		s := &report[len(report)-1]
		s.add(u.Counts)
		s.Operations = append(s.Operations, u.Tally)
		s.Ready = s.Differed == 0 && s.Agreed+s.Explained > 0 && !slices.ContainsFunc(s.Operations, Tally.untried)
	}
	return report
}

func (t Tally) untried() bool {
	return t.Agreed+t.Explained == 0 && t.Operation != Other
}

// caller makes up a caller that the row covers, to ask the table for its route.
func (c Client) caller() Caller {
	address, _ := netip.ParseAddr(string(c))
	network, err := netip.ParsePrefix(string(c))
	if err == nil {
		address = network.Addr()
	}
	return Caller{ID: ParseID(string(c)), Address: address}
}
