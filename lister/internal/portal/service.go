package portal

import (
	"context"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/service/insight"
)

type serviceView struct {
	subject
	insight.Offer
	messages contract.Messages
	request  []sample
	hosts    []catalog.Record
	versions []insight.Version
	// operations is a page of a REST service's operations. Operation is the one of them that is open.
	operations     []contract.Operation
	previous, next string
	// lacking is the operation that the address names, if this version of the service has none of that name.
	lacking string
}

func (p *portal) service(ctx context.Context, v *visit, s subject) (screen, error) {
	view := serviceView{subject: s}
	var err error
	if view.Offer, err = p.insight.Offer(ctx, s.Record); err != nil {
		return screen{}, err
	}
	if view.versions, err = v.versions(ctx, s.ID); err != nil {
		return screen{}, err
	}
	if view.hosts, err = v.hosts(ctx, s.ID.Parent()); err != nil {
		return screen{}, err
	}
	if view.Contract != nil && s.Type != catalog.SOAP {
		if err := view.openOperation(v); err != nil {
			return screen{}, err
		}
	}
	if view.Operation != nil {
		view.messages = view.Contract.Messages(view.Operation)
	}
	view.request = request(s.Record, view.Offer)
	return screen{section: "/services", body: servicePage(view)}, nil
}

// versions lists a service's versions as they were known at the visit's moment, newest first.
// A change that meant nothing to this service, as elsewhere in a shared WSDL, does not begin one.
func (v *visit) versions(ctx context.Context, id catalog.ID) ([]insight.Version, error) {
	all, err := v.insight.Versions(ctx, id)
	var shown []insight.Version
	for _, version := range slices.Backward(insight.AsOf(all, v.at)) {
		last := len(shown) - 1
		if last >= 0 && version.Level == catalog.LevelNone && shown[last].Until.Equal(version.Since) {
			shown[last].Until = version.Until
			continue
		}
		shown = append(shown, version)
	}
	slices.Reverse(shown)
	return shown, err
}

// openOperation picks the operation that the address names, or else the first, and the page of the list that has it.
func (s *serviceView) openOperation(v *visit) error {
	all := s.Contract.Operations
	after, err := v.number("after")
	if err != nil || len(all) == 0 {
		return err
	}
	name := v.query.Get("operation")
	open := slices.IndexFunc(all, func(o contract.Operation) bool { return o.Name == name })
	if open < 0 { // a link from another date may name an operation that has come or gone since
		s.lacking = name
		open = min(int(after), len(all)-1)
	}
	s.Operation = &all[open]

	first := open - open%pageSize
	s.operations = all[first:min(first+pageSize, len(all))]
	pageFrom := func(position int) string {
		return v.with("operation", "", "field", "", "after", strconv.Itoa(position))
	}
	if first > 0 {
		s.previous = pageFrom(first - pageSize)
	}
	if first+pageSize < len(all) {
		s.next = pageFrom(first + pageSize)
	}
	return nil
}
