package xroad

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
)

// A Listing is a complete list of clients or services.
type Listing struct {
	// Records are sorted by ID, each ID once.
	Records []catalog.Record
	// Odd counts the entries that were skipped as unusable.
	Odd int
}

// An identifier is X-Road's, as either XML or JSON gives it.
type identifier struct {
	Type      string `json:"object_type"`
	Instance  string `json:"xroad_instance"`
	Class     string `json:"member_class"`
	Member    string `json:"member_code"`
	Subsystem string `json:"subsystem_code"`
	Service   string `json:"service_code"`
	Version   string `json:"-"` // SOAP only
}

func (id identifier) client() catalog.SubsystemID {
	return catalog.SubsystemID{Member: catalog.MemberID{Instance: id.Instance, Class: id.Class, Code: id.Member}, Code: id.Subsystem}
}

// usable reports whether id is a valid identifier. It refuses U+FFFD, which a decoder puts in place of invalid text.
func usable(id catalog.ID) bool {
	_, err := catalog.ParseID(string(id))
	return err == nil && !strings.ContainsRune(string(id), utf8.RuneError)
}

// addService adds one of provider's services, or counts it as odd.
func (l *Listing) addService(provider catalog.SubsystemID, id identifier, service catalog.Service) {
	if strings.TrimSpace(id.Version) == "" {
		id.Version = ""
	}
	written := catalog.ServiceID{Subsystem: provider, Code: id.Service, Version: id.Version}.ID()
	if id.client() != provider || id.Type != "" && id.Type != "SERVICE" || !usable(written) {
		l.Odd++
		return
	}
	l.Records = append(l.Records, catalog.Record{ID: written, Service: service})
}

// merged sorts records and joins those that share an ID. The result does not depend on the order in which they arrived.
func merged(records []catalog.Record) []catalog.Record {
	slices.SortFunc(records, func(a, b catalog.Record) int {
		if a.ID != b.ID {
			return cmp.Compare(a.ID, b.ID)
		}
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(b.Address, a.Address))
	})
	kept := records[:0]
	for _, record := range records {
		if len(kept) == 0 || kept[len(kept)-1].ID != record.ID {
			kept = append(kept, record)
			continue
		}
		first := &kept[len(kept)-1]
		first.Clients = append(first.Clients, record.Clients...)
		if first.Endpoints == nil {
			first.Endpoints = record.Endpoints
		} else {
			first.Endpoints = append(first.Endpoints, record.Endpoints...)
		}
	}
	return kept
}
