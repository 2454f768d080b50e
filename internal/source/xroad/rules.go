package xroad

import (
	"regexp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// An origin is who raised a fault, as the start of its code tells.
type origin int

const (
	anyone origin = iota
	ourRequest
	ourServer
	theirServer
)

// A rule classifies the faults that meet all its conditions. An empty condition always holds.
type rule struct {
	origin origin
	causes string         // any of these, in any segment of the code, in lower case without "_"
	text   *regexp.Regexp // in the message
	calls  []catalog.Call

	class         faults.Class
	blame         faults.Blame
	reason        faults.Reason
	cause, remedy string
}

func saying(pattern string) *regexp.Regexp { return regexp.MustCompile("(?is)" + pattern) }

func on(calls ...catalog.Call) []catalog.Call { return calls }

const (
	us       = faults.BlameUs
	provider = faults.BlameProvider

	hostStatus = `(Received HTTP error|Failed reading service description.*Status): *`
	xmlParser  = `SAXParse|DOCTYPE|in prolog|Premature end|XML document structures|well-formed|` +
		`element type|The entity|entity (name|reference)|UTF-8 sequence|invalid XML char|trailing section`

	noCertificate = `has no suitable certificates`
	// signingError is how a failure to sign reads inside IOError, which wraps it in every REST call.
	signingError = `cannot_?create_?signature|signature creation|\bsigner\b|token.* not (active|available|found)`
	// javaCannotConnect is Java's bare text, which names no host or port.
	javaCannotConnect = `^(java\.net\.\w+: )?(Connection refused|Connect(ion)? timed out|No route to host|Read timed out)`

	checkOurSigning = "Log in to its token, and check our member's signing certificate and its OCSP status."
	readProxyLog    = "If this lasts, look up the message id in the proxy logs of both Security Servers."
	checkRequest    = "Check --client, and that nothing between xrcat and the Security Server alters requests."
	mendDocument    = "The provider should correct the description and refresh it on its Security Server."
	checkDocURL     = "The provider should check the description's URL on its Security Server, and the host that serves it."
	checkServices   = "The provider should check that all its Security Servers offer the same services, and refresh their descriptions."
	upgrade         = "The provider should upgrade its Security Server."
)

var (
	descriptions = on(catalog.GetWSDL, catalog.GetOpenAPI)
	// relayed are the calls that our server passes on to a provider.
	relayed = on(catalog.ListSOAP, catalog.ListREST, catalog.GetWSDL, catalog.GetOpenAPI, usage.MonitoringCall)
)

// rules are tried in order, and the last takes everything. HTTP statuses play no part: the
// same fault comes as 200, 400 or 500, depending on the protocol and the servers' versions.
var rules = []rule{
	{
		causes: "loggingfailed", text: saying(`exceeds maximum loggable size`), class: faults.Permanent, blame: provider,
		cause:  "the reply is larger than a Security Server's message log allows",
		remedy: "The provider should make the description smaller, or the server that refused it should raise max-loggable-message-body-size.",
	},

	// Operational monitoring.
	{
		origin: ourServer, causes: "unknownmember", text: saying(`Client .* not found`), calls: on(usage.MonitoringCall),
		class: faults.Ours, blame: us, reason: faults.Setup, cause: "the client that asks for usage is not registered on our Security Server",
		remedy: "Check --usage-client, letter case included, and that this client is registered and enabled on the server.",
	},
	{
		origin: theirServer, causes: "accessdenied", calls: on(usage.MonitoringCall), class: faults.Permanent, blame: faults.BlameUnknown,
		cause:  "the Security Server does not let us read its operational data",
		remedy: "Name the central monitoring client in --usage-client, or ask the server's owner.",
	},
	{
		origin: theirServer, causes: "unknownservice", calls: on(usage.MonitoringCall), class: faults.Permanent, blame: provider,
		cause: "the Security Server offers no operational monitoring", remedy: "Its owner should install the add-on for operational monitoring.",
	},

	// Our request.
	{
		causes: "invalidhttpmethod", calls: on(catalog.GlobalConf), class: faults.Permanent, blame: us, reason: faults.NotOffered,
		cause:  "our Security Server does not serve the global configuration",
		remedy: "To learn about servers too, install the message log add-on on it. Everything else works without.",
	},
	{origin: ourRequest, class: faults.Ours, blame: us, cause: "our Security Server refused the request as malformed", remedy: checkRequest},
	{
		origin: ourServer, causes: "invalidclientidentifier", class: faults.Ours, blame: us,
		cause: "our Security Server found no usable client identifier in the request", remedy: checkRequest,
	},
	{
		origin: theirServer, causes: "invalidrequest", class: faults.Ours, blame: us,
		cause: "the provider's Security Server refused the request as incomplete", remedy: checkRequest,
	},

	// Our server. What it reports under ServiceFailed happened beyond it, so is never our set-up.
	{
		origin: ourServer, causes: "servicefailed", class: faults.Transient, blame: faults.BlameUnknown,
		cause: "the exchange between the two Security Servers broke", remedy: readProxyLog,
	},
	{
		origin: ourServer, causes: "unknownmember", text: saying(`Could not find addresses|suitable address`),
		class: faults.Down, blame: provider, reason: faults.NotHosted,
		cause:  "the subsystem is disabled, or is on no Security Server that has an address",
		remedy: "The provider should register or enable the subsystem on a Security Server.",
	},
	{
		origin: ourServer, causes: "unknownmember", text: saying(`Client .* not found`), class: faults.Ours, blame: us, reason: faults.Setup,
		cause:  "our client is not registered on our Security Server",
		remedy: "Check --client, letter case included, and that this client is registered and enabled on the server.",
	},
	{
		causes: "invalidsecurityserver", class: faults.Down, blame: provider, reason: faults.NotHosted,
		cause:  "the Security Server that was asked does not host the subsystem",
		remedy: "If this lasts, the provider should check the subsystem's registration on that server.",
	},
	{
		origin: ourServer, causes: "sslauthenticationfailed", text: saying(`Security server has no`),
		class: faults.Ours, blame: us, reason: faults.Setup,
		cause:  "our Security Server has no valid authentication certificate",
		remedy: "Check its token, and that its authentication certificate is registered, active and has a good OCSP status.",
	},
	{
		origin: ourServer, causes: "sslauthenticationfailed", text: saying(`specifies HTTPS|IS certificates|TLS certificate is`),
		class: faults.Ours, blame: us, reason: faults.Setup,
		cause:  "our Security Server does not accept our connection type or client certificate",
		remedy: "Use an https URL in --server with --client-cert and --client-key, and upload that certificate for our client on the server.",
	},
	{
		origin: ourServer, causes: "sslauthenticationfailed certvalidation invalidcertpath", class: faults.Down, blame: provider,
		cause:  "the provider's Security Server failed the TLS handshake or the certificate checks",
		remedy: "The provider should check its server's authentication certificate and that certificate's OCSP status.",
	},
	{
		origin: ourServer, causes: "outdatedglobalconf globalconfoutdated", text: saying(`instance`), class: faults.Ours, blame: us,
		cause:  "our Security Server's global configuration for that instance has expired",
		remedy: "Check that the server can download that instance's configuration.",
	},
	{
		origin: ourServer, causes: "outdatedglobalconf globalconfoutdated", class: faults.Ours, blame: us, reason: faults.Setup,
		cause:  "our Security Server's global configuration has expired",
		remedy: "Check that its configuration client is running and can reach the Central Server.",
	},
	{
		origin: ourServer, text: saying(noCertificate), class: faults.Ours, blame: us, reason: faults.Setup,
		cause: "our member has no usable signing certificate on our Security Server", remedy: checkOurSigning,
	},
	// A signer under load can fail one call and sign the next, so these two end a run only after their retries.
	{
		origin: ourServer, causes: "cannotcreatesignature", class: faults.Transient, blame: us, reason: faults.Setup,
		cause: "our Security Server cannot sign messages", remedy: checkOurSigning,
	},
	{
		origin: ourServer, causes: "ioerror", text: saying(signingError), class: faults.Transient, blame: us, reason: faults.Setup,
		cause: "our Security Server cannot sign messages", remedy: checkOurSigning,
	},
	{
		origin: ourServer, causes: "loggingfailed databaseerror", class: faults.Ours, blame: us, reason: faults.Setup,
		cause:  "our Security Server cannot log messages or use its database",
		remedy: "Check its time-stamping service, database and disk space.",
	},
	{
		origin: ourServer, causes: "networkerror unknownhost", text: saying(`Could not connect to any target host`),
		class: faults.Down, blame: provider,
		cause:  "the provider's Security Server could not be reached",
		remedy: "The provider should check that its server is running, and open to ours on ports 5500 and 5577.",
	},
	// Before a first call, our server fetches the provider's OCSP response from the provider's own port 5577.
	{
		origin: ourServer, causes: "internalerror", text: saying(javaCannotConnect), calls: relayed, class: faults.Down, blame: provider,
		cause:  "our Security Server could not fetch the certificate status from the provider's server",
		remedy: "The provider should open port 5577 of its Security Server to ours. Our own firewall must let that connection out.",
	},
	{
		origin: ourServer, causes: "maintenancemode", class: faults.Down, blame: provider,
		cause: "the provider's Security Server is in maintenance mode", remedy: "None is needed: it is asked again in the next run.",
	},
	{
		origin: ourServer, causes: "internalerror", text: saying(`instance identifier`), class: faults.Ours, blame: us,
		cause:  "our Security Server does not know that X-Road instance",
		remedy: "Check --instance and --client, letter case included, and the server's allowed-federations setting.",
	},
	{
		origin: ourServer, causes: "internalerror", text: saying(`Invalid request URI|Invalid Client Id|Invalid character`),
		class: faults.Ours, blame: us,
		cause:  "our Security Server refused an identifier in the request",
		remedy: "Check --client. If other providers answer, this one's identifier has characters that the server does not allow.",
	},
	{
		origin: ourServer, causes: "networkerror ioerror httperror inconsistentresponse", class: faults.Transient, blame: faults.BlameUnknown,
		cause: "the exchange between the two Security Servers broke", remedy: readProxyLog,
	},

	// The provider's server.
	{
		origin: theirServer, causes: "unknownmember", class: faults.Down, blame: provider, reason: faults.NotHosted,
		cause:  "the subsystem is not active on the provider's Security Server",
		remedy: "The provider should enable the subsystem there, or unregister it from that server.",
	},
	{
		origin: theirServer, text: saying(noCertificate), class: faults.Down, blame: provider, reason: faults.NoCertificate,
		cause:  "the provider has no usable signing certificate on its Security Server",
		remedy: "The provider should renew or activate its member's signing certificate, and check its OCSP status.",
	},
	{
		origin: theirServer, causes: "cannotcreatesignature", text: saying(`timed out`), class: faults.Transient, blame: provider,
		cause:  "the signer of the provider's Security Server timed out",
		remedy: "If this lasts, the provider should check the load on its server and on its signing device.",
	},
	{
		origin: theirServer, causes: "cannotcreatesignature", class: faults.Down, blame: provider, reason: faults.TokenInactive,
		cause:  "the provider's Security Server cannot sign messages",
		remedy: "The provider should log in to its token, and check its signing certificate.",
	},
	{
		origin: theirServer, causes: "outdatedglobalconf globalconfoutdated", class: faults.Down, blame: provider,
		cause:  "the global configuration on the provider's Security Server has expired",
		remedy: "The provider should check that its server can reach the Central Server.",
	},
	{
		origin: theirServer, causes: "loggingfailed databaseerror", class: faults.Down, blame: provider,
		cause:  "the provider's Security Server cannot log messages or use its database",
		remedy: "The provider should check its time-stamping service, database and disk space.",
	},
	{
		origin: theirServer, causes: "servicefailed.sslauthenticationfailed", class: faults.Down, blame: provider,
		cause:  "the provider's Security Server rejects our server's certificate",
		remedy: "The provider should check its global configuration. If every provider does this, check our server's authentication certificate.",
	},
	{
		origin: theirServer, causes: "sslauthenticationfailed", calls: descriptions, class: faults.Permanent, blame: provider,
		cause:  "the provider's Security Server does not trust the host of the description",
		remedy: "The provider should upload that host's TLS certificate to its Security Server.",
	},
	{
		origin: theirServer, causes: "clientproxyversionnotsupported", class: faults.Ours, blame: us,
		cause: "our Security Server is too old for this provider", remedy: "Upgrade our Security Server.",
	},
	{
		origin: theirServer, causes: "invalidcontenttype unknownservice", calls: on(catalog.ListREST), class: faults.TooOld, blame: provider,
		cause: "the provider's Security Server is too old to list REST services", remedy: upgrade,
	},
	{
		origin: theirServer, causes: "invalidcontenttype", calls: on(catalog.GetOpenAPI), class: faults.Permanent, blame: provider,
		cause: "the provider's Security Server is too old to serve OpenAPI descriptions", remedy: upgrade,
	},
	{
		origin: theirServer, causes: "unknownservice", calls: on(catalog.ListSOAP), class: faults.Permanent, blame: provider,
		cause: "the provider's Security Server offers no metaservices", remedy: "The provider should install the metaservices add-on.",
	},

	// A description.
	{
		origin: theirServer, causes: "servicetype internalerror", text: saying(`Invalid service type: REST|is a REST service`), calls: descriptions,
		class: faults.Permanent, blame: provider, reason: faults.PlainREST,
		cause:  "it is a REST service without such a description",
		remedy: "None is needed, though the provider could publish an OpenAPI description.",
	},
	{
		origin: theirServer, causes: "unknownservice", calls: descriptions,
		class: faults.Permanent, blame: provider, reason: faults.NoSuchService,
		cause: "the Security Server that answered does not know the service", remedy: checkServices,
	},
	{
		origin: theirServer, causes: "internalerror", text: saying(`^Service not found|Invalid service type: WSDL`), calls: descriptions,
		class: faults.Permanent, blame: provider, reason: faults.NoSuchService,
		cause: "the Security Server that answered does not know the service", remedy: checkServices,
	},
	{
		origin: theirServer, text: saying(hostStatus + `(5\d\d|408|429)`), class: faults.Transient, blame: provider,
		cause: "the host of the description is failing or overloaded", remedy: checkDocURL,
	},
	{
		origin: theirServer, text: saying(hostStatus + `\d`), class: faults.Permanent, blame: provider,
		cause: "the description is missing, moved or forbidden at the address that the provider registered", remedy: checkDocURL,
	},
	{
		origin: theirServer, causes: "invalidxml", calls: descriptions, class: faults.Permanent, blame: provider,
		cause: "the provider's Security Server cannot parse the description", remedy: mendDocument,
	},
	{
		origin: theirServer, causes: "internalerror", text: saying(`Incompatible openapi version|Failed overwriting origin URL|Can't parse url|` + xmlParser),
		calls: descriptions, class: faults.Permanent, blame: provider,
		cause: "the provider's Security Server cannot parse the description", remedy: mendDocument,
	},
	{
		origin: theirServer, causes: "networkerror ioerror unknownhost", calls: descriptions, class: faults.Transient, blame: provider,
		cause: "the provider's Security Server cannot reach the host of the description", remedy: checkDocURL,
	},
	{
		origin: theirServer, text: saying(`Failed reading service description`), class: faults.Transient, blame: provider,
		cause: "the provider's Security Server could not read the description", remedy: checkDocURL,
	},

	{
		origin: theirServer, class: faults.Transient, blame: provider,
		cause: "the provider's Security Server reported an error", remedy: readProxyLog,
	},
	{
		origin: ourServer, class: faults.Transient, blame: faults.BlameUnknown,
		cause: "our Security Server could not complete the call", remedy: readProxyLog,
	},
	{
		class: faults.Transient, blame: faults.BlameUnknown,
		cause: "the call was refused with a fault that xrcat does not know", remedy: readProxyLog,
	},
}
