package xroad

import (
	"cmp"
	"context"
	"encoding/xml"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// ListClients gives an instance's members and subsystems, with only ID and Name set.
// The empty instance is the server's own.
func (c *Client) ListClients(ctx context.Context, instance string) (Listing, error) {
	req := request{call: catalog.ListClients, path: "/listClients", header: http.Header{"Accept": {"application/json"}}}
	if instance != "" {
		req.path += "?xRoadInstance=" + url.QueryEscape(instance)
	}
	return do(ctx, c, req, func(r *reply) (Listing, error) { return parseClients(r, instance) })
}

type clientEntry struct {
	ID            identifier `json:"id"`
	MemberName    string     `json:"name"`
	SubsystemName string     `json:"subsystem_name"`
}

type clientList struct {
	instance string
	names    map[catalog.ID]string // from each one's own entry
	implied  map[catalog.ID]string // members' names from their subsystems' entries
	odd      int
}

func parseClients(r *reply, instance string) (Listing, error) {
	list := clientList{instance: instance, names: map[catalog.ID]string{}, implied: map[catalog.ID]string{}}
	var odd int
	var err error
	if r.first() == '{' {
		odd, err = readJSONList(r, "member", list.add)
	} else {
		err = walk(r.ctx, r.open(), r.maxDepth, list.readXML)
	}
	if err != nil {
		return Listing{}, err
	}
	for id, name := range list.implied {
		list.names[id] = cmp.Or(list.names[id], name)
	}
	records := make([]catalog.Record, 0, len(list.names))
	for _, id := range slices.Sorted(maps.Keys(list.names)) {
		records = append(records, catalog.Record{ID: id, Name: list.names[id]})
	}
	return Listing{Records: records, Odd: odd + list.odd}, nil
}

func (l *clientList) readXML(w *walker, root xml.Name) {
	if root != (xml.Name{Space: nsXRoad, Local: "clientList"}) {
		w.refused(root)
		return
	}
	for member := range w.children {
		if member.Name.Local != "member" {
			continue
		}
		var entry clientEntry
		for field := range w.children {
			switch field.Name {
			case xml.Name{Space: nsXRoad, Local: "id"}:
				entry.ID = w.identifier(field)
			case xml.Name{Space: nsXRoad, Local: "name"}:
				entry.MemberName = w.text()
			case xml.Name{Space: nsXRoad, Local: "subsystemName"}:
				entry.SubsystemName = w.text()
			}
		}
		l.add(&entry)
	}
}

func (l *clientList) add(entry *clientEntry) {
	client := entry.ID.client()
	id, kind := client.ID(), objectType(client)
	switch {
	case !usable(id), cmp.Or(entry.ID.Type, kind) != kind, l.instance != "" && entry.ID.Instance != l.instance:
		l.odd++
	case client.Code == "":
		keepName(l.names, id, entry.MemberName)
	default:
		keepName(l.names, id, entry.SubsystemName)
		keepName(l.implied, id.Parent(), entry.MemberName)
	}
}

// keepName stores a name. Of two different names it keeps the one that sorts last, so that the list's order does not
// matter.
func keepName(names map[catalog.ID]string, id catalog.ID, name string) {
	names[id] = max(names[id], strings.TrimSpace(name))
}

func objectType(client catalog.SubsystemID) string {
	if client.Code == "" {
		return "MEMBER"
	}
	return "SUBSYSTEM"
}
