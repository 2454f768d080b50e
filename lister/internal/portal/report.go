package portal

import (
	"context"
	"errors"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/service/report"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// monthLayout is how an address and the CSV write a month.
const monthLayout = "2006-01"

// rowsReported is how many rows of each table the page shows. The CSV has them all.
const rowsReported = 100

type reportView struct {
	report.Month
	// names are those of the members that the rows lie under.
	names map[catalog.ID]string
	// earlier and later are the addresses of the months beside it, if they have anything.
	earlier, later string
	// began is the time of the log's first entry. It is zero if there is none.
	began time.Time
}

// logged says how much of the month the log covers, and so the growth and the breaks.
func (r reportView) logged() report.Known {
	switch {
	case r.began.IsZero() || r.began.After(r.Until):
		return report.Unknown
	case r.began.After(r.From):
		return report.Partial
	}
	return report.Complete
}

func (p *portal) mountReport() {
	rule := web.Needs(access.Catalog).Heavy()
	p.page("GET /report", rule, func(ctx context.Context, v *visit) (screen, error) {
		view, err := v.report(ctx)
		return screen{title: v.T("report.title") + ": " + v.Month(view.From), section: "/report", dated: true, body: reportPage(view)}, err
	})
	p.page("GET /report.csv", rule, func(ctx context.Context, v *visit) (screen, error) {
		view, err := v.report(ctx)
		if err != nil {
			return screen{}, err
		}
		v.w.Header().Set("X-Content-Type-Options", "nosniff")
		v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		v.w.Header().Set("Content-Disposition", `attachment; filename="report-`+view.From.Format(monthLayout)+`.csv"`)
		return screen{}, writeReportCSV(v.w, view)
	})
}

// chosenMonth gives the first moment of the month that the address names. Without one, or with one
// that had not begun at the visit's moment, it is the month of that moment.
func (v *visit) chosenMonth() (time.Time, error) {
	moment := v.moment().In(v.Timezone)
	latest := time.Date(moment.Year(), moment.Month(), 1, 0, 0, 0, 0, v.Timezone)
	if v.query.Get("month") == "" {
		return latest, nil
	}
	month, err := time.ParseInLocation(monthLayout, v.query.Get("month"), v.Timezone)
	if err != nil {
		return month, web.Bad("month", errors.New("want a year and a month, such as 2031-04"))
	}
	if month.After(latest) {
		return latest, nil
	}
	return month, nil
}

func (v *visit) report(ctx context.Context) (view reportView, err error) {
	from, err := v.chosenMonth()
	if err != nil {
		return view, err
	}
	sources := report.Sources{Store: v.Store, Insight: v.insight}
	if v.grant.Has(access.Usage) {
		if sources.Usage, err = v.Usage(ctx); err != nil {
			return view, err
		}
	}
	if view.Month, err = sources.Month(ctx, from, v.moment()); err != nil {
		return view, err
	}
	view.began, err = v.firstEntry(ctx, queries.Filter{})
	if err != nil {
		return view, err
	}
	if view.logged() == report.Complete {
		view.earlier = v.with("month", from.AddDate(0, -1, 0).Format(monthLayout))
	}
	next := from.AddDate(0, 1, 0)
	if !next.After(v.moment()) {
		view.later = v.with("month", next.Format(monthLayout))
	}
	view.names, err = v.memberNames(ctx, view.Subjects())
	return view, err
}

func firstRows[T any](rows []T) []T { return rows[:min(len(rows), rowsReported)] }
