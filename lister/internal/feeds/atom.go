package feeds

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const (
	atomPath = "/v1/changes.atom"
	atomType = "application/atom+xml; charset=utf-8"
	// maxCauses is how many an entry spells out.
	maxCauses = 20
)

// AtomPaging is the parameters that choose a page of a feed.
type AtomPaging struct {
	// Explaining an entry takes reads of its own, so a page is shorter than those of other lists.
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"200"`
	After string `query:"after" doc:"From the next link of the page before"`
}

type atomInput struct {
	Asked
	web.Filters
	AtomPaging
}

type watchFeedInput struct {
	WatchPath
	Key string `query:"key" required:"true" doc:"From the watch's feed"`
	AtomPaging
}

// An atomSource says which entries a feed has, and where it is served.
type atomSource struct {
	filter queries.Filter
	title  string
	// selection names the filter, in the feed's id and in the link to its page.
	selection url.Values
	// path and query are the feed's own address.
	path  string
	query url.Values
}

type atomFeed struct {
	XMLName   xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	ID        string      `xml:"id"`
	Title     atomText    `xml:"title"`
	Updated   time.Time   `xml:"updated"`
	Author    string      `xml:"author>name"`
	Generator string      `xml:"generator"`
	Links     []atomLink  `xml:"link"`
	Entries   []atomEntry `xml:"entry"`
}

type atomEntry struct {
	ID         string         `xml:"id"`
	Title      atomText       `xml:"title"`
	Updated    time.Time      `xml:"updated"`
	Link       atomLink       `xml:"link"`
	Categories []atomCategory `xml:"category"`
	Rights     string         `xml:"rights,omitempty"`
	Content    atomText       `xml:"content"`
}

type atomText struct {
	Type string `xml:"type,attr"`
	Text string `xml:",chardata"`
}

type atomLink struct {
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
}

type atomCategory struct {
	Term string `xml:"term,attr"`
}

func plain(text string) atomText { return atomText{"text", text} }

// urn names a feed or an entry, whatever address xrcat is reached at.
func urn(format string, args ...any) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf([]byte("xrcat "), format, args...)).URN()
}

func (f *feeds) atom(ctx context.Context, in *atomInput) ([]byte, error) {
	filter, err := in.Filter()
	if err != nil {
		return nil, err
	}
	source := atomSource{title: subject(filter), selection: web.FilterQuery(filter), path: atomPath}
	if in.Watch != "" {
		source.title += " for a watch"
		source.selection.Set("watch", in.Watch)
	}
	source.query = maps.Clone(source.selection)
	source.filter, err = f.Watched(ctx, in.Watch, filter)
	if err != nil {
		return nil, err
	}
	return f.writeAtom(ctx, f.origin(in.Asked), source, in.AtomPaging)
}

// watchFeed is a watch's feed for a reader who has its key. It shows what the watch's owner may see now.
func (f *feeds) watchFeed(ctx context.Context, in *watchFeedInput) ([]byte, error) {
	ctx, name, err := f.Watches.OpenFeed(ctx, in.ID, in.Key)
	if err != nil {
		return nil, err
	}
	source := atomSource{title: name, selection: url.Values{"watch": {in.ID}}, path: watch.FeedPath(in.ID), query: url.Values{"key": {in.Key}}}
	source.filter, err = f.Watched(ctx, in.ID, queries.Filter{})
	if err != nil {
		return nil, err
	}
	return f.writeAtom(ctx, f.origin(in.Asked), source, in.AtomPaging)
}

func (f *feeds) writeAtom(ctx context.Context, here origin, source atomSource, in AtomPaging) ([]byte, error) {
	before, err := web.Paging{After: in.After}.AfterNumber()
	if err != nil {
		return nil, err
	}
	database, err := f.Store.Since(ctx, "")
	if err != nil {
		return nil, err
	}
	changes, err := f.Store.Latest(ctx, before, source.filter, in.Limit+1)
	if err != nil {
		return nil, err
	}
	page := web.PageOf(changes, in.Limit, func(last catalog.Change) string { return strconv.FormatInt(last.Seq, 10) })

	query := source.query
	feed := atomFeed{
		ID: urn("feed %s %s", database, source.selection.Encode()), Title: plain(f.options.Title + ": " + source.title),
		Updated: time.Unix(0, 0).UTC(), Author: f.options.Publisher, Generator: "xrcat",
		Links: []atomLink{{"alternate", here.at("/changes", source.selection)}},
	}
	if in.Limit != 100 {
		query.Set("limit", strconv.Itoa(in.Limit))
	}
	if in.After != "" {
		query.Set("after", in.After)
	}
	feed.Links = append(feed.Links, atomLink{"self", here.at(source.path, query)})
	if page.Next != "" {
		query.Set("after", page.Next)
		feed.Links = append(feed.Links, atomLink{"next", here.at(source.path, query)})
	}
	for _, change := range page.Items {
		var findings contract.Findings
		if change.Level.AtLeast(catalog.LevelWarning) {
			findings, err = insight.New(f.Store, f.Reader).Explain(ctx, change)
			if err != nil {
				return nil, err
			}
		}
		entry := entryOf(here, change, findings)
		if source.selection.Has("watch") && f.Previews.Foretells(change) {
			entry.Title.Text = "In test, not yet in production. " + entry.Title.Text
			entry.Categories = append(entry.Categories, atomCategory{"preview"})
		}
		feed.Entries = append(feed.Entries, entry)
	}
	if len(feed.Entries) > 0 {
		feed.Updated = feed.Entries[0].Updated
	}
	body, err := xml.MarshalIndent(feed, "", " ")
	return append([]byte(xml.Header), body...), err
}

func subject(filter queries.Filter) string {
	text := "changes"
	if filter.Breaking || filter.Level == catalog.LevelBreaking {
		text = "breaking changes"
	} else if filter.Level == catalog.LevelWarning {
		text = "warnings and breaking changes"
	}
	if filter.Kind != "" {
		text += " to " + string(filter.Kind) + "s"
	}
	var places []string
	if len(filter.IDs) > 0 {
		places = append(places, " of "+access.Join(filter.IDs))
	}
	if len(filter.Under) > 0 {
		places = append(places, " in "+access.Join(filter.Under))
	}
	text += strings.Join(places, " and")
	return text
}

func entryOf(here origin, c catalog.Change, findings contract.Findings) atomEntry {
	name := string(c.ID)
	if c.Data.Name != "" {
		name = c.Data.Name + " (" + name + ")"
	}
	entry := atomEntry{
		ID: urn("entry %d %d %s", c.Seq, c.Time.UnixMicro(), c.ID), Updated: c.Time,
		Link:       atomLink{"alternate", here.at(fmt.Sprintf("/changes/%d", c.Seq), nil)},
		Categories: []atomCategory{{string(c.Kind)}, {string(c.Op)}, {string(c.Level)}}, Rights: c.Data.Licence.Credit,
	}
	title := fmt.Sprintf("%s%s %s: %s", strings.ToUpper(string(c.Kind[:1])), c.Kind[1:], c.Op, name)
	if c.Breaking {
		title = fmt.Sprintf("Breaking: %s %s: %s", c.Kind, c.Op, name)
	} else if c.Level == catalog.LevelWarning {
		title = fmt.Sprintf("Warning: %s %s: %s", c.Kind, c.Op, name)
	}

	lines := []string{fmt.Sprintf("The %s %s was %s.", c.Kind, name, c.Op)}
	if len(c.Fields) > 0 {
		lines = append(lines, "What differs: "+strings.Join(c.Fields, ", ")+".")
	}
	if c.Level == catalog.LevelNone {
		lines = append(lines, "Nothing changed for this service.")
	}
	causes := findings.Causes()
	for _, cause := range causes[:min(len(causes), maxCauses)] {
		lines = append(lines, fmt.Sprintf("- %s (%s): %s", cmp.Or(cause.Place(), "The service"), cause.Level, cause.Message))
	}
	if len(causes) > maxCauses {
		lines = append(lines, fmt.Sprintf("And %d more.", len(causes)-maxCauses))
	}
	licence := c.Data.Licence
	if licence.Credit != "" { // few readers show an entry's rights
		lines = append(lines, strings.TrimSpace(licence.Credit+" "+licence.URL))
	}
	entry.Title, entry.Content = plain(title), plain(strings.Join(lines, "\n"))
	return entry
}
