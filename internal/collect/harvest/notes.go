package harvest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// notes build an update, given the failures and holds that earlier runs left.
type notes struct {
	runstate.Update
	h *Harvest
}

func (h *Harvest) notes() *notes { return &notes{h: h} }

// see adds records as the answer of source.
func (n *notes) see(source catalog.Source, records ...catalog.Record) {
	n.Seen.Records = slices.Grow(n.Seen.Records, len(records))
	for _, r := range records {
		r.Source = source
		n.Seen.Records = append(n.Seen.Records, r)
	}
}

// complete says that source has no records but those seen.
func (n *notes) complete(source catalog.Source, version string) {
	n.Seen.Complete = append(n.Seen.Complete, source)
	n.Answers = append(n.Answers, runstate.Answer{Source: source, Version: version})
}

func (n *notes) failed(q runstate.Question, fault *faults.Fault) {
	failure := runstate.Failure{Question: q, Fault: *fault, LastSuccess: n.h.lastSuccess(q)}
	if open, ok := n.h.memory.Failures[q]; ok {
		failure.FirstSeen, failure.LastSuccess = open.FirstSeen, open.LastSuccess
	}
	n.Failures = append(n.Failures, failure)
	if hold, ok := n.h.memory.Holds[q.Source]; ok && q.Server == "" && hold.Reason != runstate.OddEntries {
		hold.Runs = 0 // a failure breaks the row of agreeing runs
		n.Holds = append(n.Holds, hold)
	}
}

func (n *notes) recovered(q runstate.Question) {
	if _, open := n.h.memory.Failures[q]; open {
		n.Recovered = append(n.Recovered, q)
	}
}

// listed closes a listing's failure, or records its unreadable entries as one.
func (n *notes) listed(q runstate.Question, odd int) {
	if odd == 0 {
		n.recovered(q)
		return
	}
	n.failed(q, &faults.Fault{
		Class: faults.Permanent, Blame: faults.BlameProvider, Reason: faults.InvalidReply,
		Cause:  fmt.Sprintf("%d of the list's entries could not be read; the others were", odd),
		Remedy: "look for an identifier with an empty part or a control character",
	})
}

// believe decides on a removal. With a reason to doubt it, it is held back until enough runs agree on the same
// records and detail, or an administrator has confirmed it. One that was rejected is held back with or without a reason.
func (n *notes) believe(source catalog.Source, doubt runstate.HoldReason, records []catalog.ID, detail string) bool {
	stored := n.h.memory.Holds[source]
	if stored.Rejected && stored.Token == holdToken(source, records, detail) {
		doubt = cmp.Or(doubt, stored.Reason)
	}
	if doubt != "" {
		hold := n.h.nextHold(source, doubt, records, detail)
		if !n.carryOut(hold, hold.Runs >= runstate.AgreeingRuns) {
			return false
		}
	}
	n.release(source)
	return true
}

// carryOut reports whether a hold is carried out now, given whether its wait is over. Otherwise it is stored again.
func (n *notes) carryOut(hold runstate.Hold, waitOver bool) bool {
	if hold.Confirmed || waitOver && !hold.Rejected && !n.h.confirming {
		n.CarriedOut = append(n.CarriedOut, hold.Token)
		return true
	}
	n.Holds = append(n.Holds, hold)
	return false
}

// holdToken names exactly one removal.
func holdToken(source catalog.Source, records []catalog.ID, detail string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", source, slices.Sorted(slices.Values(records)), detail))
	return hex.EncodeToString(sum[:8])
}

func (n *notes) release(source catalog.Source) {
	if _, held := n.h.memory.Holds[source]; held {
		n.Released = append(n.Released, source)
	}
}

// nextHold counts this run into the stored hold, if that is of the same removal.
func (h *Harvest) nextHold(source catalog.Source, reason runstate.HoldReason, records []catalog.ID, detail string) runstate.Hold {
	hold, token := h.memory.Holds[source], holdToken(source, records, detail)
	if hold.Token != token {
		hold = runstate.Hold{Source: source, Records: append([]catalog.ID{}, records...), Token: token, Since: h.store.Now()}
		slices.Sort(hold.Records)
	}
	hold.Reason = reason
	if h.run.Votes() && !hold.Rejected {
		hold.Runs++
	}
	return hold
}

// shrinks reports whether losing so many of before is too much to believe at once.
func shrinks(before, lost int) bool { return lost > 10 && lost*5 > before }

// doubt names the reason to hold back what a list lacks, if there is one.
func doubt(shrunk bool, odd, lost int) runstate.HoldReason {
	switch {
	case shrunk:
		return runstate.Shrunk
	case odd > 0 && lost > 0:
		return runstate.OddEntries
	}
	return ""
}
