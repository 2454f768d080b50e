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
	"github.com/xrcat/xrcat/internal/model/faults"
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
		class         faults.Class
		reason        faults.Reason
	}{
		{soap, "Client.InvalidSoap", "", faults.Ours, ""},
		{catalog.GlobalConf, "Client.InvalidHttpMethod", "Must use POST", faults.Permanent, faults.NotOffered},
		{rest, cp + "InvalidClientIdentifier", "The client identifier is missing", faults.Ours, ""},
		{rest, cp + "UnknownMember", "Client 'SUBSYSTEM:ZZ/GOV/0001/catalog' not found", faults.Ours, faults.Setup},
		{soap, cp + "UnknownMember", "Could not find addresses for service provider", faults.Down, faults.NotHosted},
		{soap, cp + "UnknownMember", "", faults.Transient, ""},
		{rest, cp + "InvalidSecurityServer", "Invalid security server", faults.Down, faults.NotHosted},
		{soap, cp + "SslAuthenticationFailed", "Client (x) specifies HTTPS but did not supply TLS certificate", faults.Ours, faults.Setup},
		{soap, cp + "SslAuthenticationFailed", "Security server has no valid authentication certificate", faults.Ours, faults.Setup},
		{rest, cp + "SslAuthenticationFailed.CertValidation", "OCSP response is too old", faults.Down, ""},
		{rest, cp + "InvalidCertPath.CertValidation", "", faults.Down, ""},
		{catalog.ListClients, cp + "OutdatedGlobalConf", "Global configuration is expired", faults.Ours, faults.Setup},
		{soap, cp + "GlobalConfOutdated", "Global configuration is expired", faults.Ours, faults.Setup},
		{soap, cp + "CannotCreateSignature.Signer.TokenNotActive", "", faults.Transient, faults.Setup},
		{rest, cp + "IOError", "CannotCreateSignature.InternalError: Signature creation timed out", faults.Transient, faults.Setup},
		{soap, cp + "InternalError", "Member 'SUBSYSTEM:ZZ/GOV/0001/catalog' has no suitable certificates", faults.Ours, faults.Setup},
		{rest, cp + "IOError", "Member 'MEMBER:ZZ/GOV/0001' has no suitable certificates", faults.Ours, faults.Setup},
		{rest, cp + "IOError", "Member 'MEMBER:ZZ/GOV/00012' has no suitable certificates", faults.Down, faults.NoCertificate},
		{soap, sp + "ServiceFailed.InternalError", "Member 'MEMBER:ZZ/GOV/0001' has no suitable certificates", faults.Down, faults.NoCertificate},
		{soap, sp + "ServiceFailed.CannotCreateSignature", "Signature creation timed out", faults.Transient, ""},
		{soap, cp + "InternalError", "Connection refused", faults.Down, ""},
		{catalog.ListClients, cp + "InternalError", "Connection refused", faults.Transient, ""},
		{soap, cp + "LoggingFailed.TimestamperFailed", "", faults.Ours, faults.Setup},
		{rest, cp + "DatabaseError", "", faults.Ours, faults.Setup},
		{rest, cp + "NetworkError", "Could not connect to any target host", faults.Down, ""},
		{rest, cp + "NetworkError", "Connection reset", faults.Transient, ""},
		{soap, cp + "MaintenanceMode", "ss1 is in maintenance mode", faults.Down, ""},
		{rest, cp + "IOError", "", faults.Transient, ""},
		{soap, cp + "ServiceFailed.DatabaseError", "", faults.Transient, ""},
		{rest, cp + "InternalError", "Invalid character in URI", faults.Ours, ""},
		{catalog.ListClients, cp + "InternalError", "Invalid instance identifier: XX", faults.Ours, ""},
		{soap, cp + "InternalError", "No OCSP response", faults.Transient, ""},
		{soap, sp + "ServiceFailed.UnknownMember", "Client 'x' not found", faults.Down, faults.NotHosted},
		{rest, sp + "ServiceFailed.CannotCreateSignature", "", faults.Down, faults.TokenInactive},
		{soap, sp + "OutdatedGlobalConf", "expired", faults.Down, ""},
		{soap, sp + "LoggingFailed.TimestamperFailed", "", faults.Down, ""},
		{wsdl, sp + "ServiceFailed.SslAuthenticationFailed", "", faults.Down, ""},
		{wsdl, sp + "SslAuthenticationFailed", "", faults.Permanent, ""},
		{soap, sp + "ClientProxyVersionNotSupported", "The minimum supported version is 7.6.0", faults.Ours, ""},
		{rest, sp + "ServiceFailed.InvalidContentType", "application/x-road-rest-request", faults.TooOld, ""},
		{openapi, sp + "ServiceFailed.InvalidContentType", "application/x-road-rest-request", faults.Permanent, ""},
		{rest, sp + "UnknownService", "Unknown service", faults.TooOld, ""},
		{soap, sp + "UnknownService", "Unknown service", faults.Permanent, ""},
		{wsdl, sp + "UnknownService", "Could not find wsdl URL", faults.Permanent, faults.NoSuchService},
		{wsdl, sp + "ServiceType", "Service is a REST service", faults.Permanent, faults.PlainREST},
		{wsdl, sp + "InvalidRequest", "Missing serviceCode", faults.Ours, ""},
		{openapi, sp + "InternalError", "Invalid service type: REST", faults.Permanent, faults.PlainREST},
		{openapi, sp + "InternalError", "Invalid service type: WSDL", faults.Permanent, faults.NoSuchService},
		{openapi, sp + "InternalError", "Service not found", faults.Permanent, faults.NoSuchService},
		{wsdl, sp + "InternalError", "Received HTTP error: 404 - Service not found", faults.Permanent, ""},
		{wsdl, sp + "InternalError", "Received HTTP error: 503", faults.Transient, ""},
		{openapi, sp + "InternalError", "Failed reading service description from http://h:5000. Status: 302", faults.Permanent, ""},
		{openapi, sp + "InternalError", "Failed reading service description from x. Status: 429", faults.Transient, ""},
		{openapi, sp + "InternalError", "Incompatible openapi version", faults.Permanent, ""},
		{wsdl, sp + "InternalError", "Content is not allowed in prolog.", faults.Permanent, ""},
		{wsdl, sp + "InvalidXml", "", faults.Permanent, ""},
		{wsdl, sp + "UnknownHost", "", faults.Transient, ""},
		{openapi, cp + "LoggingFailed", "Message size exceeds maximum loggable size", faults.Permanent, ""},
		{soap, "Something.New", "", faults.Transient, ""},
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
			wantFault(t, body, ask(t.Context(), c, catalog.GetOpenAPI), faults.Permanent, faults.PlainREST)
		}
	}
}

func TestGatewayErrorKeepsItsRetryAfter(t *testing.T) {
	c := serve(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, soapList(""))
	})
	fault := wantFault(t, 503, ask(t.Context(), c, catalog.ListSOAP), faults.Transient, faults.Busy)
	if fault.RetryAfter != 7*time.Second {
		t.Errorf("RetryAfter = %v", fault.RetryAfter)
	}
}

func TestForeignTextIsFitToStore(t *testing.T) {
	text := "a\x00\xff\x1b" + strings.Repeat("ä", 5000)
	fault := classify(catalog.ListREST, catalog.MemberID{}, &refusal{Code: text, Message: text})
	if all := fault.Code + fault.Detail; !utf8.ValidString(all) || strings.ContainsAny(all, "\x00\x1b") || utf8.RuneCountInString(all) > maxCode+maxDetail {
		t.Errorf("fault = %+v", *fault)
	}
}
