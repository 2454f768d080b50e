package xroad

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/ops"
)

func TestFaultsAreSortedInBothSpellings(t *testing.T) {
	const (
		cp, sp                    = "Server.ClientProxy.", "Server.ServerProxy."
		soap, rest, wsdl, openapi = catalog.ListSOAP, catalog.ListREST, catalog.GetWSDL, catalog.GetOpenAPI
	)
	hump := regexp.MustCompile(`([a-z])([A-Z])`)
	for _, row := range []struct {
		call          catalog.Call
		code, message string
		class         ops.Class
		reason        ops.Reason
	}{
		{soap, "Client.InvalidSoap", "", ops.Ours, ""},
		{catalog.GlobalConf, "Client.InvalidHttpMethod", "Must use POST", ops.Permanent, ops.NotOffered},
		{rest, cp + "InvalidClientIdentifier", "The client identifier is missing", ops.Ours, ""},
		{rest, cp + "UnknownMember", "Client 'SUBSYSTEM:ZZ/GOV/0001/catalog' not found", ops.Ours, ops.Setup},
		{soap, cp + "UnknownMember", "Could not find addresses for service provider", ops.Down, ops.NotHosted},
		{soap, cp + "UnknownMember", "", ops.Transient, ""},
		{rest, cp + "InvalidSecurityServer", "Invalid security server", ops.Down, ops.NotHosted},
		{soap, cp + "SslAuthenticationFailed", "Client (x) specifies HTTPS but did not supply TLS certificate", ops.Ours, ops.Setup},
		{soap, cp + "SslAuthenticationFailed", "Security server has no valid authentication certificate", ops.Ours, ops.Setup},
		{rest, cp + "SslAuthenticationFailed.CertValidation", "OCSP response is too old", ops.Down, ""},
		{rest, cp + "InvalidCertPath.CertValidation", "", ops.Down, ""},
		{catalog.ListClients, cp + "OutdatedGlobalConf", "Global configuration is expired", ops.Ours, ops.Setup},
		{soap, cp + "GlobalConfOutdated", "Global configuration is expired", ops.Ours, ops.Setup},
		{soap, cp + "CannotCreateSignature.Signer.TokenNotActive", "", ops.Ours, ops.Setup},
		{soap, cp + "LoggingFailed.TimestamperFailed", "", ops.Ours, ops.Setup},
		{rest, cp + "DatabaseError", "", ops.Ours, ops.Setup},
		{rest, cp + "NetworkError", "Could not connect to any target host", ops.Down, ""},
		{rest, cp + "NetworkError", "Connection reset", ops.Transient, ""},
		{soap, cp + "MaintenanceMode", "ss1 is in maintenance mode", ops.Down, ""},
		{rest, cp + "IOError", "", ops.Transient, ""},
		{soap, cp + "ServiceFailed.DatabaseError", "", ops.Transient, ""},
		{rest, cp + "InternalError", "Invalid character in URI", ops.Ours, ""},
		{catalog.ListClients, cp + "InternalError", "Invalid instance identifier: XX", ops.Ours, ""},
		{soap, cp + "InternalError", "No OCSP response", ops.Transient, ""},
		{soap, sp + "ServiceFailed.UnknownMember", "Client 'x' not found", ops.Down, ops.NotHosted},
		{rest, sp + "ServiceFailed.CannotCreateSignature", "", ops.Down, ""},
		{soap, sp + "OutdatedGlobalConf", "expired", ops.Down, ""},
		{soap, sp + "LoggingFailed.TimestamperFailed", "", ops.Down, ""},
		{wsdl, sp + "ServiceFailed.SslAuthenticationFailed", "", ops.Down, ""},
		{wsdl, sp + "SslAuthenticationFailed", "", ops.Permanent, ""},
		{soap, sp + "ClientProxyVersionNotSupported", "The minimum supported version is 7.6.0", ops.Ours, ""},
		{rest, sp + "ServiceFailed.InvalidContentType", "application/x-road-rest-request", ops.TooOld, ""},
		{openapi, sp + "ServiceFailed.InvalidContentType", "application/x-road-rest-request", ops.Permanent, ""},
		{rest, sp + "UnknownService", "Unknown service", ops.TooOld, ""},
		{soap, sp + "UnknownService", "Unknown service", ops.Permanent, ""},
		{wsdl, sp + "UnknownService", "Could not find wsdl URL", ops.Permanent, ops.NoSuchService},
		{wsdl, sp + "ServiceType", "Service is a REST service", ops.Permanent, ops.PlainREST},
		{wsdl, sp + "InvalidRequest", "Missing serviceCode", ops.Ours, ""},
		{openapi, sp + "InternalError", "Invalid service type: REST", ops.Permanent, ops.PlainREST},
		{openapi, sp + "InternalError", "Invalid service type: WSDL", ops.Permanent, ops.NoSuchService},
		{openapi, sp + "InternalError", "Service not found", ops.Permanent, ops.NoSuchService},
		{wsdl, sp + "InternalError", "Received HTTP error: 404 - Service not found", ops.Permanent, ""},
		{wsdl, sp + "InternalError", "Received HTTP error: 503", ops.Transient, ""},
		{openapi, sp + "InternalError", "Failed reading service description from http://h:5000. Status: 302", ops.Permanent, ""},
		{openapi, sp + "InternalError", "Failed reading service description from x. Status: 429", ops.Transient, ""},
		{openapi, sp + "InternalError", "Incompatible openapi version", ops.Permanent, ""},
		{wsdl, sp + "InternalError", "Content is not allowed in prolog.", ops.Permanent, ""},
		{wsdl, sp + "InvalidXml", "", ops.Permanent, ""},
		{wsdl, sp + "UnknownHost", "", ops.Transient, ""},
		{openapi, cp + "LoggingFailed", "Message size exceeds maximum loggable size", ops.Permanent, ""},
		{soap, "Something.New", "", ops.Transient, ""},
	} {
		for _, code := range []string{row.code, strings.ToLower(hump.ReplaceAllString(row.code, "${1}_$2"))} {
			message := row.message + " at secret.internal"
			c := serve(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
				if !strings.HasPrefix(r.URL.Path, "/r1/") {
					_, _ = io.WriteString(w, soapFault(code, message))
					return
				}
				w.Header().Set("X-Road-Error", code)
				w.WriteHeader(http.StatusBadRequest)
				_ = json.NewEncoder(w).Encode(refusal{code, message, "ref-1"})
			})
			fault := wantFault(t, code+" "+row.message, ask(t.Context(), c, row.call), row.class, row.reason)
			if fault.Code != code || !strings.Contains(fault.Detail, "secret.internal") || !strings.Contains(fault.Detail, "ref-1") ||
				strings.Contains(fault.Cause+fault.Remedy, "secret") {
				t.Errorf("foreign text is misplaced in %+v", fault)
			}
		}
	}
}

func TestStatusDoesNotDecide(t *testing.T) {
	const code, message = "Server.ServerProxy.InternalError", "Invalid service type: REST"
	for _, status := range []int{http.StatusOK, http.StatusInternalServerError} {
		for body, header := range map[string]string{
			soapFault(code, message): "",
			"<error><type>" + code + "</type><message>" + message + "</message></error>": code,
			`{"message":"` + message + `"}`:                                              code,
		} {
			c := serve(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("X-Road-Error", header)
				w.WriteHeader(status)
				_, _ = io.WriteString(w, body)
			})
			wantFault(t, body, ask(t.Context(), c, catalog.GetOpenAPI), ops.Permanent, ops.PlainREST)
		}
	}
}

func TestGatewayErrorKeepsItsRetryAfter(t *testing.T) {
	c := serve(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, soapList(""))
	})
	if fault := wantFault(t, 503, ask(t.Context(), c, catalog.ListSOAP), ops.Transient, ops.InvalidReply); fault.RetryAfter != 7*time.Second {
		t.Errorf("RetryAfter = %v", fault.RetryAfter)
	}
}

func TestForeignTextIsFitToStore(t *testing.T) {
	text := "a\x00\xff\x1b" + strings.Repeat("ä", 5000)
	fault := classify(catalog.ListREST, &refusal{Code: text, Message: text})
	if all := fault.Code + fault.Detail; !utf8.ValidString(all) || strings.ContainsAny(all, "\x00\x1b") || utf8.RuneCountInString(all) > maxCode+maxDetail {
		t.Errorf("fault = %+v", *fault)
	}
}
