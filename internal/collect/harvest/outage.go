package harvest

import (
	"cmp"
	"fmt"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

const (
	// outageLanes is how many silent servers, with no other answering, make our own server the likelier cause.
	outageLanes = 2
	// hopelessLanes is how many that were not known to be failing end the run at once.
	hopelessLanes = 32
)

// A tally says whether any provider has answered, in the whole run or in one instance.
type tally struct {
	listed bool
	fault  *faults.Fault // the latest
}

func (t tally) with(o Outcome) tally { return tally{t.listed || o.listed, cmp.Or(o.fault, t.fault)} }

// down reports whether providers were asked and none gave a listing.
func (t tally) down() bool { return !t.listed && t.fault != nil }

// A doubtfulStart keeps back what a full run learns of silent servers until a provider has answered.
// If none ever does, the fault is on our side, and no provider is marked.
type doubtfulStart struct {
	over   bool
	update runstate.Update
	// lanes holds the silent ones, with whether each was healthy before this run.
	lanes map[string]bool
	fault *faults.Fault
}

// pass gives what may be committed now that a visit has ended.
func (d *doubtfulStart) pass(v *Visit, o Outcome, wasHealthy bool) runstate.Update {
	switch {
	case d.over:
		return o.Update
	case o.listed || o.fault != nil && o.fault.FromProvider():
		return d.end(o.Update)
	case !o.unreachable.MayBeOurs():
		return o.Update
	}
	d.update.Add(o.Update)
	d.lanes[v.lane] = d.lanes[v.lane] || wasHealthy
	d.fault = o.unreachable
	return runstate.Update{}
}

// inTurn gives u to commit now, or keeps it back so that it cannot overtake the failures that came before it.
func (d *doubtfulStart) inTurn(u runstate.Update) runstate.Update {
	if len(d.lanes) == 0 {
		return u
	}
	d.update.Add(u)
	return runstate.Update{}
}

// end gives what was kept back, followed by more.
func (d *doubtfulStart) end(more runstate.Update) runstate.Update {
	all := d.update
	all.Add(more)
	*d = doubtfulStart{over: true}
	return all
}

func (d *doubtfulStart) ours() bool { return len(d.lanes) >= outageLanes }

func (d *doubtfulStart) hopeless() bool {
	healthy := 0
	for _, wasHealthy := range d.lanes {
		if wasHealthy {
			healthy++
		}
	}
	return healthy >= hopelessLanes
}

// ownFault gives the fault of our own server, if that is why no provider answered.
func (a *Agenda) ownFault() *faults.Fault {
	switch {
	case a.start.ours():
		return faults.NothingRelayed(a.start.fault)
	case a.all.down() && a.all.fault.Busy():
		return a.all.fault
	}
	return nil
}

// Outage gives an error if providers were asked and none answered.
func (a *Agenda) Outage() error {
	if fault := a.ownFault(); fault != nil {
		return fault
	}
	if a.all.down() {
		return fmt.Errorf("no provider answered; one of them: %w", a.all.fault)
	}
	return nil
}

// Refreshed gives those of the instances in which a provider answered, or none had to be asked.
func (a *Agenda) Refreshed(instances []catalog.ID) (refreshed []catalog.ID) {
	for _, instance := range instances {
		if !a.byInstance[instance].down() {
			refreshed = append(refreshed, instance)
		}
	}
	return refreshed
}
