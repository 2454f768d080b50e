package portal

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/internal/model/access"
)

func (p *portal) mountActs() {
	p.tab("Audit log", "/manage/acts", func(ctx context.Context, v *visit) (templ.Component, error) {
		before, err := v.number("after")
		if err != nil {
			return nil, err
		}
		acts, err := p.Store.Acts(ctx, before, pageSize+1)
		return actsPage(cut(v, acts, func(a access.Act) string { return strconv.FormatInt(a.ID, 10) })), err
	})
}

// nameOfAct writes an action such as issue-token in words. An entry from before actions were kept has only its route.
func nameOfAct(a access.Act) string {
	return cmp.Or(capital(strings.ReplaceAll(a.Action, "-", " ")), a.What)
}

func describeChange(c access.ValueChange) string {
	quote := func(value string) string {
		if value == "" {
			return "nothing"
		}
		return "“" + shorten(value, 200) + "”"
	}
	return c.Field + ": from " + quote(c.From) + " to " + quote(c.To)
}
