package legacy

import (
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/source/xroad"
)

func (f *face) readSharedParams() (params xroad.SharedParams, err error) {
	file, err := os.Open(f.options.SharedParams)
	if err == nil {
		defer file.Close()
		params, err = xroad.ParseSharedParams(file, 0)
	}
	if err != nil {
		return params, fmt.Errorf("--shared-params: %w; name a shared-params.xml that xrcat may read, or leave the flag out", err)
	}
	return params, nil
}

// servers gives the Security Servers that the caller may see, from the file if there is one.
func (c call) servers() ([]xroad.Server, error) {
	if c.options.SharedParams != "" {
		params, err := c.readSharedParams()
		grant := access.From(c.ctx)
		for i, server := range params.Servers {
			params.Servers[i].Clients = slices.DeleteFunc(server.Clients, func(id catalog.SubsystemID) bool { return !grant.Sees(id.ID()) })
		}
		return slices.DeleteFunc(params.Servers, func(s xroad.Server) bool { return !grant.Covers(access.Operations, s.ID.ID()) }), err
	}
	records, err := c.Store.Records(c.ctx, queries.Query{Kind: catalog.KindServer})
	return convert(records, func(r catalog.Record) xroad.Server {
		return xroad.Server{ID: r.ID.Server(), Address: r.Address, Clients: convert(r.Clients, catalog.ID.Subsystem)}
	}), err
}

// clients gives the members' names and the subsystems that the caller may see, from the file if there is one.
func (c call) clients() (names map[catalog.MemberID]string, subsystems []catalog.SubsystemID, err error) {
	names = map[catalog.MemberID]string{}
	members, err := c.Store.Records(c.ctx, queries.Query{Kind: catalog.KindMember, Removed: true})
	if err != nil {
		return nil, nil, err
	}
	if c.options.SharedParams != "" {
		params, err := c.readSharedParams()
		grant := access.From(c.ctx)
		for _, member := range params.Members {
			if grant.Covers(access.Catalog, member.ID.ID()) {
				names[member.ID] = member.Name
			}
			for _, subsystem := range member.Subsystems {
				if grant.Covers(access.Catalog, subsystem.ID.ID()) {
					names[member.ID] = member.Name
					subsystems = append(subsystems, subsystem.ID)
				}
			}
		}
		for _, member := range members {
			if len(member.Redacted) > 0 { // the file can still hold the name
				names[member.ID.Member()] = member.Name
			}
		}
		return names, subsystems, err
	}
	for _, member := range members {
		names[member.ID.Member()] = member.Name
	}
	records, err := c.Store.Records(c.ctx, queries.Query{Kind: catalog.KindSubsystem})
	return names, convert(records, func(r catalog.Record) catalog.SubsystemID { return r.ID.Subsystem() }), err
}

type (
	securityServer struct {
		Owner      serverClient
		ServerCode string
		Address    *string
		Clients    []serverClient
	}
	serverClient struct {
		MemberClass, MemberCode, Name string
		SubsystemCode                 *string
	}
)

func (c call) listSecurityServers(*http.Request) (out struct{ SecurityServerDataList []securityServer }, err error) {
	servers, err := c.servers()
	if err != nil {
		return out, err
	}
	names, _, err := c.clients()
	client := func(id catalog.SubsystemID) serverClient {
		return serverClient{id.Member.Class, id.Member.Code, names[id.Member], orNull(id.Code)}
	}
	out.SecurityServerDataList = convert(servers, func(s xroad.Server) securityServer {
		return securityServer{client(catalog.SubsystemID{Member: s.ID.Owner}), s.ID.Code, orNull(s.Address), convert(s.Clients, client)}
	})
	return out, err
}

type (
	descriptor struct {
		SubsystemName                                                     descriptorName
		Email                                                             []descriptorContact
		MemberClass, MemberCode, MemberName, SubsystemCode, XroadInstance string
	}
	descriptorName    struct{ Et, En string }
	descriptorContact struct{ Name, Email string }
)

// listDescriptors keeps the placeholders that X-Road Catalog always sent.
func (c call) listDescriptors(*http.Request) ([]descriptor, error) {
	names, subsystems, err := c.clients()
	return convert(subsystems, func(id catalog.SubsystemID) descriptor {
		return descriptor{
			descriptorName{"Subsystem Name ET", "Subsystem Name EN"}, []descriptorContact{{"Firstname Lastname", "yourname@yourdomain"}},
			id.Member.Class, id.Member.Code, names[id.Member], id.Code, id.Member.Instance,
		}
	}), err
}
