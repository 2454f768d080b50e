package monitoring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// maxSmallReply bounds every reply of the open data but a day's records.
const maxSmallReply = 1 << 20

// OpenData reads X-Road Metrics' open data. It contacts only the address that it was given, and follows no redirect.
type OpenData struct {
	api       *url.URL
	userAgent string
	// timeout bounds the wait for the next bytes. A whole day may take much longer.
	timeout time.Duration
	http    http.Client
}

// NewOpenData takes the part of the address before /api/. It contacts nobody.
func NewOpenData(address, userAgent string, timeout time.Duration) (*OpenData, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || base.RawQuery != "" {
		// The address is not quoted, since it may hold a password.
		return nil, errors.New("want opendata=URL, with the http or https address of the open data up to, and without, /api/")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/api")
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, IdleConnTimeout: 25 * time.Second}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Transport: transport, CheckRedirect: stay}
	return &OpenData{api: base.JoinPath("api"), userAgent: userAgent, timeout: timeout, http: client}, nil
}

// Ask reads the day that begins at q.From. It gives counts only once the day's stream has ended whole.
func (o *OpenData) Ask(ctx context.Context, q usage.Question) (page usage.Page, err error) {
	page = usage.Page{Fields: q.Fields, Next: q.To, Oldest: q.From, Sight: usage.AllCalls}
	if page.Fields == nil {
		page.Fields, err = o.Columns(ctx)
		if err != nil {
			return usage.Page{}, err
		}
	}
	page.FailuresHidden = !slices.Contains(page.Fields, "succeeded")
	day, counter := usage.DayOf(q.From), newCounter(q)
	columns, _ := json.Marshal(page.Fields) // plain strings
	// Both sides are read. Only the provider's has paths, and only the consumer's has the calls that never arrived.
	err = o.get(ctx, "daily_logs", url.Values{"date": {day.String()}, "columns": {string(columns)}}, func(body io.Reader) (err error) {
		page.Records, err = counter.readDay(body, day)
		return err
	})
	switch {
	case says(err, "latest available date"):
		return usage.Page{TooEarly: true}, nil
	case err != nil:
		return usage.Page{}, err
	}
	page.Tally = counter.tally
	return page, nil
}

// Columns gives the columns to ask for: those that xrcat uses and the operator has not hidden.
func (o *OpenData) Columns(ctx context.Context) ([]string, error) {
	var reply struct{ Columns []struct{ Name string } }
	if err := o.get(ctx, "column_data", nil, decodeInto(&reply)); err != nil {
		return nil, err
	}
	var columns, hidden []string
	for _, name := range slices.Concat(neededFields, detailFields, restFields) {
		offered := slices.ContainsFunc(reply.Columns, func(column struct{ Name string }) bool { return column.Name == name })
		if offered {
			columns = append(columns, name)
		} else if slices.Contains(neededFields, name) {
			hidden = append(hidden, name)
		}
	}
	if len(hidden) > 0 {
		return nil, &faults.Fault{
			Class: faults.Permanent, Blame: faults.BlameUnknown, Reason: faults.Setup,
			Cause:  "the open data lacks columns that counting needs: " + strings.Join(hidden, ", "),
			Remedy: "Ask its operator to publish them, or use --usage monitoring.",
		}
	}
	return columns, nil
}

// Range gives the first and the last day that the open data says it has. It may serve some later ones too.
func (o *OpenData) Range(ctx context.Context) (usage.Window, error) {
	var reply struct{ Date struct{ Min, Max usage.Day } }
	err := o.get(ctx, "date_range", nil, decodeInto(&reply))
	return usage.Window{From: reply.Date.Min, To: reply.Date.Max}, err
}

func decodeInto[T any](value *T) func(io.Reader) error {
	return func(body io.Reader) error { return json.NewDecoder(io.LimitReader(body, maxSmallReply)).Decode(value) }
}

// get hands the body of a good reply to read. Whatever goes wrong is a *faults.Fault, unless parent has ended.
func (o *OpenData) get(parent context.Context, route string, query url.Values, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	silence := time.AfterFunc(o.timeout, cancel)
	defer silence.Stop()
	address := o.api.JoinPath(route)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", o.userAgent)
	fault := &faults.Fault{Class: faults.Down, Blame: faults.BlameUnknown, Cause: "the open data could not be reached", Remedy: checkAddress}
	response, err := o.http.Do(request)
	if err == nil {
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return refusal(response)
		}
		err = read(&lively{response.Body, func() { silence.Reset(o.timeout) }})
		fault.Class, fault.Reason = faults.Transient, faults.InvalidReply
		fault.Cause = "the open data's reply is cut off, or is not what was asked for"
	}
	switch {
	case err == nil || errors.As(err, new(*faults.Fault)):
		return err
	case parent.Err() != nil:
		return parent.Err()
	case ctx.Err() != nil:
		fault.Class, fault.Reason = faults.Down, faults.TimedOut
		fault.Cause, fault.Remedy = "the open data sent nothing for as long as --timeout", "If it is only slow, raise --timeout."
	}
	fault.Detail = oneLine(err.Error())
	return fault
}

const checkAddress = "Check that --usage opendata=URL names the part of the address before /api/, and that this machine may reach it."

// refusal explains a reply with an error status.
func refusal(response *http.Response) *faults.Fault {
	var reply struct{ Error string }
	_ = decodeInto(&reply)(response.Body) // without a text, the status still says much
	fault := &faults.Fault{
		Class: faults.Permanent, Blame: faults.BlameUnknown, Cause: fmt.Sprintf("the open data answered with HTTP status %d", response.StatusCode),
		Remedy: checkAddress, Detail: oneLine(html.UnescapeString(reply.Error)),
	}
	switch {
	case response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests:
		fault.Class, fault.Remedy = faults.Transient, "None is needed, unless it lasts: the next run asks again."
	case response.StatusCode != http.StatusBadRequest: // every other day would be refused alike
		fault.Reason = faults.Setup
	}
	return fault
}

// oneLine makes the other side's text fit to store and to print.
func oneLine(text string) string {
	return fmt.Sprintf("%.500s", strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), unicode.IsControl), " "))
}

// lively reports each time that a body gives bytes.
type lively struct {
	body  io.Reader
	alive func()
}

func (l *lively) Read(p []byte) (int, error) {
	defer l.alive()
	return l.body.Read(p)
}
