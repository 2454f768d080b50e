package portal

import (
	"context"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/service/insight"
)

// chartDays is how far the front page looks back.
const chartDays = 30

// figures keeps the front page's counts, which are costly, and the same for the same grant until the log moves.
type figures = lru.Cache[figuresKey, []insight.Day]

type figuresKey struct {
	head queries.Cursor
	// until is the moment of a past page, and the date of a present one.
	grant, until string
}

func newFigures() *figures {
	kept, _ := lru.New[figuresKey, []insight.Day](256) // the size is positive
	return kept
}

// days gives the figures of the days up to the visit's. They must not be modified.
func (v *visit) days(ctx context.Context) ([]insight.Day, error) {
	head, err := v.Store.Head(ctx)
	if err != nil {
		return nil, err
	}
	last := v.moment().In(v.Timezone)
	key := figuresKey{head, fmt.Sprintf("%t %q %q", v.grant.Admin, v.grant.Client, v.grant.Roots), v.date(last)}
	until := endOfDay(last) // the store's clock may be behind that of whoever wrote the latest entry
	if v.past() {
		key.until = instant(v.at)
		until = last
	}
	if days, known := v.figures.Get(key); known {
		return days, nil
	}
	days, err := v.insight.StatisticsUntil(ctx, last.AddDate(0, 0, -chartDays), until, v.Timezone, "")
	if err == nil {
		v.figures.Add(key, days)
	}
	return days, err
}
