package portal

import "context"

// follow tells what to do with the feed of a filter, since a browser shows a feed as raw XML.
func (p *portal) follow(ctx context.Context, v *visit) (screen, error) {
	selected, err := v.selection(ctx)
	if err != nil {
		return screen{}, err
	}
	feed := feedOf(selected.Filter)
	return screen{title: v.T("follow.title"), section: "/changes", feed: feed, body: followPage(selected.Filter, feed)}, nil
}
