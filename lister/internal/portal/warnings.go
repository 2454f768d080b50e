package portal

import (
	"context"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/service/insight"
)

// warnings are what a record's page says of its coming end, or of a coming break.
type warnings struct {
	annotation.Deprecation
	coming []insight.ComingBreak
}

// warningsOf works them out for a record, given its member and its subsystem.
func (v *visit) warningsOf(ctx context.Context, r catalog.Record, above []catalog.Record) (w warnings, err error) {
	lineage := append(slices.Clone(above), r)
	slices.Reverse(lineage)
	if annotation.Takes(r.Kind) {
		w.Deprecation = annotation.DeprecationOf(lineage...)
	}
	if r.Kind != catalog.KindService {
		return w, nil
	}
	offer, err := v.insight.Offer(ctx, r)
	w.Operations = offer.Deprecated()
	if err != nil || v.past() { // what is coming is known only of the present
		return w, err
	}
	w.coming, err = v.insight.ComingBreaks(ctx, r.ID, v.Previews.InTest(r.ID))
	return w, err
}

// sunsetDay writes a sunset, which is a day in no zone.
func (v *visit) sunsetDay(date string) string {
	day, _ := time.Parse(time.DateOnly, date) // the annotation's rules have checked it
	return v.Day(day)
}
