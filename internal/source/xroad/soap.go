package xroad

import (
	"context"
	"encoding/xml"
	"html"
	"net/http"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// maxWrapping is the room that a getWsdl reply has for everything but the WSDL.
const maxWrapping = 64 << 10

// ListSOAP returns a subsystem's SOAP services. Here and in the other calls, via names the provider's server to ask. If
// it is zero, our own server chooses.
func (c *Client) ListSOAP(ctx context.Context, sub catalog.SubsystemID, via catalog.ServerID) (Listing, error) {
	req := c.soapRequest(ctx, catalog.ListSOAP, sub, via, "listMethods", "")
	return do(ctx, c, req, func(r *reply) (Listing, error) { return parseSOAPList(r, sub) })
}

// GetWSDL gives the exact bytes attached as a service's WSDL, whatever they are.
func (c *Client) GetWSDL(ctx context.Context, svc catalog.ServiceID, via catalog.ServerID) ([]byte, error) {
	wanted := element("xrd:serviceCode", svc.Code) + element("xrd:serviceVersion", svc.Version)
	req := c.soapRequest(ctx, catalog.GetWSDL, svc.Subsystem, via, "getWsdl", wanted)
	return do(ctx, c, req, func(r *reply) ([]byte, error) { return parseAttachment(r, c.cfg.MaxDescription) })
}

func soapStart(client catalog.SubsystemID) string {
	return `<?xml version="1.0" encoding="UTF-8"?><s:Envelope xmlns:s="` + nsEnvelope + `" xmlns:xrd="` + nsXRoad + `" xmlns:id="` + nsID + `">` +
		`<s:Header><xrd:client id:objectType="` + objectType(client) + `">` + clientElements(client) + `</xrd:client>`
}

func (c *Client) soapRequest(ctx context.Context, call catalog.Call, sub catalog.SubsystemID, via catalog.ServerID, method, content string) request {
	body := `<xrd:` + method + `>` + content + `</xrd:` + method + `>`
	if method == string(usage.MonitoringCall) {
		body = `<om:` + method + ` xmlns:om="` + nsMonitoring + `">` + content + `</om:` + method + `>`
	}
	id, server := messageID(ctx), ""
	if via != (catalog.ServerID{}) {
		server = `<xrd:securityServer id:objectType="SERVER">` + clientElements(catalog.SubsystemID{Member: via.Owner}) +
			element("id:serverCode", via.Code) + `</xrd:securityServer>`
	}
	return request{
		call: call, messageID: id, path: "/",
		header: http.Header{"Content-Type": {"text/xml; charset=UTF-8"}, "SOAPAction": {`""`}},
		envelope: c.soapStart + `<xrd:service id:objectType="SERVICE">` + clientElements(sub) + element("id:serviceCode", method) + `</xrd:service>` +
			server + element("xrd:id", id) + `<xrd:protocolVersion>4.0</xrd:protocolVersion></s:Header>` +
			`<s:Body>` + body + `</s:Body></s:Envelope>`,
	}
}

func clientElements(id catalog.SubsystemID) string {
	return element("id:xRoadInstance", id.Member.Instance) + element("id:memberClass", id.Member.Class) +
		element("id:memberCode", id.Member.Code) + element("id:subsystemCode", id.Code)
}

// element writes an XML element. For empty text it writes nothing, since X-Road treats an empty element differently
// from none.
func element(name, text string) string {
	if text == "" {
		return ""
	}
	return "<" + name + ">" + html.EscapeString(text) + "</" + name + ">" // HTML's five escapes are valid XML too
}

func parseSOAPList(r *reply, provider catalog.SubsystemID) (Listing, error) {
	var list Listing
	envelope, err := r.envelope()
	if err != nil {
		return list, err
	}
	err = walk(r.ctx, envelope, r.maxDepth, func(w *walker, root xml.Name) {
		w.envelope(root, "listMethodsResponse", func() {
			for child := range w.children {
				if child.Name.Local == "service" {
					list.addService(provider, w.identifier(child), catalog.Service{Type: catalog.SOAP})
				}
			}
		})
	})
	list.Records = merged(list.Records)
	return list, err
}

// envelope calls read inside the body's element named response. A fault, or a body without
// that element, fails the walk.
func (w *walker) envelope(root xml.Name, response string, read func()) {
	if root != (xml.Name{Space: nsEnvelope, Local: "Envelope"}) {
		if strings.EqualFold(root.Local, "html") {
			w.fail(errWebPage)
		}
		w.fail(errNotAsked)
	}
	found := false
	for part := range w.children {
		if part.Name != (xml.Name{Space: nsEnvelope, Local: "Body"}) {
			continue
		}
		for child := range w.children {
			switch child.Name {
			case xml.Name{Space: nsEnvelope, Local: "Fault"}:
				w.fail(w.refusal())
			case xml.Name{Space: nsXRoad, Local: response}, xml.Name{Space: nsMonitoring, Local: response}:
				found = true
				read()
			}
		}
	}
	if !found {
		w.fail(errNotAsked)
	}
}

// refused fails the walk of a document that is not the one asked for, with its fault if it is one.
func (w *walker) refused(root xml.Name) { w.envelope(root, "", nil) }
