package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

// Facts returns the harvested fields of a write's record, in the form that a harvest would give them. It returns an
// error for a record that no harvest could have produced.
func (w Write) Facts() (catalog.Record, error) {
	given := *w.Record
	id, err := catalog.ParseID(string(w.ID))
	if err != nil {
		return given, err
	}
	if id != w.ID || id.Kind() == "" {
		return given, fmt.Errorf("identifier %q names no record", w.ID)
	}
	instance, _, _ := strings.Cut(string(w.ID), "/")
	r := catalog.Record{ID: w.ID, Name: given.Name, Source: catalog.Source{Call: catalog.ListClients, Subject: catalog.ID(instance)}}
	r.Created = given.Created.UTC().Truncate(time.Microsecond)
	for _, mark := range given.Redacted {
		if mark.Field != redaction.Name && mark.Field != redaction.Description || !isDigest(mark.Description) {
			return r, errors.New("want a redaction to be of a name, or of a description with its SHA-256")
		}
		r = redaction.Marked(r, mark)
	}
	switch w.ID.Kind() {
	case catalog.KindService:
		if !slices.Contains([]catalog.ServiceType{catalog.SOAP, catalog.OpenAPI, catalog.REST, catalog.Unknown}, given.Type) {
			return r, errors.New("want a service's type to be SOAP, OPENAPI, REST or UNKNOWN")
		}
		if !isDigest(given.Description) || !isDigest(given.Imports) {
			return r, errors.New("want a description to be named by its SHA-256, in lower-case hexadecimal")
		}
		r.Service = given.Service
		r.Source = catalog.Source{Call: catalog.ListREST, Subject: w.ID.Parent()}
		if r.Description == "" {
			r.Imports = ""
		}
		if r.Type == catalog.SOAP {
			r.Source.Call = catalog.ListSOAP
		}
	case catalog.KindServer:
		r.Server = given.Server
		r.Source.Call = catalog.GlobalConf
	case catalog.KindOrganization:
		r.Organization = given.Organization
	}
	r = r.Tidy()
	if r.Kind == catalog.KindOrganization {
		r.Source = catalog.Source{Call: catalog.Call(w.ID.Organization().Registry), Subject: catalog.ID(r.Code)}
	}
	return r, nil
}

// isDigest reports whether d is empty, or a SHA-256 in lower-case hexadecimal.
func isDigest(d catalog.Digest) bool {
	return d == "" || len(d) == 64 && strings.Trim(string(d), "0123456789abcdef") == ""
}

// A Copy holds the mirror's records that a batch concerns, as the batch's writes have left them so far.
type Copy map[catalog.ID]catalog.Record

// Take applies the facts of a write to the copy, and returns the log entries for that, stamped with now. Removing a
// record also removes the active records below it.
func (c Copy) Take(facts catalog.Record, write Write, now time.Time) []catalog.Change {
	removed := write.Removed
	old, known := c[facts.ID]
	if !known && removed {
		return nil
	}
	var stored []catalog.Record
	if known {
		stored = append(stored, old)
	}
	seen := catalog.Seen{Records: []catalog.Record{facts}}
	if write.Level != "" {
		seen.Levels = map[catalog.ID]catalog.Level{facts.ID: write.Level}
	}
	if write.Breaking {
		seen.Breaking = []catalog.ID{facts.ID}
	}
	changes := catalog.Compare(stored, seen, now)
	if len(changes) > 0 {
		change := &changes[0]
		if !known {
			change.Data.Created = cmp.Or(facts.Created, now)
		}
		if old.DescriptionCreated.IsZero() && facts.Description != "" {
			change.Data.DescriptionCreated = cmp.Or(facts.DescriptionCreated.UTC(), now)
		}
		// The record came back, changed and was removed again between two polls.
		if removed && change.Op == catalog.Restored {
			change.Op, change.Data.Removed = catalog.Changed, old.Removed
			if len(change.Fields) == 0 {
				return nil
			}
		}
	}
	marked := redaction.Marked(old, facts.Redacted...)
	if len(changes) == 0 && len(marked.Redacted) > len(old.Redacted) {
		// Only the record's history was redacted. Readers of the mirror's log must hear of that too.
		changes = append(changes, catalog.Change{
			Time: now, Kind: old.Kind, ID: old.ID, Op: catalog.Changed, Fields: []string{redaction.Field}, Data: marked,
		})
	}
	c.apply(changes)
	if removed && old.Active() {
		var family []catalog.Record
		for id, r := range c {
			if id.Under(facts.ID) && (id == facts.ID || id.Parent().Under(facts.ID)) {
				family = append(family, r)
			}
		}
		removals := catalog.Compare(family, catalog.Seen{Complete: []catalog.Source{c[facts.ID].Source}}, now)
		c.apply(removals)
		changes = append(changes, removals...)
	}
	return changes
}

func (c Copy) apply(changes []catalog.Change) {
	for _, change := range changes {
		c[change.ID] = change.Data
	}
}
