package legacy

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/source/xroad"
	"github.com/xrcat/xrcat/lister/internal/legacy/wire"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// maxDays is the longest series: ten years.
const maxDays = 3660

// days gives the first moment of each day asked for, up to today.
func (c call) days(r *http.Request) (days []time.Time, err error) {
	first, last, err := c.dates(r)
	if err != nil {
		return nil, err
	}
	count := min(first.Until(last), first.Until(c.today())) + 1
	if count > maxDays {
		reason := fmt.Sprintf("the range has %d days, and the limit is %d: ask for it in parts", count, maxDays)
		return nil, refusal{http.StatusBadRequest, reason}
	}
	for i := range count {
		days = append(days, first.Add(i).Start(c.Timezone))
	}
	return days, nil
}

type (
	dayStatistics struct {
		Created                                                             time.Time
		NumberOfSoapServices, NumberOfRestServices, NumberOfOpenApiServices int64
		distinct                                                            int64
	}
	distinctStatistics struct {
		Created                  time.Time
		NumberOfDistinctServices int64
	}
)

// census counts the services that there were as each day began, by replaying the log once.
func (c call) census(r *http.Request) (figures []dayStatistics, err error) {
	days, err := c.days(r)
	if len(days) == 0 {
		return nil, err
	}
	services := map[catalog.ID]catalog.ServiceType{}
	types := map[catalog.ServiceType]int64{}
	codes := map[string]int{}
	countUpTo := func(t time.Time) {
		for len(figures) < len(days) && !days[len(figures)].After(t) {
			figures = append(figures, dayStatistics{
				days[len(figures)], types[catalog.SOAP], types[catalog.REST], types[catalog.OpenAPI], int64(len(codes)),
			})
		}
	}
	last := days[len(days)-1]
	span := queries.Span{After: days[0].Add(-time.Microsecond), Until: last.Add(-time.Microsecond), Opening: true}
	err = c.Store.Steps(c.ctx, span, func(step queries.Step) {
		if step.ID.Kind() != catalog.KindService {
			return
		}
		countUpTo(step.Time)
		code := step.ID.Service().Code
		if was, counted := services[step.ID]; counted {
			delete(services, step.ID)
			types[was]--
			codes[code]--
			if codes[code] == 0 {
				delete(codes, code)
			}
		}
		if step.Active {
			services[step.ID] = knownType(step.Type)
			types[knownType(step.Type)]++
			codes[code]++
		}
	})
	countUpTo(last)
	return figures, err
}

func (c call) serviceStatistics(r *http.Request) (out struct{ ServiceStatisticsList []dayStatistics }, err error) {
	out.ServiceStatisticsList, err = c.census(r)
	return out, err
}

func (c call) distinctServiceStatistics(r *http.Request) (out struct{ DistinctServiceStatisticsList []distinctStatistics }, err error) {
	figures, err := c.census(r)
	for _, day := range figures {
		if day.distinct > 0 {
			out.DistinctServiceStatisticsList = append(out.DistinctServiceStatisticsList, distinctStatistics{day.Created, day.distinct})
		}
	}
	return out, err
}

func (c call) serviceStatisticsCSV(w http.ResponseWriter, r *http.Request) error {
	figures, err := c.census(r)
	if err != nil {
		return err
	}
	return c.sendCSV(w, r, csvType, "service_statistics", func(row func(...string) bool) {
		row("Date", "Number of REST services", "Number of SOAP services", "Number of OpenApi services")
		for _, day := range figures {
			row(c.cell(day.Created),
				fmt.Sprint(day.NumberOfRestServices), fmt.Sprint(day.NumberOfSoapServices), fmt.Sprint(day.NumberOfOpenApiServices))
		}
	})
}

func (c call) cell(t time.Time) string { return wire.CSVTime(t.In(c.Timezone)) }

// sendCSV sends a file whose rows are as wide as its first. row reports whether to go on.
func (c call) sendCSV(w http.ResponseWriter, r *http.Request, contentType, name string, rows func(row func(cells ...string) bool)) error {
	w.Header().Set("Content-Disposition", "attachment; filename="+name+"_"+c.cell(c.Store.Now())+".csv")
	return c.send(w, r, contentType, func(out *wire.Writer) (err error) {
		width := 0
		rows(func(cells ...string) bool {
			width = max(width, len(cells))
			if err == nil {
				err = out.CSV(append(cells, make([]string, width-len(cells))...)...)
			}
			return err == nil
		})
		return err
	})
}

type (
	serviceList struct {
		MemberData         wire.Stream[memberDay]
		SecurityServerData []serverData
	}
	memberDay struct {
		Date           time.Time
		MemberDataList []memberData
	}
	memberData struct {
		Created                       time.Time
		MemberClass, MemberCode, Name string
		Provider                      bool
		SubsystemList                 []subsystemData
		XroadInstance                 string
	}
	subsystemData struct {
		Created       time.Time
		SubsystemCode string
		Active        bool
		ServiceList   []serviceData
	}
	serviceData struct {
		Created        time.Time
		ServiceCode    string
		ServiceVersion *string
		Active         bool
	}
	serverData struct {
		ServerCode                             string
		Address                                *string
		MemberClass, MemberCode, XroadInstance string
	}
)

func memberDataOf(member *legacydata.Node) memberData {
	id := member.ID.Member()
	out := memberData{Created: member.Created, MemberClass: id.Class, MemberCode: id.Code, Name: member.Name, XroadInstance: id.Instance}
	for _, subsystem := range member.Children {
		data := subsystemData{Created: subsystem.Created, SubsystemCode: subsystem.ID.Subsystem().Code, Active: subsystem.Active()}
		for _, service := range subsystem.Children {
			id := service.ID.Service()
			data.ServiceList = append(data.ServiceList, serviceData{service.Created, id.Code, orNull(id.Version), service.Active()})
			out.Provider = out.Provider || service.Active()
		}
		out.SubsystemList = append(out.SubsystemList, data)
	}
	return out
}

// listOfServices gives, for each day, the members that had been created as it began, as they are now.
func (c call) listOfServices(r *http.Request) (out serviceList, err error) {
	days, err := c.days(r)
	if err != nil {
		return out, err
	}
	trees, err := c.Store.MemberTrees(c.ctx, nil)
	if err != nil {
		return out, err
	}
	members := convert(trees, memberDataOf)
	out.MemberData = streamOf(days, func(day time.Time) memberDay {
		return memberDay{day, slices.DeleteFunc(slices.Clone(members), func(m memberData) bool { return !m.Created.Before(day) })}
	})
	servers, err := c.servers()
	out.SecurityServerData = convert(servers, func(s xroad.Server) serverData {
		return serverData{s.ID.Code, orNull(s.Address), s.ID.Owner.Class, s.ID.Owner.Code, s.ID.Owner.Instance}
	})
	if err != nil || len(days) < 2 {
		return out, err
	}
	// A list of many days can be too long to hold in memory, so its ETag is computed from the data that it is written
	// from.
	source := sha256.New()
	err = json.NewEncoder(source).Encode(struct {
		Version string
		Days    []time.Time
		Members []memberData
		Servers []serverData
	}{c.Version, days, members, out.SecurityServerData})
	c.header.Set("ETag", web.ETagOf(source))
	return out, err
}

func (c call) listOfServicesCSV(w http.ResponseWriter, r *http.Request) error {
	list, err := c.listOfServices(r)
	if err != nil {
		return err
	}
	return c.sendCSV(w, r, "text/plain", "list_of_services", func(row func(...string) bool) {
		row("Date", "XRoad instance", "Member class", "Member code", "Member name", "Member created", "Subsystem code",
			"Subsystem created", "Subsystem active", "Service code", "Service version", "Service created", "Service active")
		_ = list.MemberData(func(day memberDay) error { // sendCSV reports the error of a row that could not be written
			if !row(c.cell(day.Date)) {
				return io.ErrClosedPipe
			}
			for _, member := range day.MemberDataList {
				c.memberRows(member, row)
			}
			return nil
		})
		if len(list.SecurityServerData) > 0 {
			row("", "Security server (SS) info:")
			row("instance", "member class", "member code", "server code", "address")
		}
		for _, s := range list.SecurityServerData {
			row(s.XroadInstance, s.MemberClass, s.MemberCode, s.ServerCode, orEmpty(s.Address))
		}
	})
}

func (c call) memberRows(m memberData, row func(...string) bool) {
	member := []string{"", m.XroadInstance, m.MemberClass, m.MemberCode, m.Name, c.cell(m.Created)}
	if len(m.SubsystemList) == 0 {
		row(member...)
	}
	for _, s := range m.SubsystemList {
		subsystem := slices.Concat(member, []string{s.SubsystemCode, c.cell(s.Created), strconv.FormatBool(s.Active)})
		if len(s.ServiceList) == 0 {
			row(subsystem...)
		}
		for _, v := range s.ServiceList {
			service := []string{v.ServiceCode, orEmpty(v.ServiceVersion), c.cell(v.Created), strconv.FormatBool(v.Active)}
			row(slices.Concat(subsystem, service)...)
		}
	}
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
