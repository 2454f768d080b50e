package simulator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/xrcat/xrcat/catalog"
)

const (
	// OperationalData is the call that asks a server for its records.
	OperationalData catalog.Call = "getSecurityServerOperationalData"

	monitoringNS = "http://x-road.eu/xsd/op-monitoring.xsd"
)

// A recordQuery is the body of that call. Both seconds are included.
type recordQuery struct {
	From   *int64   `xml:"http://x-road.eu/xsd/op-monitoring.xsd searchCriteria>recordsFrom"`
	To     *int64   `xml:"http://x-road.eu/xsd/op-monitoring.xsd searchCriteria>recordsTo"`
	Fields []string `xml:"http://x-road.eu/xsd/op-monitoring.xsd outputSpec>outputField"`
}

var (
	personalFields   = []string{"messageUserId", "messageIssue"}
	monitoringFields = slices.Concat(publicFields, personalFields, []string{"monitoringDataTs", "securityServerInternalIp"})
)

// routeToServer finds the server that a call of monitoring names. Its release is that of a subsystem that it hosts.
func (s *Server) routeToServer(req *request) *problem {
	id := req.via.ID()
	servers := s.servers[req.via.Owner.Instance]
	i := slices.IndexFunc(servers, func(r catalog.Record) bool { return r.ID == id })
	if i < 0 || req.target.Subsystem != (catalog.SubsystemID{Member: req.via.Owner}) {
		return &problem{ours + "InvalidSecurityServer", "Invalid security server \"" + string(id) + "\""}
	}
	req.server = req.via.Code
	req.release = release(s.subsystems[servers[i].Clients[0].Subsystem()].Release)
	return nil
}

// recorder names the server that records a call at one end. A subsystem's servers take the calls in turn.
func (s *Server) recorder(end catalog.SubsystemID, call int) string {
	if subsystem := s.subsystems[end]; subsystem != nil && len(subsystem.Servers) > 0 {
		return subsystem.Servers[call%len(subsystem.Servers)]
	}
	for _, server := range s.servers[end.Member.Instance] {
		if end.Code == "" && server.ID.Member() == end.Member {
			return server.ID.Server().Code
		}
	}
	return ""
}

// check refuses a query as a server does. Nothing is served from the second closed on.
func (q recordQuery) check(r release, closed int64) *problem {
	refuse := func(message string) *problem { return &problem{theirs + "OpMonitor.Client.InvalidRequest", message} }
	switch {
	case q.From == nil || q.To == nil || *q.From < 0 || *q.To < *q.From:
		return refuse("Invalid search criteria")
	case *q.From >= closed:
		return refuse(fmt.Sprintf("Records not available from %d yet", *q.From))
	}
	for _, field := range q.Fields {
		tooNew := (field == "restMethod" || field == "restPath") && !r.atLeast(7, 6)
		if tooNew || !slices.Contains(monitoringFields, field) {
			return refuse("Unknown output field in search criteria: " + field)
		}
	}
	return nil
}

// A recordedCall is one record on a server.
type recordedCall struct {
	flow   *Flow
	side   string
	number int
	second int64
}

func (s *Server) operationalData(req *request) reply {
	q, now := req.records, s.traffic.now()
	if len(q.Fields) == 0 || slices.ContainsFunc(q.Fields, func(field string) bool { return slices.Contains(personalFields, field) }) {
		s.stats.AskedPersonal++
	}
	closed := now.Add(-time.Minute).Unix()
	if problem := q.check(req.release, closed); problem != nil {
		return s.refuse(req, *problem)
	}
	asker := req.client.id().Subsystem.ID()
	seesAll := asker == s.traffic.MonitoringClient || asker == req.via.Owner.ID()
	from := max(*q.From, now.AddDate(0, 0, -s.traffic.KeepDays).Unix())
	calls := s.recorded(req.server, from, min(*q.To, closed-1))
	calls = slices.DeleteFunc(calls, func(c recordedCall) bool {
		return !seesAll && asker != c.flow.Consumer && asker != c.flow.Service.Subsystem().ID()
	})

	var next string
	if *q.To >= closed {
		next = strconv.FormatInt(closed, 10)
	}
	if len(calls) > s.traffic.PageSize {
		last := calls[s.traffic.PageSize-1].second
		if rest := slices.IndexFunc(calls, func(c recordedCall) bool { return c.second > last }); rest > 0 {
			calls, next = calls[:rest], strconv.FormatInt(last+1, 10)
		}
	}
	records := make([]callRecord, len(calls))
	for i, c := range calls {
		record := c.flow.record(c.side, c.number < c.flow.Failed)
		record["monitoringDataTs"], record["requestInTs"] = c.second, c.second*1000
		if seesAll {
			record["securityServerInternalIp"] = "192.0.2.7"
		}
		maps.DeleteFunc(record, func(name string, _ any) bool { return !slices.Contains(q.Fields, name) })
		records[i] = record
	}
	return recordsReply(records, next)
}

// recorded gives a server's records of the seconds from first to last, oldest first.
func (s *Server) recorded(server string, first, last int64) (calls []recordedCall) {
	for i := range s.traffic.Flows {
		flow := &s.traffic.Flows[i]
		ends := map[string]catalog.SubsystemID{clientSide: flow.Consumer.Subsystem(), producerSide: flow.Service.Subsystem()}
		for _, side := range flow.sides() {
			for number := range flow.Calls {
				second := flow.moment(number).Unix()
				if first <= second && second <= last && s.recorder(ends[side], number) == server {
					calls = append(calls, recordedCall{flow, side, number, second})
				}
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b recordedCall) int { return cmp.Compare(a.second, b.second) })
	return calls
}

func recordsReply(records []callRecord, next string) reply {
	const boundary, response = "xroadMonitoring", "om:" + string(OperationalData) + "Response"
	var t text
	t.add("--", boundary, "\r\ncontent-type:text/xml\r\n\r\n", xmlDeclaration)
	t.add(`<s:Envelope xmlns:s="`, soapNS, `" xmlns:om="`, monitoringNS, `"><s:Body><`, response, ">")
	t.element("om:recordsCount", strconv.Itoa(len(records)))
	t.element("om:records", "cid:records.json.gz")
	t.element("om:nextRecordsFrom", next)
	t.add("</", response, "></s:Body></s:Envelope>")
	t.add("\r\n--", boundary, "\r\ncontent-type:application/gzip\r\ncontent-id: <records.json.gz>\r\n\r\n")
	packed, _ := gzip.NewWriterLevel(&t, gzip.StatelessCompression) // the level is valid, and writing to memory cannot fail
	_ = json.NewEncoder(packed).Encode(map[string][]callRecord{"records": records})
	_ = packed.Close()
	t.add("\r\n--", boundary, "--\r\n")
	return success(`multipart/related; type="text/xml"; boundary=`+boundary, t.Bytes())
}
