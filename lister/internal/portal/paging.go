package portal

import (
	"net/url"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// pageSize is the length of a list's page.
const pageSize = 50

// A list is read forwards only, from its parameter after. So that every list can have a link to the previous page,
// the parameter back repeats the after of each page that the reader came through, from the second on.
// longestTrail bounds those in bytes: past it the oldest are dropped, and going back then ends on the first page.
const longestTrail = 3000

// nextPage is the address of the page that starts after a key.
func (v *visit) nextPage(after string) string {
	var trail []string
	if v.query.Get("after") != "" {
		trail = append(trail, v.query["back"]...)
		trail = append(trail, v.query.Get("after"))
	}
	for len(url.Values{"back": trail}.Encode()) > longestTrail {
		trail = trail[1:]
	}
	return v.pageAt(after, trail)
}

// previousPage is the address of the page that the reader came from. It is empty on the first page.
func (v *visit) previousPage() string {
	if v.query.Get("after") == "" {
		return ""
	}
	trail := v.query["back"]
	if len(trail) == 0 {
		return v.with()
	}
	last := len(trail) - 1
	return v.pageAt(trail[last], trail[:last])
}

func (v *visit) pageAt(after string, trail []string) string {
	page := v.with("after", after)
	if len(trail) == 0 {
		return page
	}
	return page + "&" + url.Values{"back": trail}.Encode()
}

// cut shortens a list, of which one more than a page was asked for, and gives the next page's address.
func cut[T any](v *visit, items []T, after func(last T) string) (page []T, next string) {
	list := web.PageOf(items, pageSize, after)
	if list.Next != "" {
		next = v.nextPage(list.Next)
	}
	return list.Items, next
}

// cutAt gives the page of a whole list that the address asks for by position.
func cutAt[T any](v *visit, items []T) (page []T, next string, err error) {
	first, err := v.number("after")
	rest := items[min(int(first), len(items)):]
	page, next = cut(v, rest, func(T) string { return strconv.FormatInt(first+pageSize, 10) })
	return page, next, err
}

func afterID(r catalog.Record) string { return string(r.ID) }
