package xroad

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/xrcat/xrcat/catalog"
)

// SharedParams is one instance's shared-params.xml, of any version, in the file's order.
type SharedParams struct {
	Instance string
	Members  []Member
	Servers  []Server
	// Odd counts the entries and references that were skipped as unusable.
	Odd int
}

// A Member is an organisation with its subsystems.
type Member struct {
	ID         catalog.MemberID
	Name       string
	Subsystems []Subsystem
}

// A Subsystem has a name of its own from X-Road 7.7 at the earliest.
type Subsystem struct {
	ID   catalog.SubsystemID
	Name string
}

// A Server is a Security Server. Its owner is ID.Owner.
type Server struct {
	ID      catalog.ServerID
	Address string
	// Clients are as listed. One with an empty Code is a member.
	Clients []catalog.SubsystemID
}

// ParseSharedParams reads a shared-params.xml. A maxDepth of zero means the default.
func ParseSharedParams(r io.Reader, maxDepth int) (SharedParams, error) {
	params, err := parseSharedParams(context.Background(), r, cmp.Or(maxDepth, defaultDepth))
	if err != nil {
		return SharedParams{}, fmt.Errorf("not a usable shared-params.xml: %w", err)
	}
	return params, nil
}

// The file's elements refer to each other by id attributes, in any order, so they are
// read first and resolved afterwards.
type (
	clientElement struct {
		ref, class, code, name string
		subsystems             []clientElement
	}
	serverElement struct {
		owner, code, address string
		clients              []string
	}
)

func parseSharedParams(ctx context.Context, r io.Reader, maxDepth int) (SharedParams, error) {
	var (
		params  SharedParams
		members []clientElement
		servers []serverElement
	)
	err := walk(ctx, transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxDepth, func(w *walker, root xml.Name) {
		if root != (xml.Name{Space: nsXRoad, Local: "conf"}) {
			w.fail(errNotAsked)
		}
		for child := range w.children {
			switch child.Name.Local {
			case "instanceIdentifier":
				params.Instance = w.text()
			case "member":
				if member := w.client(child); member.code != "" {
					members = append(members, member)
				} else {
					params.Odd++
				}
			case "securityServer":
				if server := w.server(); server.code != "" {
					servers = append(servers, server)
				} else {
					params.Odd++
				}
			}
		}
	})
	if err != nil {
		return SharedParams{}, err
	}
	if strings.TrimSpace(params.Instance) == "" {
		return SharedParams{}, fmt.Errorf("it has no instanceIdentifier: %w", errNotAsked)
	}
	params.addServers(servers, params.addMembers(members))
	return params, nil
}

// client reads a member or a subsystem.
func (w *walker) client(element xml.StartElement) clientElement {
	client := clientElement{ref: strings.TrimSpace(attribute(element, "id"))}
	for field := range w.children {
		switch field.Name.Local {
		case "memberClass":
			for part := range w.children {
				if part.Name.Local == "code" {
					client.class = w.text()
				}
			}
		case "memberCode", "subsystemCode":
			client.code = w.text()
		case "name", "subsystemName":
			client.name = w.text()
		case "subsystem":
			client.subsystems = append(client.subsystems, w.client(field))
		}
	}
	return client
}

func (w *walker) server() serverElement {
	var server serverElement
	for field := range w.children {
		switch field.Name.Local {
		case "owner":
			server.owner = strings.TrimSpace(w.text())
		case "serverCode":
			server.code = w.text()
		case "address":
			server.address = strings.TrimSpace(w.text())
		case "client":
			server.clients = append(server.clients, strings.TrimSpace(w.text()))
		}
	}
	return server
}

// addMembers gives what each id attribute stands for.
func (p *SharedParams) addMembers(elements []clientElement) map[string]catalog.SubsystemID {
	refs := map[string]catalog.SubsystemID{}
	for _, element := range elements {
		member := Member{ID: catalog.MemberID{Instance: p.Instance, Class: element.class, Code: element.code}, Name: element.name}
		if !usable(member.ID.ID()) {
			p.Odd++
			continue
		}
		refs[element.ref] = catalog.SubsystemID{Member: member.ID}
		for _, sub := range element.subsystems {
			id := catalog.SubsystemID{Member: member.ID, Code: sub.code}
			if sub.code == "" || !usable(id.ID()) {
				p.Odd++
				continue
			}
			refs[sub.ref] = id
			member.Subsystems = append(member.Subsystems, Subsystem{ID: id, Name: sub.name})
		}
		p.Members = append(p.Members, member)
	}
	delete(refs, "")
	return refs
}

func (p *SharedParams) addServers(elements []serverElement, refs map[string]catalog.SubsystemID) {
	for _, element := range elements {
		owner := refs[element.owner]
		server := Server{ID: catalog.ServerID{Owner: owner.Member, Code: element.code}, Address: element.address}
		if owner.Code != "" || !usable(server.ID.ID()) {
			p.Odd++
			continue
		}
		for _, ref := range element.clients {
			if client, known := refs[ref]; known {
				server.Clients = append(server.Clients, client)
			} else {
				p.Odd++
			}
		}
		p.Servers = append(p.Servers, server)
	}
}
