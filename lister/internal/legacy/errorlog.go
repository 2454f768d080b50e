package legacy

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/lister/internal/legacy/wire"
)

// An ErrorLog is one failed call.
type ErrorLog struct {
	ID                                                             int64   `soap:"-" rest:"id" at:"-1"`
	Message, Code                                                  string  `at:"-1"`
	XRoadInstance                                                  *string `rest:"xroadInstance" at:"1"`
	MemberClass, MemberCode, SubsystemCode, GroupCode, ServiceCode *string
	ServiceVersion                                                 *wire.Version
	SecurityCategoryCode, ServerCode                               *string
	Created                                                        time.Time `at:"-1"`
}

func errorLogOf(row legacydata.Logged) ErrorLog {
	e := row.Imported
	if e != nil {
		return ErrorLog{
			row.ID, e.Message, e.Code, e.Instance, e.MemberClass, e.MemberCode, e.SubsystemCode, e.GroupCode, e.ServiceCode,
			(*wire.Version)(e.ServiceVersion), e.SecurityCategoryCode, e.ServerCode, row.Created,
		}
	}
	out := ErrorLog{ID: row.ID, Message: beginning(row.Question.Source) + ": " + row.Cause, Code: "500", Created: row.Created}
	if row.About != "" {
		id := row.About.Service()
		member := id.Subsystem.Member
		out.XRoadInstance, out.MemberClass, out.MemberCode = &member.Instance, &member.Class, &member.Code
		out.SubsystemCode, out.ServiceCode, out.ServiceVersion = &id.Subsystem.Code, &id.Code, orNull(wire.Version(id.Version))
		out.GroupCode, out.SecurityCategoryCode = new(""), new("")
		out.ServerCode = new(row.Question.Server.Server().Code)
	}
	return out
}

// beginning returns the words with which X-Road Catalog's error message began, which CKAN uses to sort errors. A URL in
// them lacks the Security Server's address.
func beginning(source catalog.Source) string {
	switch source.Call {
	case catalog.ListClients:
		return "Error when fetching listClients(url: /listClients)"
	case catalog.ListREST:
		return "Fetch of REST services failed(url: /r1/" + string(source.Subject) + "/listMethods)"
	case catalog.GetOpenAPI:
		return "Fetch of REST services failed(url: /r1/" + string(source.Subject.Parent()) +
			"/getOpenAPI?serviceCode=" + source.Subject.Service().Code + ")"
	case catalog.ListSOAP:
		return "Fetch of SOAP services failed"
	case catalog.GetWSDL:
		return "Fetch of WSDL failed"
	case concerns.YTJ, concerns.Ariregister:
		return "Exception occurred when fetching companies"
	case concerns.PTV:
		return "Exception occurred when fetching organization data"
	}
	return "Error when fetching " + string(source.Call)
}

// errorLog streams rows, and ends with ifNone if there are none.
func (c call) errorLog(q legacydata.ErrorQuery, ifNone error) wire.Stream[ErrorLog] {
	return func(yield func(ErrorLog) error) error {
		err := c.Store.Errors(c.ctx, q, func(row legacydata.Logged) error {
			ifNone = nil
			return yield(errorLogOf(row))
		})
		return cmp.Or(err, ifNone)
	}
}

func (c call) getErrors(in period) (out struct{ ErrorLogList wire.Stream[ErrorLog] }, err error) {
	window, err := c.window(in)
	if err != nil {
		return out, err
	}
	out.ErrorLogList = c.errorLog(legacydata.ErrorQuery{Window: window}, faultf("ErrorLog entries since %s until %s not found",
		strings.TrimSpace(in.StartDateTime.Text), strings.TrimSpace(in.EndDateTime.Text)))
	return out, c.Store.Settle(c.ctx)
}

type errorPage struct {
	PageNumber, PageSize, NumberOfPages int64
	ErrorLogList                        wire.Stream[ErrorLog]
}

func (c call) listErrors(r *http.Request) (out errorPage, err error) {
	first, last, err := c.dates(r)
	if err != nil {
		return out, err
	}
	out.PageNumber, err = number(r, "page", 0, 0)
	if err != nil {
		return out, err
	}
	out.PageSize, err = number(r, "limit", 100, 1)
	if err != nil {
		return out, err
	}
	q := legacydata.ErrorQuery{
		// The window ends at the start of the last day. Otherwise CKAN's daily windows would overlap.
		Window: legacydata.Window{Start: first.Start(c.Timezone), End: last.Start(c.Timezone).Add(time.Microsecond)},
		Under:  legacydata.Prefix(pathParts(r)...), Offset: out.PageNumber * out.PageSize, Limit: out.PageSize,
	}
	if err := c.Store.Settle(c.ctx); err != nil {
		return out, err
	}
	rows, err := c.Store.CountErrors(c.ctx, q)
	out.NumberOfPages = (rows + out.PageSize - 1) / out.PageSize
	out.ErrorLogList = c.errorLog(q, nil)
	return out, err
}

func number(r *http.Request, name string, otherwise, least int64) (int64, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < least {
		return 0, refusal{http.StatusBadRequest, fmt.Sprintf("%s: want a whole number from %d to %d", name, least, math.MaxInt32)}
	}
	return n, nil
}
