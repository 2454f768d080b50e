package estonia

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/grading"
	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/snapshots"
)

// A replay turns snapshots into log entries, with the comparison and the verdicts of a harvest.
//
// It never removes a member or a subsystem. The collector also left out those that were excluded or on no server,
// so only the client list of the first harvest can tell which are gone.
type replay struct {
	importer.Options
	sink      snapshots.Sink
	shelf     *shelf
	report    *Report
	members   map[catalog.ID]bool
	providers map[catalog.SubsystemID]*provider
	archive   snapshots.Archive
}

// A provider is what the snapshots so far have said of one subsystem.
type provider struct {
	id, instance catalog.ID
	// services holds the removed ones too.
	services map[catalog.ID]catalog.Record
	// versions gives, by fingerprint, the first description of each meaning.
	versions map[string]catalog.Digest
	// linked holds the services that have had a link, even if its file is lost.
	linked map[catalog.ID]bool
	// last is the element that was last taken in. A snapshot that has the same one adds nothing.
	last       *snapshots.Subsystem
	soap, rest snapshots.Answered
	// lastIn is the number of the last snapshot that had it. absentSince is set while they lack it.
	lastIn      int
	absentSince time.Time
}

func newReplay(sink snapshots.Sink, options importer.Options, report *Report) *replay {
	return &replay{
		Options: options, sink: sink, report: report, shelf: newShelf(sink, options, report),
		members: map[catalog.ID]bool{}, providers: map[catalog.SubsystemID]*provider{},
		archive: snapshots.Archive{Times: map[catalog.ID][]time.Time{}, Answered: map[catalog.Source]snapshots.Answered{}},
	}
}

// take logs what one snapshot changes.
func (r *replay) take(ctx context.Context, file snapshotFile, subsystems []*snapshots.Subsystem) error {
	if file.time.After(r.sink.Now()) {
		r.report.note(wrongZone, "", "%s is in the future, and was given the time of the import", file.path())
		file.time = r.sink.Now()
	}
	r.report.countSnapshot(file.time)
	s := &sighting{replay: r, file: file, stored: map[catalog.ID]catalog.Record{}}
	// complete says of each instance whether the snapshot has its failed and empty subsystems too, as the flat format has not.
	complete := map[catalog.ID]bool{}
	for _, subsystem := range subsystems {
		p := s.provider(subsystem.ID())
		complete[p.instance] = subsystem.SOAPStatus != flatStatus
		r.markPresent(p, subsystem, file.time)
		if p.last == subsystem {
			continue
		}
		p.last = subsystem
		if err := s.add(p, subsystem); err != nil {
			return err
		}
	}
	for instance := range complete {
		r.archive.Times[instance] = append(r.archive.Times[instance], file.time)
	}
	for _, p := range r.providers {
		if complete[p.instance] && p.lastIn != r.report.Snapshots && p.absentSince.IsZero() {
			p.absentSince = file.time
		}
	}
	return r.log(ctx, s)
}

func (r *replay) markPresent(p *provider, subsystem *snapshots.Subsystem, at time.Time) {
	p.lastIn = r.report.Snapshots
	if !p.absentSince.IsZero() {
		r.archive.Absences = append(r.archive.Absences, snapshots.Absence{Subsystem: p.id, Since: p.absentSince, Until: at})
		p.absentSince = time.Time{}
	}
	if subsystem.SOAPStatus != snapshots.Error {
		p.soap = snapshots.Answered{First: cmp.Or(p.soap.First, at), Last: at}
	}
	if subsystem.RESTStatus == snapshots.OK {
		p.rest = snapshots.Answered{First: cmp.Or(p.rest.First, at), Last: at}
	}
}

// log compares what a snapshot has shown with the state before it, and stores the changes with their verdicts.
func (r *replay) log(ctx context.Context, s *sighting) error {
	stored := slices.Collect(maps.Values(s.stored))
	changes := catalog.Compare(stored, s.seen, s.file.time)
	if len(changes) == 0 {
		r.report.Unchanged++
		return nil
	}
	library := grading.Library{Reader: r.Reader, Bodies: r.shelf.body}
	levels, comparisons, err := grading.Judge(ctx, changes, s.stored, library.Compare)
	if err != nil {
		return err
	}
	s.seen.Levels = levels
	changes = catalog.Compare(stored, s.seen, s.file.time)
	for _, change := range changes {
		r.report.countChange(change)
		if change.Kind == catalog.KindService {
			r.providers[change.ID.Subsystem()].services[change.ID] = change.Data
		}
	}
	if err := r.shelf.flush(); err != nil {
		return err
	}
	if err := r.sink.Comparisons(comparisons); err != nil {
		return err
	}
	return r.sink.Log(changes)
}

// finish stores what the log does not hold, and completes the report.
func (r *replay) finish() error {
	providers := slices.SortedFunc(maps.Values(r.providers), func(a, b *provider) int { return cmp.Compare(a.id, b.id) })
	for _, p := range providers {
		answers := map[catalog.Call]snapshots.Answered{catalog.ListSOAP: p.soap, catalog.GetWSDL: p.soap, catalog.ListREST: p.rest}
		for call, answered := range answers {
			if !answered.First.IsZero() {
				r.archive.Answered[catalog.Source{Call: call, Subject: p.id}] = answered
			}
		}
		if !p.absentSince.IsZero() {
			r.archive.Absences = append(r.archive.Absences, snapshots.Absence{Subsystem: p.id, Since: p.absentSince})
			r.report.note(absentSubsystem, p.id, "since %s", snapshots.ReportOf(p.absentSince, r.Zone).Time)
		}
		for _, id := range slices.Sorted(maps.Keys(p.services)) {
			r.report.countService(p.services[id])
		}
	}
	r.archive.Links = r.shelf.links
	r.report.Instances = slices.Sorted(maps.Keys(r.archive.Times))
	r.report.Members.Active, r.report.Subsystems.Active = len(r.members), len(r.providers)
	r.report.Descriptions, r.report.Links = len(r.shelf.texts), len(r.shelf.links)
	if err := r.shelf.flush(); err != nil {
		return err
	}
	return r.sink.Archive(r.archive)
}

// provider gives a subsystem's state. A subsystem that is new is added to what was seen, with its member if that is new too.
func (s *sighting) provider(id catalog.SubsystemID) *provider {
	p := s.providers[id]
	if p != nil {
		return p
	}
	p = &provider{
		id: id.ID(), instance: runstate.InstanceOf(id.ID()),
		services: map[catalog.ID]catalog.Record{}, versions: map[string]catalog.Digest{}, linked: map[catalog.ID]bool{},
	}
	s.providers[id] = p
	clients := catalog.Source{Call: catalog.ListClients, Subject: p.instance}
	s.seen.Records = append(s.seen.Records, catalog.Record{ID: p.id, Source: clients})
	if !s.members[p.id.Parent()] {
		s.members[p.id.Parent()] = true
		s.seen.Records = append(s.seen.Records, catalog.Record{ID: p.id.Parent(), Source: clients})
	}
	return p
}
