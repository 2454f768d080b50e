package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
)

const (
	// Every call is signed and logged on two production servers. So the search for providers with each kind of
	// description stops after this many subsystems, or this many servers that do not answer.
	mostSubsystems, mostSilent = 10, 4
	// patience is the deadline of a call to a provider. It is short because a person is waiting, and another provider
	// will do.
	patience = 15 * time.Second
)

// fetchOf pairs each listing with the call that fetches its services' descriptions.
var fetchOf = []struct {
	list, fetch catalog.Call
	kind        catalog.ServiceType
}{{catalog.ListSOAP, catalog.GetWSDL, catalog.SOAP}, {catalog.ListREST, catalog.GetOpenAPI, catalog.OpenAPI}}

// A round asks providers until each kind of call has been answered once.
type round struct {
	Patient
	// answered names who answered a call, and refused holds its last fault.
	answered map[catalog.Call]catalog.ID
	refused  map[catalog.Call]*faults.Fault
	// ours is a fault that every call would meet.
	ours          *faults.Fault
	asked, silent int
}

func (p Patient) askProviders(ctx context.Context, clients, servers []catalog.Record, report func(Check)) {
	r := &round{Patient: p, answered: map[catalog.Call]catalog.ID{}, refused: map[catalog.Call]*faults.Fault{}}
	for _, subsystem := range p.candidates(clients, servers) {
		r.visit(ctx, subsystem)
		allAnswered := len(r.answered) == 2*len(fetchOf)
		if allAnswered || r.ours != nil || ctx.Err() != nil || r.asked == mostSubsystems || r.silent == mostSilent {
			break
		}
	}
	listed := slices.ContainsFunc(clients, func(c catalog.Record) bool { return c.ID == p.Client })
	report(r.registration(listed))
	for _, pair := range fetchOf {
		report(r.verdict(pair.list))
		report(r.verdict(pair.fetch))
	}
}

// candidates orders the subsystems to ask: first those known to have descriptions, then one from each server in turn.
func (p Patient) candidates(clients, servers []catalog.Record) []catalog.ID {
	hosts := map[catalog.ID]catalog.ID{}
	for _, server := range servers {
		for _, client := range server.Clients {
			hosts[client] = server.ID
		}
	}
	var ids []catalog.ID
	turn, taken := map[catalog.ID]int{}, map[catalog.ID]int{}
	for _, c := range clients {
		host := hosts[c.ID]
		if c.ID.Kind() == catalog.KindSubsystem && (host != "" || len(servers) == 0) && !slices.ContainsFunc(p.Exclude, c.ID.Under) {
			host = cmp.Or(host, c.ID.Parent())
			ids = append(ids, c.ID)
			turn[c.ID] = taken[host]
			taken[host]++
		}
	}
	for _, service := range p.Described {
		turn[service.ID.Parent()] = -1
	}
	slices.SortStableFunc(ids, func(a, b catalog.ID) int { return turn[a] - turn[b] })
	return ids
}

func (r *round) visit(ctx context.Context, subsystem catalog.ID) {
	r.asked++
	for _, pair := range fetchOf {
		if r.answered[pair.fetch] != "" || r.ours != nil {
			continue
		}
		list := r.try(ctx, pair.list, subsystem)
		if list.Fault.Silences() {
			r.silent++
			return
		}
		i := slices.IndexFunc(list.Records, func(s catalog.Record) bool { return s.Type == pair.kind || s.Type == catalog.Unknown })
		if i >= 0 {
			r.try(ctx, pair.fetch, list.Records[i].ID)
		}
	}
}

func (r *round) try(ctx context.Context, call catalog.Call, subject catalog.ID) harvest.Reply {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply := r.ask(ctx, call, subject)
	f := reply.Fault
	switch {
	case f == nil:
		r.answered[call] = cmp.Or(r.answered[call], subject)
	case f.Reason == faults.Setup:
		r.ours = f
	case f.Reason != faults.PlainREST:
		r.refused[call] = f
	}
	return reply
}

// registration judges from the calls whether our client is registered, since only our own server knows whom it accepts.
func (r *round) registration(listed bool) Check {
	const name = "registration"
	fault := cmp.Or(r.refused[catalog.ListSOAP], r.refused[catalog.ListREST])
	switch {
	case r.ours != nil:
		return faulty(name, Failed, r.ours)
	case len(r.answered) > 0:
		return Check{Name: name, Status: OK, Detail: fmt.Sprintf("calls as %s are accepted", r.Client)}
	case r.silent == mostSilent:
		check := faulty(name, Failed, fault)
		check.Detail = fmt.Sprintf("none of %d providers answered; the last: %s", r.asked, check.Detail)
		check.Remedy = "Check that our Security Server may open connections to others (ports 5500 and 5577), and that its certificates are valid."
		return check
	case !listed && slices.Contains(r.Instances, r.Own):
		const remedy = "Check the spelling of --client, and register it on the Security Server."
		return Check{name, Failed, fmt.Sprintf("%s is not in the client list", r.Client), remedy}
	}
	return Check{name, Warning, "no provider answered, so it could not be tried", "Run xrcat doctor again once a provider is up."}
}

func (r *round) verdict(call catalog.Call) Check {
	name, fault := string(call), r.refused[call]
	switch {
	case r.answered[call] != "":
		return Check{Name: name, Status: OK, Detail: fmt.Sprintf("%s answered", r.answered[call])}
	case fault != nil && fault.Blame == faults.BlameUs:
		return faulty(name, Failed, fault)
	case fault != nil:
		return faulty(name, Warning, fault)
	case r.ours != nil:
		return Check{Name: name, Status: Skipped, Detail: "it would fail alike"}
	}
	return Check{Name: name, Status: Skipped, Detail: fmt.Sprintf("nothing to ask it of among %d subsystems", r.asked)}
}
