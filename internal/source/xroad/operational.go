package xroad

import (
	"context"
	"encoding/xml"
	"mime"
	"mime/multipart"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/usage"
)

const nsMonitoring = "http://x-road.eu/xsd/op-monitoring.xsd"

// OperationalData asks a Security Server for one page of the calls that it has recorded, and hands each record to add.
// The page begins at q.From and holds only q.Fields. The result is where it ends, which add is told too.
// After an error, what add was given is not a whole page.
func OperationalData[T any](ctx context.Context, c *Client, q usage.Question, add func(record *T, end time.Time)) (time.Time, error) {
	second := func(name string, t time.Time) string { return element(name, strconv.FormatInt(t.Unix(), 10)) }
	var content strings.Builder
	content.WriteString("<om:searchCriteria>" + second("om:recordsFrom", q.From) + second("om:recordsTo", q.To.Add(-time.Second)))
	content.WriteString("</om:searchCriteria><om:outputSpec>")
	for _, field := range q.Fields {
		content.WriteString(element("om:outputField", field))
	}
	content.WriteString("</om:outputSpec>")
	server := q.Server.Server()
	owner := catalog.SubsystemID{Member: server.Owner}
	req := c.soapRequest(ctx, usage.MonitoringCall, owner, server, string(usage.MonitoringCall), content.String())
	return do(ctx, c, req, func(r *reply) (time.Time, error) { return parseOperationalData(r, q.To, add) })
}

// parseOperationalData reads the envelope, and then the gzipped records that are attached to it.
func parseOperationalData[T any](r *reply, asked time.Time, add func(*T, time.Time)) (end time.Time, err error) {
	kind, params, _ := mime.ParseMediaType(r.contentType)
	if !strings.HasPrefix(kind, "multipart/") || params["boundary"] == "" {
		return end, r.unexpected()
	}
	parts := multipart.NewReader(r.open(), params["boundary"])
	envelope, err := parts.NextRawPart()
	if err != nil {
		return end, &cutOffError{err}
	}
	var head pageHead
	if err := walk(r.ctx, envelope, r.maxDepth, head.read); err != nil {
		return end, err
	}
	end = asked
	if head.next > 0 && head.next < asked.Unix() {
		end = time.Unix(head.next, 0).UTC()
	}
	attachment, err := parts.NextRawPart()
	if err != nil {
		return end, &cutOffError{err}
	}
	records, err := gzip.NewReader(attachment)
	if err != nil {
		return end, &cutOffError{err}
	}
	var count int64
	_, err = readJSONListIn(r, records, "records", func(record *T) {
		count++
		add(record, end)
	})
	if err == nil && count < head.count { // a record that cannot be read must not pass for no call
		err = errNotAsked
	}
	return end, err
}

// A pageHead is what the envelope says of a page: how many records it has, and the second at which the next begins.
type pageHead struct{ count, next int64 }

func (h *pageHead) read(w *walker, root xml.Name) {
	numbers := map[string]*int64{"recordsCount": &h.count, "nextRecordsFrom": &h.next}
	w.envelope(root, string(usage.MonitoringCall)+"Response", func() {
		for child := range w.children {
			if number := numbers[child.Name.Local]; number != nil {
				var err error
				*number, err = strconv.ParseInt(strings.TrimSpace(w.text()), 10, 64)
				w.fail(err)
			}
		}
	})
}
