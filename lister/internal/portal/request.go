package portal

import (
	"cmp"
	"fmt"
	"html"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/service/insight"
)

// A sample is text to copy.
type sample struct{ title, text string }

// request writes a call to a service, as sent to the caller's own Security Server.
func request(service catalog.Record, offer insight.Offer) []sample {
	id := service.ID.Service()
	method, call := listedCall(service)
	if offer.Operation != nil {
		method, call = offer.Operation.Method, offer.Contract.Call(offer.Operation)
	}
	if service.Type == catalog.SOAP {
		return []sample{{"request.xml", envelope(id, call)}, {"curl", soapCommand(call)}}
	}
	return []sample{{"curl", restCommand(id, method, call)}}
}

// listedCall is for a service without a description. In an endpoint's path, * stands for one step and ** for any rest.
func listedCall(service catalog.Record) (method string, call contract.Call) {
	if len(service.Endpoints) == 0 {
		return http.MethodGet, call
	}
	endpoint := service.Endpoints[0]
	path, _, _ := strings.Cut(endpoint.Path, "**")
	call.Path = (&url.URL{Path: strings.ReplaceAll(path, "*", "VALUE")}).EscapedPath()
	return strings.ReplaceAll(endpoint.Method, "*", http.MethodGet), call
}

func soapCommand(call contract.Call) string {
	options := []string{`curl "$SECURITY_SERVER"`}
	options = append(options, headerOptions(call.Headers)...)
	if len(call.Parts) == 0 {
		return command(append(options, "-H 'Content-Type: text/xml; charset=UTF-8'", "--data-binary @request.xml"))
	}
	options = append(options, `-H 'Content-Type: multipart/related; type="text/xml"'`, "-F 'request=<request.xml;type=text/xml'")
	for _, part := range call.Parts {
		options = append(options, "-F "+quoted(filePart(part)+`;headers="Content-ID: <`+url.QueryEscape(part.Name)+`>"`))
	}
	return command(options)
}

func restCommand(id catalog.ServiceID, method string, call contract.Call) string {
	member := id.Subsystem.Member
	service := "/r1/" + joined("/", each([]string{member.Instance, member.Class, member.Code, id.Subsystem.Code, id.Code}, url.PathEscape)...)
	start := "curl"
	switch {
	case method == http.MethodHead:
		start += " --head"
	case method != http.MethodGet || call.MediaType != "":
		start += " -X " + quoted(method)
	}
	target := address(service+"/"+strings.TrimPrefix(call.Path, "/"), call.Query)
	options := []string{start + ` "$SECURITY_SERVER"` + quoted(target), "-H 'X-Road-Client: INSTANCE/CLASS/MEMBER/SUBSYSTEM'"}
	options = append(options, headerOptions(call.Headers)...)
	for _, part := range call.Parts {
		if part.IsFile {
			options = append(options, "-F "+quoted(filePart(part)))
		} else {
			options = append(options, "--form-string "+quoted(part.Name+"="+part.Value))
		}
	}
	if call.MediaType != "" && len(call.Parts) == 0 {
		options = append(options, headerOptions([]contract.Pair{{Name: "Content-Type", Value: call.MediaType}})...)
		options = append(options, "--data-raw "+quoted(call.Body))
	}
	return command(options)
}

func command(options []string) string { return strings.Join(options, " \\\n  ") }

// headerOptions leaves out a header that HTTP does not allow, since curl would read a name that begins with @ as a file.
func headerOptions(headers []contract.Pair) (options []string) {
	for _, h := range headers {
		allowed := httpguts.ValidHeaderFieldName(h.Name) && httpguts.ValidHeaderFieldValue(h.Value)
		if allowed && !strings.EqualFold(h.Name, "X-Road-Client") {
			options = append(options, "-H "+quoted(h.Name+": "+cmp.Or(h.Value, "VALUE")))
		}
	}
	return options
}

// filePart is the argument of curl's -F. The provider's words are escaped, so that they cannot name a file of the caller's.
func filePart(part contract.Part) string {
	text := strings.NewReplacer("=", "%3D", ";", "%3B").Replace(part.Name) + "=@FILE"
	if mediaType, _, err := mime.ParseMediaType(part.MediaType); err == nil && !strings.Contains(mediaType, "*") {
		text += ";type=" + mediaType
	}
	return text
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
    <xrd:protocolVersion>4.0</xrd:protocolVersion>%s
  </soap:Header>
  <soap:Body>
    %s
  </soap:Body>
</soap:Envelope>`

func envelope(id catalog.ServiceID, call contract.Call) string {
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
	indent := strings.NewReplacer("\n", "\n    ").Replace
	headers := strings.Join(append([]string{""}, call.SOAPHeaders...), "\n")
	body := cmp.Or(strings.TrimSpace(call.Body), "<!-- the request: ask the provider for its form -->")
	return fmt.Sprintf(envelopeForm, parts.String(), indent(headers), indent(body))
}
