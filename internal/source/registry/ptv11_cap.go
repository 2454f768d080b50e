package registry

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// ptvCap is the most organisations that PTV 11 gives in a reply. With more it fails.
	ptvCap = 100
	// maxPages and maxMatches stop the reading of a list that never ends.
	maxPages   = 100
	maxMatches = 10_000
	indexAge   = 6 * time.Hour
)

var namesTheCap = regexp.MustCompile(`\b100\b|too many (org|res|item|match)`)

func isServerError(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == http.StatusInternalServerError && r.RetryAfter == 0
}

// pastTheCap finds the organisations of a business ID that has more than ptvCap, by reading the whole published list.
// Too many organisations and an outage both give a 500. So it first checks that another ID is answered, and that this
// one fails again.
func (p *ptv11) pastTheCap(ctx context.Context, code string, failure error) ([]ptv11Organization, error) {
	if code == nobody {
		return nil, failure
	}
	if _, err := p.byCode(ctx, nobody); err != nil {
		return nil, err
	}
	found, failure := p.byCode(ctx, code)
	if !isServerError(failure) {
		return found, failure
	}
	listed, err := p.listed(ctx, code)
	if err != nil {
		return nil, err
	}
	found, err = p.family(ctx, code, listed)
	if err != nil {
		return nil, err
	}
	// With no more than ptvCap, the failure had another cause. The result is then not used, since whatever the list
	// omits would be removed.
	if len(found) > ptvCap || len(found) > 0 && namesTheCap.MatchString(ptvMessage(failure, http.StatusInternalServerError)) {
		return found, nil
	}
	return nil, failure
}

// family reads the listed organisations again, along with their parents and departments that have the same business ID.
// The list omits organisations that have no published service.
func (p *ptv11) family(ctx context.Context, code string, listed []string) ([]ptv11Organization, error) {
	var queue []string
	seen := map[string]bool{"": true}
	add := func(guid string) {
		if !seen[guid] {
			seen[guid] = true
			queue = append(queue, guid)
		}
	}
	for _, guid := range listed {
		add(guid)
	}
	var found []ptv11Organization
	for len(queue) > 0 {
		if len(seen) > maxMatches {
			return nil, p.invalid("has more organisations for one business ID than the limit of 10,000", "")
		}
		batch, rest, err := p.byGUIDs(ctx, queue)
		if err != nil {
			return nil, err
		}
		queue = rest
		for _, o := range batch {
			if o.BusinessCode != code {
				continue
			}
			found = append(found, o)
			add(o.ParentOrganizationID)
			for _, part := range o.SubOrganizations {
				add(part.ID)
			}
		}
	}
	return found, nil
}

// byGUIDs reads as many of guids as one call may, and gives back the rest.
func (p *ptv11) byGUIDs(ctx context.Context, guids []string) (found []ptv11Organization, rest []string, err error) {
	n := min(len(guids), ptvCap)
	found, err = p.several(ctx, p.organizations.JoinPath("list"), url.Values{"guids": {strings.Join(guids[:n], ",")}})
	if ptvMessage(err, http.StatusNotFound) != "" {
		err = nil // any 404 from PTV means "none" here, since this address has answered other calls
	}
	return found, guids[n:], err
}

// A ptvIndex maps business IDs to the organisations in the published list. The list has no business IDs, so each
// organisation must be read. One index serves every ID, and after a failure its building resumes where it stopped.
type ptvIndex struct {
	begun  time.Time
	unread []string
	byCode map[string][]string
}

func (p *ptv11) listed(ctx context.Context, code string) ([]string, error) {
	var index *ptvIndex
	select {
	case index = <-p.index:
		defer func() { p.index <- index }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if time.Since(index.begun) > indexAge {
		guids, err := p.list(ctx)
		if err != nil {
			return nil, err
		}
		index = &ptvIndex{time.Now(), guids, map[string][]string{}}
	}
	for len(index.unread) > 0 {
		batch, rest, err := p.byGUIDs(ctx, index.unread)
		if err != nil {
			return nil, err
		}
		index.unread = rest
		for _, o := range batch {
			index.byCode[o.BusinessCode] = append(index.byCode[o.BusinessCode], o.ID)
		}
	}
	return index.byCode[code], nil
}

// list gives the GUIDs on every page of the published list.
func (p *ptv11) list(ctx context.Context) ([]string, error) {
	var guids []string
	for page := 1; ; page++ {
		var reply struct {
			PageCount int
			ItemList  []struct{ ID string }
		}
		if err := p.getJSON(ctx, p.organizations, url.Values{"page": {strconv.Itoa(page)}}, &reply); err != nil {
			return nil, err
		}
		if len(reply.ItemList) == 0 || reply.PageCount < page || reply.PageCount > maxPages {
			return nil, p.invalid("sent a list of organisations whose pages do not add up", "")
		}
		for _, item := range reply.ItemList {
			guids = append(guids, item.ID)
		}
		if page == reply.PageCount {
			slices.Sort(guids)
			return slices.Compact(guids), nil
		}
	}
}
