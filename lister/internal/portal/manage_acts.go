package portal

import (
	"context"
	"strconv"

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
