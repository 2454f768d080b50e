package portal

import (
	"cmp"
	"context"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/description"
)

// longestTitle is how many characters of a title a list shows.
const longestTitle = 120

// contractsOf reads each description once, however many of the records share it. It leaves out what the visitor may not see.
func (v *visit) contractsOf(ctx context.Context, records []catalog.Record) (map[catalog.ID]*contract.Contract, error) {
	read := map[catalog.Digest]*contract.Contract{}
	byRecord := map[catalog.ID]*contract.Contract{}
	for _, r := range records {
		if r.Description == "" || !v.grant.Covers(access.Descriptions, r.ID) {
			continue
		}
		if _, known := read[r.Description]; !known {
			offer, err := v.insight.Offer(ctx, r)
			if err != nil {
				return nil, err
			}
			read[r.Description] = offer.Contract
		}
		byRecord[r.ID] = read[r.Description]
	}
	return byRecord, nil
}

// titles gives the title of each record that has one.
func (v *visit) titles(ctx context.Context, records []catalog.Record) (map[catalog.ID]string, error) {
	described, err := v.contractsOf(ctx, records)
	titles := map[catalog.ID]string{}
	for _, r := range records {
		titles[r.ID] = v.titleOf(r, described[r.ID])
	}
	return titles, err
}

// titleOf is what people have called a service, or else what its description does. It is empty if that only repeats the code.
func (v *visit) titleOf(r catalog.Record, c *contract.Contract) string {
	title := cmp.Or(r.Annotations.Title, v.describedTitle(r.ID.Service(), c))
	if r.Name != "" || title == r.ID.Service().Code {
		return ""
	}
	return shorten(title, longestTitle)
}

func (v *visit) describedTitle(id catalog.ServiceID, c *contract.Contract) string {
	if c == nil {
		return ""
	}
	if c.Format != description.WSDL {
		return c.Title
	}
	operation, found := c.Operation(id.Code, id.Version)
	if !found {
		return ""
	}
	return v.operationTitle(operation)
}

// operationTitle prefers the title in the visitor's language.
func (v *visit) operationTitle(o *contract.Operation) string {
	for _, title := range o.Titles {
		base, _, _ := strings.Cut(title.Language, "-")
		if strings.EqualFold(base, v.Code()) {
			return title.Text
		}
	}
	return o.Title
}
