package xroad

import (
	"regexp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

// classify sorts X-Road's fault by the first rule that holds. own is the member that we call as.
func classify(call catalog.Call, own catalog.MemberID, r *refusal) *faults.Fault {
	fault := &faults.Fault{Code: foreign(r.Code, maxCode), Detail: foreign(r.Message, maxDetail)}
	code := plainCode(fault.Code)
	from := originOf(call, own, code, fault.Detail)
	found := rules[slices.IndexFunc(rules, func(rule rule) bool { return rule.holds(call, from, code, fault.Detail) })]
	fault.Class, fault.Blame, fault.Reason = found.class, found.blame, found.reason
	fault.Cause, fault.Remedy = found.cause, found.remedy
	if r.Reference != "" {
		fault.Detail = strings.TrimSpace(fault.Detail + " (log reference " + foreign(r.Reference, maxCode) + ")")
	}
	return fault
}

// plainCode writes a fault code in lower case, with a dot on both sides of each segment.
// Codes are CamelCase up to X-Road 7.7 and snake_case from 7.8, and one run meets both.
func plainCode(code string) string {
	code = strings.ReplaceAll(strings.ToLower(code), "_", "")
	prefixEnd := strings.IndexByte(code, ':') // a SOAP fault code may have a namespace prefix
	return "." + code[prefixEnd+1:] + "."
}

// memberWithoutCertificate finds the instance, class and code of the member that a fault says cannot sign.
var memberWithoutCertificate = regexp.MustCompile(`Member '?(?:MEMBER|SUBSYSTEM):([^/]+)/([^/]+)/([^/' ]+).* ` + noCertificate)

// originOf tells who raised a fault.
func originOf(call catalog.Call, own catalog.MemberID, code, message string) origin {
	if strings.HasPrefix(code, ".server.serverproxy.") { // even our own member can be a provider on another server
		return theirServer
	}
	if name := memberWithoutCertificate.FindStringSubmatch(message); name != nil {
		if own == (catalog.MemberID{Instance: name[1], Class: name[2], Code: name[3]}) {
			return ourServer
		}
		return theirServer
	}
	switch {
	case strings.HasPrefix(code, ".client."):
		return ourRequest
	case strings.HasPrefix(code, ".server.clientproxy."), isLocal(call):
		return ourServer
	}
	return anyone
}

func (r rule) holds(call catalog.Call, from origin, code, message string) bool {
	if r.origin != anyone && r.origin != from {
		return false
	}
	if r.calls != nil && !slices.Contains(r.calls, call) {
		return false
	}
	named := r.causes == ""
	for cause := range strings.FieldsSeq(r.causes) {
		named = named || strings.Contains(code, "."+cause+".")
	}
	return named && (r.text == nil || r.text.MatchString(message))
}
