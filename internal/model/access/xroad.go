package access

import (
	"encoding/xml"
	"io"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/xrcat/xrcat/catalog"
)

// Trust names the Security Servers whose word on who calls is believed.
type Trust struct {
	Networks []netip.Prefix
	// Certificates are SHA-256 sums.
	Certificates []string
}

// Includes reports whether a connection is from a trusted server, by its address or its certificate.
func (t Trust) Includes(address netip.Addr, certificate string) bool {
	return slices.Contains(t.Certificates, certificate) ||
		slices.ContainsFunc(t.Networks, func(network netip.Prefix) bool { return network.Contains(address) })
}

// HeaderClient reads X-Road-Client, whose parts are percent-encoded. It is empty for what is no identifier.
func HeaderClient(header string) catalog.ID {
	parts := strings.Split(header, "/")
	if len(parts) != 3 && len(parts) != 4 {
		return ""
	}
	for i, part := range parts {
		plain, err := url.PathUnescape(part)
		if err == nil {
			parts[i] = plain
		}
	}
	parts = append(parts, "")
	return clientID(parts[0], parts[1], parts[2], parts[3])
}

// EnvelopeClient reads the client in a SOAP request's header. It takes only what a Security
// Server has checked: one element of X-Road's namespace, with each part once. Otherwise it is empty.
func EnvelopeClient(body io.Reader) catalog.ID {
	var envelope struct {
		XMLName xml.Name `xml:"http://schemas.xmlsoap.org/soap/envelope/ Envelope"`
		Headers []struct {
			Clients []struct {
				Instance  []string `xml:"http://x-road.eu/xsd/identifiers xRoadInstance"`
				Class     []string `xml:"http://x-road.eu/xsd/identifiers memberClass"`
				Member    []string `xml:"http://x-road.eu/xsd/identifiers memberCode"`
				Subsystem []string `xml:"http://x-road.eu/xsd/identifiers subsystemCode"`
			} `xml:"http://x-road.eu/xsd/xroad.xsd client"`
		} `xml:"http://schemas.xmlsoap.org/soap/envelope/ Header"`
	}
	decoder := xml.NewDecoder(body)
	decoder.CharsetReader = charset.NewReaderLabel
	if decoder.Decode(&envelope) != nil || len(envelope.Headers) != 1 || len(envelope.Headers[0].Clients) != 1 {
		return ""
	}
	c := envelope.Headers[0].Clients[0]
	if len(c.Instance) != 1 || len(c.Class) != 1 || len(c.Member) != 1 || len(c.Subsystem) > 1 {
		return ""
	}
	trim := strings.TrimSpace
	return clientID(trim(c.Instance[0]), trim(c.Class[0]), trim(c.Member[0]), trim(strings.Join(c.Subsystem, "")))
}

func clientID(instance, class, member, subsystem string) catalog.ID {
	written := catalog.SubsystemID{Member: catalog.MemberID{Instance: instance, Class: class, Code: member}, Code: subsystem}.ID()
	id, _ := parseRoot(written) // it is empty with an error
	return id
}
