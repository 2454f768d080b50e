package harvest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A Directory is who exists and where they are hosted. It commits before what any provider says.
type Directory struct {
	Update runstate.Update
	Agenda *Agenda
	// Codes are those of the members to ask the registries about.
	Codes []string
	// Listed are the instances whose client list came, and Instances those with the ones whose list failed.
	Listed, Instances []catalog.ID
}

// Directory reads the client lists and the global configuration. It fails if no client list
// came; the update then holds the failures.
func (h *Harvest) Directory(ctx context.Context) (Directory, error) {
	lists, conf := h.askDirectory(ctx)
	if ctx.Err() != nil {
		return Directory{}, ctx.Err()
	}
	n := h.notes()
	clients := map[catalog.ID]Reply{} // by instance
	var d Directory
	for i, list := range lists {
		if list.Fault != nil {
			n.failed(question(catalog.ListClients, h.Instances[i]), list.Fault)
			d.Instances = append(d.Instances, h.Instances[i])
			continue
		}
		n.listed(question(catalog.ListClients, h.Instances[i]), list.Odd)
		byInstance(clients, h.Instances[i], list)
	}
	if len(clients) == 0 {
		return Directory{Update: n.Update}, fmt.Errorf("no client list: %w", lists[0].Fault)
	}
	d.Listed = slices.Sorted(maps.Keys(clients))
	d.Instances = slices.Concat(d.Listed, d.Instances)
	var (
		visits   []*Visit
		believed []catalog.ID // the instances whose client list is not held back
		servers  bool
	)
	for _, instance := range d.Listed {
		stored, err := h.store.Records(ctx, queries.Query{Subjects: []catalog.ID{instance}})
		if err != nil {
			return Directory{}, err
		}
		if n.clients(instance, clients[instance], stored) {
			believed = append(believed, instance)
		}
		hosts, current := n.servers(instance, conf, stored)
		servers = servers || len(hosts) > 0
		for _, r := range clients[instance].Records {
			switch {
			case !h.asks(r.ID):
			case r.ID.Kind() == catalog.KindMember:
				d.Codes = append(d.Codes, r.ID.Member().Code)
			default:
				visits = append(visits, newVisit(r.ID, hosts[r.ID], current))
				if len(hosts[r.ID]) > 0 { // whether or not it gets asked
					n.release(catalog.Source{Call: runstate.Hosting, Subject: r.ID})
				}
			}
		}
	}
	if h.run.Scope != "" && len(visits)+len(d.Codes) == 0 {
		return Directory{Update: n.Update}, fmt.Errorf("%s is not in the client list, or is excluded", h.run.Scope)
	}
	q := question(catalog.GlobalConf, h.Own)
	if conf.Fault == nil || conf.Fault.Reason == faults.NotOffered && !servers {
		n.listed(q, conf.Odd)
	} else {
		n.failed(q, conf.Fault)
	}
	slices.Sort(d.Codes)
	d.Codes = slices.Compact(d.Codes)
	d.Agenda = h.newAgenda(visits)
	n.Breakers = append(n.Breakers, d.Agenda.allProbed...)
	if h.run.Full() {
		n.forget(d, visits, believed)
	}
	d.Update = n.Update
	return d, nil
}

func (h *Harvest) askDirectory(ctx context.Context) (lists []Reply, conf Reply) {
	var wg sync.WaitGroup
	lists = make([]Reply, len(h.Instances))
	for i, instance := range h.Instances {
		wg.Go(func() {
			lists[i] = h.ask(ctx, Job{Question: question(catalog.ListClients, instance), Pool: runstate.ListClients})
		})
	}
	conf = h.ask(ctx, Job{Question: question(catalog.GlobalConf, h.Own), Pool: runstate.ListClients})
	wg.Wait()
	return lists, conf
}

// byInstance files a list under the instance of its entries, since our server's instance need not
// be our client's. An empty list is filed under the instance that was asked for.
func byInstance(clients map[catalog.ID]Reply, asked catalog.ID, list Reply) {
	if len(list.Records) == 0 {
		clients[asked] = list
	}
	for _, r := range list.Records {
		instance := runstate.InstanceOf(r.ID)
		clients[instance] = Reply{Records: append(clients[instance].Records, r), Odd: list.Odd}
	}
}

// asks reports whether this run asks about a member or a subsystem.
func (h *Harvest) asks(id catalog.ID) bool {
	return (h.run.Scope == "" || id.Under(h.run.Scope)) && !slices.ContainsFunc(h.Exclude, id.Under)
}

// clients takes in an instance's client list, and reports whether its removals are believed.
// Its additions always are.
func (n *notes) clients(instance catalog.ID, list Reply, stored []catalog.Record) bool {
	source := catalog.Source{Call: catalog.ListClients, Subject: instance}
	n.see(source, list.Records...)
	seen := idsOf(list.Records, "")
	members, subsystems := idsOf(stored, catalog.KindMember), idsOf(stored, catalog.KindSubsystem)
	lostMembers, lostSubsystems := missing(members, seen), missing(subsystems, seen)
	lost := append(lostMembers, lostSubsystems...)
	_, answeredBefore := n.h.memory.Answers[source]
	shrunk := len(seen) == 0 && (len(lost) > 0 || !answeredBefore) ||
		shrinks(len(members), len(lostMembers)) || shrinks(len(subsystems), len(lostSubsystems))
	believed := n.believe(source, doubt(shrunk, list.Odd, len(lost)), lost, "")
	if believed {
		n.complete(source, "")
	}
	return believed
}

// servers takes in an instance's part of the global configuration, and gives the servers of
// each subsystem. If current is false, a subsystem without servers may have one that we do not know.
func (n *notes) servers(instance catalog.ID, conf Reply, stored []catalog.Record) (hosts map[catalog.ID][]catalog.ID, current bool) {
	source := catalog.Source{Call: catalog.GlobalConf, Subject: instance}
	known := slices.DeleteFunc(slices.Clone(stored), func(r catalog.Record) bool { return r.Kind != catalog.KindServer })
	if !slices.Contains(conf.Instances, instance.Member().Instance) {
		return hostsOf(known), false
	}
	seen := slices.DeleteFunc(slices.Clone(conf.Records), func(r catalog.Record) bool { return runstate.InstanceOf(r.ID) != instance })
	hostedBefore, hosts := hostsOf(known), hostsOf(seen)
	lostServers, lostHosted := missing(idsOf(known, ""), idsOf(seen, "")), missing(hostedBefore, hosts)
	lost := append(lostServers, lostHosted...)
	shrunk := len(seen) == 0 && len(lost) > 0 || shrinks(len(known), len(lostServers)) || shrinks(len(hostedBefore), len(lostHosted))
	if n.believe(source, doubt(shrunk, conf.Odd, len(lost)), lost, "") {
		n.see(source, seen...)
		n.complete(source, "")
		return hosts, len(seen) > 0
	}
	// While the removal is held, known servers only gain clients. No server is added, since it may be a known one renamed.
	for i := range known {
		if j := slices.IndexFunc(seen, func(r catalog.Record) bool { return r.ID == known[i].ID }); j >= 0 {
			known[i].Clients = slices.Concat(known[i].Clients, seen[j].Clients)
			known[i] = known[i].Tidy()
		}
	}
	n.see(source, known...)
	maps.Copy(hosts, hostsOf(known))
	return hosts, true
}

// hostsOf gives the servers of each subsystem, sorted.
func hostsOf(servers []catalog.Record) map[catalog.ID][]catalog.ID {
	hosts := map[catalog.ID][]catalog.ID{}
	for _, server := range slices.SortedFunc(slices.Values(servers), byID) {
		for _, client := range server.Clients {
			if client.Kind() == catalog.KindSubsystem && !slices.Contains(hosts[client], server.ID) {
				hosts[client] = append(hosts[client], server.ID)
			}
		}
	}
	return hosts
}

func byID(a, b catalog.Record) int { return cmp.Compare(a.ID, b.ID) }

// idsOf is the set of the records of a kind, or with "" of all.
func idsOf(records []catalog.Record, kind catalog.Kind) map[catalog.ID]bool {
	ids := map[catalog.ID]bool{}
	for _, r := range records {
		if kind == "" || r.Kind == kind {
			ids[r.ID] = true
		}
	}
	return ids
}

// missing lists the keys of before that now lacks.
func missing[A, B any](before map[catalog.ID]A, now map[catalog.ID]B) []catalog.ID {
	var ids []catalog.ID
	for id := range before {
		if _, ok := now[id]; !ok {
			ids = append(ids, id)
		}
	}
	return slices.Clip(ids)
}
