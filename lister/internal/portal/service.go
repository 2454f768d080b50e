package portal

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/lister/internal/web"
)

type serviceView struct {
	subject
	insight.Offer
	messages contract.Messages
	request  []sample
	// operations is a page of a REST service's, of which Operation is the one that is open.
	operations []contract.Operation
	next       string
	versions   []insight.Version
}

func (p *portal) service(ctx context.Context, v *visit, s subject) (screen, error) {
	view := serviceView{subject: s}
	var err error
	if view.Offer, err = p.insight.Offer(ctx, s.Record); err != nil {
		return screen{}, err
	}
	if view.versions, err = p.insight.Versions(ctx, s.ID); err != nil {
		return screen{}, err
	}
	view.versions = slices.DeleteFunc(view.versions, func(version insight.Version) bool { return v.past() && version.Since.After(v.at) })
	if view.Contract != nil && s.Type != catalog.SOAP {
		if err := view.openOperation(v); err != nil {
			return screen{}, err
		}
	}
	body := ""
	if view.Operation != nil {
		view.messages, body = view.Contract.Messages(view.Operation), view.Contract.Example(view.Operation)
	}
	view.request = request(s.Record, view.Operation, view.messages.Input, body)
	return screen{section: "/services", body: servicePage(view)}, nil
}

// openOperation picks the operation that the address names, or else the first, and the page of the list that has it.
func (s *serviceView) openOperation(v *visit) error {
	all := s.Contract.Operations
	if len(all) == 0 {
		return nil
	}
	after, err := v.number("after")
	if err != nil {
		return err
	}
	open := min(int(after), len(all)-1)
	if name := v.query.Get("operation"); name != "" {
		if open = slices.IndexFunc(all, func(o contract.Operation) bool { return o.Name == name }); open < 0 {
			return web.Bad("operation", errors.New("this version of the service has none of that name"))
		}
	}
	first := open - open%pageSize
	s.Operation, s.operations = &all[open], all[first:min(first+pageSize, len(all))]
	if len(all) > pageSize {
		s.next = v.with("operation", "", "after", strconv.Itoa((first+len(s.operations))%len(all)))
	}
	return nil
}

// isProtocol tells X-Road's own headers, which every SOAP operation has, from a service's fields.
func isProtocol(f contract.Field) bool {
	return f.In == "header" && slices.Contains([]string{
		"client", "service", "id", "userId", "issue", "protocolVersion", "requestHash", "securityServer", "centralService", "representedParty",
	}, f.Name) && f.Namespace != ""
}

// openFields is how many fields of a tree show before the rest are folded.
const openFields = 40

// openDepth is how many levels of a tree fit in openFields. The first two always show.
func openDepth(level []contract.Field) (depth int) {
	for shown := len(level); len(level) > 0; depth++ {
		var below []contract.Field
		for _, f := range level {
			below = append(below, f.Children...)
		}
		if shown += len(below); shown > openFields && depth > 0 {
			break
		}
		level = below
	}
	return depth
}

func occurrence(f contract.Field) string {
	switch {
	case f.MaxOccurs == contract.Unbounded:
		return "list"
	case f.MaxOccurs > 1:
		return "up to " + number(f.MaxOccurs)
	}
	return ""
}

// traits are what else is to be said of a field, in a word or two each.
func traits(f contract.Field) string {
	when := func(is bool, word string) string {
		if is {
			return word
		}
		return ""
	}
	return joined(" · ", append([]string{
		f.In, f.MediaType, occurrence(f), when(f.Choice, "one of several"), when(f.Nillable, "nullable"), when(f.Recursive, "repeats a type above"),
		when(f.Unresolved, "type is in another document"), when(f.Truncated, "more in the description"),
	}, f.Constraints...)...)
}
