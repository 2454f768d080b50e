package portal

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
)

// A sample is text to copy.
type sample struct{ title, text string }

// request writes a call to a service, as sent to the caller's own Security Server.
func request(service catalog.Record, operation *contract.Operation, input []contract.Field, body string) []sample {
	id := service.ID.Service()
	if service.Type == catalog.SOAP {
		return []sample{
			{"request.xml", envelope(id, body)},
			{"curl", `curl "$SECURITY_SERVER" -H 'Content-Type: text/xml' --data-binary @request.xml`},
		}
	}
	call := catalog.Endpoint{Method: http.MethodGet, Path: "/"}
	if operation != nil {
		call = catalog.Endpoint{Method: operation.Method, Path: operation.Path}
	} else if len(service.Endpoints) > 0 && service.Endpoints[0].Method != "*" {
		call = service.Endpoints[0]
	}
	return []sample{{"curl", curl(id, call, input, body)}}
}

func curl(id catalog.ServiceID, call catalog.Endpoint, input []contract.Field, body string) string {
	member := id.Subsystem.Member
	path := "/r1/" + joined("/", each([]string{member.Instance, member.Class, member.Code, id.Subsystem.Code, id.Code}, url.PathEscape)...)
	options, query := []string{"-H 'X-Road-Client: INSTANCE/CLASS/MEMBER/SUBSYSTEM'"}, url.Values{}
	for _, f := range input {
		switch {
		case f.In == "query" && f.Required:
			query.Set(f.Name, "VALUE")
		case f.In == "header" && f.Required && !strings.EqualFold(f.Name, "X-Road-Client"):
			options = append(options, "-H "+quoted(f.Name+": VALUE"))
		}
	}
	if body != "" {
		options = append(options, "--json "+quoted(strings.TrimSpace(body)))
	}
	command := "curl"
	if call.Method != http.MethodGet {
		command += " -X " + quoted(call.Method)
	}
	target := address(path+"/"+strings.TrimPrefix(call.Path, "/"), query)
	return strings.Join(append([]string{command + ` "$SECURITY_SERVER"` + quoted(target)}, options...), " \\\n  ")
}

// quoted keeps a provider's text as one word of the shell that it is pasted into.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

const envelopeForm = `<soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/"
    xmlns:xrd="http://x-road.eu/xsd/xroad.xsd"
    xmlns:id="http://x-road.eu/xsd/identifiers">
  <soap:Header>
    <xrd:client id:objectType="SUBSYSTEM">
      <id:xRoadInstance>INSTANCE</id:xRoadInstance>
      <id:memberClass>CLASS</id:memberClass>
      <id:memberCode>MEMBER</id:memberCode>
      <id:subsystemCode>SUBSYSTEM</id:subsystemCode>
    </xrd:client>
    <xrd:service id:objectType="SERVICE">
%s    </xrd:service>
    <xrd:id>UNIQUE-MESSAGE-ID</xrd:id>
    <xrd:protocolVersion>4.0</xrd:protocolVersion>
  </soap:Header>
  <soap:Body>
    %s
  </soap:Body>
</soap:Envelope>`

func envelope(id catalog.ServiceID, body string) string {
	var parts strings.Builder
	member := id.Subsystem.Member
	for _, part := range [][2]string{
		{"xRoadInstance", member.Instance}, {"memberClass", member.Class}, {"memberCode", member.Code},
		{"subsystemCode", id.Subsystem.Code}, {"serviceCode", id.Code}, {"serviceVersion", id.Version},
	} {
		if part[1] != "" {
			fmt.Fprintf(&parts, "      <id:%[1]s>%[2]s</id:%[1]s>\n", part[0], html.EscapeString(part[1]))
		}
	}
	body = cmp.Or(strings.TrimSpace(body), "<!-- the request: ask the provider for its form -->")
	return fmt.Sprintf(envelopeForm, parts.String(), strings.ReplaceAll(body, "\n", "\n    "))
}
