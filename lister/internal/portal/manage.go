package portal

import (
	"context"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/lister/internal/web"
)

// The administration is a row of tabs. Each is a manage_ file, whose mount method Mount calls.

// tab adds a page to the administration.
func (p *portal) tab(title, path string, show func(context.Context, *visit) (templ.Component, error)) {
	p.tabs = append(p.tabs, link{title, path})
	p.page("GET "+path, web.Admin, func(ctx context.Context, v *visit) (screen, error) {
		body, err := show(ctx, v)
		return manageScreen(title, path, body), err
	})
}

func manageScreen(title, tab string, body templ.Component) screen {
	return screen{title: title + " · Manage", section: "/manage", body: managePage(tab, body)}
}
