package insight

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// A Difference is one record that is not the same on two sides.
type Difference struct {
	Kind catalog.Kind `json:"kind" enum:"member,subsystem,service,server,organization"`
	ID   catalog.ID   `json:"id" doc:"Its identifier in to, or in from if it is only there"`
	Op   catalog.Op   `json:"op" enum:"created,changed,removed" doc:"created is only in to, and removed only in from"`
	// Fields names what differs in a record that both sides have.
	Fields   []string           `json:"fields,omitempty"`
	Breaking bool               `json:"breaking" doc:"Whether a client written against from can fail on to"`
	Level    catalog.Level      `json:"level" enum:"breaking,warning,info,none"`
	Causes   []verdict.Cause    `json:"causes,omitempty"`
	Findings contract.Findings  `json:"findings,omitempty"`
	Unjudged []verdict.Unjudged `json:"unjudged,omitempty"`
	From     *catalog.Record    `json:"from,omitempty"`
	To       *catalog.Record    `json:"to,omitempty"`
}

// A Comparison asks for the net difference between two moments, or between two instances.
type Comparison struct {
	// From and To are both times, dates or "now", or both instances. In place of instances they
	// may be two classes, members or subsystems. An empty To is now.
	From, To string
	// Kind, Under and Breaking select differences. Under may name either of two instances.
	Kind     catalog.Kind
	Under    catalog.ID
	Breaking bool
	// After is the ID of the last difference of the page before.
	After catalog.ID
	// Limit is the most differences to give, or 0 for all.
	Limit int
}

// A pair holds one record as each side has it. It is nil for a side that lacks the record.
type pair struct{ from, to *catalog.Record }

// Compare gives the differences in the order of their identifiers, the instance aside.
// A record that came and went, or changed and changed back, is no difference.
func (in *Insight) Compare(ctx context.Context, c Comparison) ([]Difference, error) {
	differences := []Difference{}
	take := func(pairs map[catalog.ID]pair) (full bool, err error) {
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			d, err := in.differ(ctx, pairs[name])
			if err != nil {
				return false, err
			}
			if d.Op != "" && (d.Breaking || !c.Breaking) {
				differences = append(differences, d)
				if len(differences) == c.Limit {
					return true, nil
				}
			}
		}
		return false, nil
	}
	from, fromIsTime := moment(c.From)
	to, toIsTime := moment(cmp.Or(c.To, "now"))
	var err error
	switch {
	case fromIsTime && toIsTime:
		err = in.compareMoments(ctx, c, from, to, take)
	case fromIsTime || toIsTime:
		err = badQuestionf("%q and %q: want two times or dates, such as 2031-04-05, or two instances", c.From, cmp.Or(c.To, "now"))
	default:
		err = in.compareInstances(ctx, c, take)
	}
	return differences, err
}

// moment reads "now" as a time after every entry.
func moment(text string) (time.Time, bool) {
	if text == "now" {
		text = "9999-12-31"
	}
	t, err := queries.ParseTime(text)
	return t, err == nil
}

// A taker adds the differences of some pairs to a page, and reports whether the page is full.
type taker func(map[catalog.ID]pair) (full bool, err error)

const batch = 250

// compareMoments reads only the records that have an entry between the two.
func (in *Insight) compareMoments(ctx context.Context, c Comparison, from, to time.Time, take taker) error {
	span := queries.Span{After: from, Until: to, Under: c.Under}
	if to.Before(from) {
		span.After, span.Until = to, from
	}
	touched := map[catalog.ID]bool{}
	err := in.store.Steps(ctx, span, func(step queries.Step) {
		if step.ID > c.After && (c.Kind == "" || c.Kind == step.ID.Kind()) {
			touched[step.ID] = true
		}
	})
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(touched)), batch) {
		old, err := in.store.Records(ctx, queries.Query{IDs: ids, At: from})
		if err != nil {
			return err
		}
		changed, err := in.store.Records(ctx, queries.Query{IDs: ids, At: to})
		if err != nil {
			return err
		}
		if full, err := take(pairUp(old, changed, "", "")); full || err != nil {
			return err
		}
	}
	return nil
}

// pairUp matches records by what follows each side's root in their identifiers.
func pairUp(old, changed []catalog.Record, from, to catalog.ID) map[catalog.ID]pair {
	pairs := map[catalog.ID]pair{}
	for i, r := range old {
		pairs[r.ID[len(from):]] = pair{from: &old[i]}
	}
	for i, r := range changed {
		pairs[r.ID[len(to):]] = pair{pairs[r.ID[len(to):]].from, &changed[i]}
	}
	return pairs
}

func (in *Insight) compareInstances(ctx context.Context, c Comparison, take taker) error {
	roots := []catalog.ID{catalog.ID(c.From), catalog.ID(c.To)}
	if strings.Count(c.From, "/") != strings.Count(c.To, "/") {
		return badQuestionf("%q and %q are not of a kind: compare an instance with an instance, or a member with a member", c.From, c.To)
	}
	// rest gives what follows the root in an identifier that lies under either root.
	rest := func(id catalog.ID) (catalog.ID, bool) {
		i := slices.IndexFunc(roots, id.Under)
		if i < 0 {
			return "", false
		}
		return id[len(roots[i]):], true
	}
	below, within := rest(c.Under)
	if c.Under != "" && !within {
		return badQuestionf("%s is in neither %s nor %s", c.Under, c.From, c.To)
	}
	var sides [2][]catalog.Record
	for i, root := range roots {
		var known []catalog.Record
		_, invalid := catalog.ParseID(string(root))
		var err error
		if invalid == nil {
			known, err = in.store.Records(ctx, queries.Query{Under: root, Removed: true, Limit: 1})
		}
		if err != nil {
			return err
		}
		if len(known) == 0 {
			return badQuestionf(
				"%q is no date such as 2031-04-05, and nothing in the catalogue: an instance must be collected to be compared", root)
		}
		q := queries.Query{Under: root + below, Kind: c.Kind}
		if after, ok := rest(c.After); ok {
			q.After = root + after
		}
		sides[i], err = in.store.Records(ctx, q)
		if err != nil {
			return err
		}
		// Each instance has servers of its own, so they would all differ.
		sides[i] = slices.DeleteFunc(sides[i], func(r catalog.Record) bool { return r.Kind == catalog.KindServer && c.Kind == "" })
	}
	_, err := take(pairUp(sides[0], sides[1], roots[0], roots[1]))
	return err
}

// differ compares the two sides of a pair. It leaves Op empty if they are alike.
func (in *Insight) differ(ctx context.Context, p pair) (d Difference, err error) {
	record := cmp.Or(p.to, p.from)
	d = Difference{Kind: record.Kind, ID: record.ID, From: p.from, To: p.to}
	switch {
	case p.from == nil:
		d.Op = catalog.Created
	case p.to == nil:
		d.Op = catalog.Removed
		if d.Kind == catalog.KindService {
			d.Findings = contract.Removed()
		}
	default:
		d.Fields = catalog.Differences(*p.from, *p.to)
		if d.Kind == catalog.KindService && len(d.Fields) > 0 {
			d.Findings, err = in.judge(ctx, verdict.Transition{Old: *p.from, New: *p.to})
			if len(d.Findings) == 0 {
				d.Fields = nil // other bytes, with the same meaning
			}
		}
		before, after := p.from.Annotations, p.to.Annotations
		before.Changed = after.Changed
		if p.from.ID == p.to.ID && !reflect.DeepEqual(before, after) {
			d.Fields = append(d.Fields, "annotations")
		}
		if len(d.Fields) > 0 {
			d.Op = catalog.Changed
		}
	}
	d.Breaking = d.Findings.Breaking()
	d.Causes = d.Findings.Causes()
	d.Unjudged = d.Findings.Unjudged()
	d.Level = d.Findings.Level()
	if len(d.Findings) == 0 || d.Level == catalog.LevelNone && slices.Contains(d.Fields, "annotations") {
		d.Level = catalog.LevelInfo
	}
	return d, err
}
