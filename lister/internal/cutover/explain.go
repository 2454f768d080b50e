package cutover

import (
	"net/http"
	"strings"
)

// The labels of differences that are expected. All but the first two are corrected defects.
const (
	labelTiming       = "timing"
	labelErrorLog     = "own-error-log"
	labelOpenAPI      = "openapi-change"
	labelOrphan       = "removed-with-subsystem"
	labelFalseRemoval = "false-removal"
	labelKept         = "description-kept"
	labelEndpoint     = "removed-endpoint"
	labelType         = "service-type"
	labelProvider     = "provider"
	labelDaily        = "daily-figures"
	labelOrganization = "organization-details"
	labelNumber       = "code-as-text"
)

// explainOperation returns the label for any difference in an answer that each system computes in its own way.
func (c *comparison) explainOperation(n *node) string {
	switch {
	case c.operation == "GetErrors" || c.operation == "listErrors":
		return labelErrorLog
	case strings.HasPrefix(n.name, "numberOf") || strings.HasPrefix(n.name, "Number of") || n.name == "distinctServiceStatisticsList":
		return labelDaily
	case strings.HasPrefix(c.operation, "Has") || c.operation == "getOrganizationChanges":
		return labelTiming
	case n.within(func(n *node) bool { return n.name == "addresses" || n.name == "liquidations" }):
		return labelOrganization
	}
	return ""
}

func (c *comparison) explainFault(oldFault, ourFault string, oldStatus, ourStatus int) string {
	// GetErrors answers with a fault if the list is empty.
	listed := func(fault string, status int) bool {
		return fault == "" && status == http.StatusOK || strings.HasPrefix(fault, "ErrorLog entries since")
	}
	if c.operation == "GetErrors" && listed(oldFault, oldStatus) && listed(ourFault, ourStatus) {
		return labelErrorLog
	}
	return ""
}

func (c *comparison) explainValues(d difference) string {
	name := d.old.name
	switch {
	case d.old.kind == "number" && d.old.text == d.ours.text && name != "serviceVersion":
		return labelNumber
	case name == "serviceType" && retyped(d.old.text, d.ours.text), name == "type" && c.operation == "GetServiceType":
		return labelType
	case name == "provider":
		return labelProvider
	case name == "openapi" && d.old.text == "":
		return labelKept
	case (name == "active" || name == "Service active") && d.ours.text == "false" && orphaned(d.ours.parent):
		return labelOrphan
	}
	return c.explainOperation(d.old)
}

func (c *comparison) explainAlone(d difference, otherParent *node) string {
	n, onlyOld := d.either(), d.ours == nil
	oldParent, ourParent := otherParent, n.parent
	if onlyOld {
		oldParent, ourParent = ourParent, oldParent
	}
	described := n.name == "wsdl" || n.name == "openapi"
	switch {
	case n.name == "member" && c.operation == "ListMembers":
		return c.explainMatch(n, onlyOld)
	case n.name == "removed" && !onlyOld && orphaned(ourParent):
		return labelOrphan
	case n.name == "removed" && onlyOld && c.time(ourParent.child("fetched")).After(c.time(n)):
		return labelFalseRemoval
	case described && retyped(oldParent.value("serviceType"), ourParent.value("serviceType")),
		described && onlyOld && oldParent.child("wsdl") != nil && oldParent.child("openapi") != nil:
		return labelType
	case n.name == "endpointList" && onlyOld:
		return labelEndpoint
	case onlyOld && c.laterThanItsDay(n):
		return labelDaily
	case onlyOld && n.child("fetched") != nil && c.time(n.child("fetched")).Before(c.imported) && n.parent.within(isRegistered):
		return labelOrganization // the old system never removes an entry; it only stops fetching it
	}
	return c.explainOperation(n)
}

// explainMatch returns the label for a member that only one system matched.
func (c *comparison) explainMatch(member *node, onlyOld bool) string {
	lately := member.holds(func(n *node) bool { return n.name == "changed" && c.sinceImport(n) })
	switch {
	case onlyOld && lately && c.end.Before(c.now):
		return labelTiming // we may have seen it after the window's end
	case onlyOld:
		return ""
	case !member.holds(func(n *node) bool { return c.inWindow(n) && n.parent.name != "openapi" }):
		return labelOpenAPI
	case lately && (c.start.After(c.imported) || c.end.Before(c.now)):
		return labelTiming
	}
	return ""
}

// retyped reports whether two types differ in a way that the old system's keeping a service's first type explains.
func retyped(old, ours string) bool {
	return old != ours && (old == "UNKNOWN" || old == "SOAP" && ours != "UNKNOWN" || old == "OPENAPI" && ours == "REST")
}

// orphaned reports whether a service, or its description, lies under a removed subsystem.
func orphaned(n *node) bool {
	return n.value("Subsystem active") == "false" || n.parent.within(func(above *node) bool {
		return above.child("subsystemCode") != nil && (above.child("removed") != nil || above.value("active") == "false")
	})
}

// laterThanItsDay reports whether a member is listed under a day that began before it was created.
func (c *comparison) laterThanItsDay(n *node) bool {
	created, day := n.child("created"), n.parent.child("date")
	if n.name == "row" {
		created, day = n.child("Member created"), n.child("date")
	}
	return day != nil && created != nil && !c.time(created).Before(c.time(day))
}

func isRegistered(n *node) bool {
	return strings.HasPrefix(n.name, "organization") || strings.HasPrefix(n.name, "company")
}
