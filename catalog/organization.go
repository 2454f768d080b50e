package catalog

// Organization is what a registry says about a member.
type Organization struct {
	// Code is the business ID or registry code, which is also its members' code.
	Code string `json:"code,omitempty"`
}

// differences names the parts in which o and other disagree.
func (o Organization) differences(other Organization) []string {
	return differing(part{"code", o.Code == other.Code})
}

// tidy puts lists in one order, since a registry's order means nothing.
func (o Organization) tidy() Organization { return o }
