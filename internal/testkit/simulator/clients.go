package simulator

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

type jsonClient struct {
	ID            jsonID `json:"id"`
	Name          string `json:"name,omitempty"`
	SubsystemName string `json:"subsystem_name,omitempty"`
}

func (s *Server) subsystemName(subsystem *Subsystem) string {
	if !s.release.namesSubsystems() {
		return ""
	}
	return subsystem.Name
}

func (s *Server) listClients(req *request) reply {
	e := find(s.ecosystems, func(e *Ecosystem) bool { return e.Instance == req.instance })
	if e == nil {
		return s.refuse(req, problem{ours + "InternalError", "Invalid instance identifier: " + req.instance})
	}
	clients := []jsonClient{}
	if req.fault == OddEntry {
		clients = append(clients, jsonClient{ID: jsonID{Type: "MEMBER", Instance: e.Instance, Class: "GOV"}, Name: "Without a code"})
	}
	for _, m := range e.Members {
		clients = append(clients, jsonClient{jsonID{"MEMBER", e.Instance, m.Class, m.Code, "", ""}, m.Name, ""})
		for _, sub := range m.Subsystems {
			clients = append(clients, jsonClient{jsonID{"SUBSYSTEM", e.Instance, m.Class, m.Code, sub.Code, ""}, m.Name, s.subsystemName(sub)})
		}
	}
	clients = shuffled(s.order, clients)
	if s.release.hasREST() && strings.Contains(req.accept, "application/json") {
		return success(jsonType, must(json.Marshal(map[string][]jsonClient{"member": clients})))
	}
	var t text
	t.add(xmlDeclaration, `<ns2:clientList xmlns:ns1="`, identifierNS, `" xmlns:ns2="`, xroadNS, `">`)
	for _, c := range clients {
		t.add("\n", `<ns2:member><ns2:id ns1:objectType="`, c.ID.Type, `">`)
		t.parts("ns1", identifier{Instance: c.ID.Instance, Class: c.ID.Class, Member: c.ID.Member, Subsystem: c.ID.Subsystem})
		t.add("</ns2:id>")
		t.element("ns2:name", c.Name)
		t.element("ns2:subsystemName", c.SubsystemName)
		t.add("</ns2:member>")
	}
	t.add("</ns2:clientList>")
	return success(xmlType, t.Bytes())
}

func (s *Server) globalConf(req *request) reply {
	if !s.release.hasMessageLog() {
		return s.refuse(req, *wrongMethod(http.MethodGet))
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	add := func(name string, content []byte) {
		must(must(archive.Create("verificationconf/" + name)).Write(content))
	}
	add("instance-identifier", []byte(req.instance))
	for _, e := range s.ecosystems {
		add(e.Instance+"/shared-params.xml", s.sharedParams(e))
		if s.release.namesSubsystems() {
			add(e.Instance+"/shared-params.xml.metadata", []byte(`{"configurationVersion":"5"}`))
		}
	}
	must(archive, archive.Close())
	return success("application/zip", packed.Bytes())
}

func (s *Server) sharedParams(e *Ecosystem) []byte {
	// References are numbered in the order of writing, so they shift as the real ones do.
	references := map[catalog.ID]string{}
	number := func(id catalog.ID) string {
		references[id] = "id" + strconv.Itoa(len(references))
		return references[id]
	}
	var t text
	t.add(xmlDeclaration, `<ns3:conf xmlns:ns3="`, xroadNS, `">`)
	t.element("instanceIdentifier", e.Instance)
	for _, m := range shuffled(s.order, e.Members) {
		t.add("\n", `<member id="`, number(m.id(e.Instance).ID()), `"><memberClass>`)
		t.element("code", m.Class)
		t.element("description", "Class "+m.Class)
		t.add("</memberClass>")
		t.element("memberCode", m.Code)
		t.element("name", m.Name)
		for _, sub := range shuffled(s.order, m.Subsystems) {
			t.add(`<subsystem id="`, number(catalog.SubsystemID{Member: m.id(e.Instance), Code: sub.Code}.ID()), `">`)
			t.element("subsystemCode", sub.Code)
			t.element("subsystemName", s.subsystemName(sub))
			t.add("</subsystem>")
		}
		t.add("</member>")
	}
	for _, server := range shuffled(s.order, s.servers[e.Instance]) {
		id := server.ID.Server()
		t.add("\n<securityServer>")
		t.element("owner", references[id.Owner.ID()])
		t.element("serverCode", id.Code)
		t.element("address", server.Address)
		for _, client := range shuffled(s.order, server.Clients) {
			t.element("client", references[client])
		}
		resting := find(s.rules, func(r *Rule) bool { return *r == Rule{Fault: Maintenance, Server: id.Code} })
		if resting != nil && s.release.namesSubsystems() {
			t.add("<inMaintenanceMode><message>Back soon</message></inMaintenanceMode>")
		}
		t.add("</securityServer>")
	}
	t.add("</ns3:conf>")
	return t.Bytes()
}
