package simulator

import (
	"cmp"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

const day = 24 * time.Hour

// Traffic is the calls that the ecosystem's members have made, and how they are served: by each server's operational
// monitoring, and as open data.
type Traffic struct {
	Flows []Flow
	// Now is the servers' clock. If nil, it is the time of day.
	Now func() time.Time
	// MonitoringClient sees every record on every server.
	MonitoringClient catalog.ID
	// PageSize is the records in a reply of monitoring, 10,000 if zero. A page never splits a second.
	PageSize int
	// KeepDays is how long a server keeps its records, 7 if zero.
	KeepDays int
	// DelayDays is how old a day must be before the open data serves it.
	DelayDays int
	// Hidden lists the columns that the open data does not publish.
	Hidden []string
}

// A Flow is one consumer's calls to one service on one day.
type Flow struct {
	Consumer, Service catalog.ID
	// Method and Path are those of a REST call.
	Method, Path string
	// Day is any moment of the day, in UTC. The calls are spread evenly over it, or are all at noon if AtOnce.
	Day    time.Time
	AtOnce bool
	// Failed is how many of the calls fail.
	Calls, Failed int
	// Undelivered calls never reach the provider, so only the consumer's server records them.
	Undelivered bool
}

// SetTraffic replaces the traffic.
func (s *Server) SetTraffic(traffic Traffic) {
	traffic.Flows, traffic.PageSize = slices.Clone(traffic.Flows), cmp.Or(traffic.PageSize, 10_000)
	traffic.KeepDays = cmp.Or(traffic.KeepDays, 7)
	s.locked(func() { s.traffic = traffic })
}

func (t Traffic) now() time.Time {
	if t.Now == nil {
		return time.Now()
	}
	return t.Now()
}

// The two records of a call.
const (
	clientSide   = "Client"
	producerSide = "Producer"
)

func (f Flow) sides() []string {
	if f.Undelivered {
		return []string{clientSide}
	}
	return []string{clientSide, producerSide}
}

// moment is when a call of the flow was made.
func (f Flow) moment(call int) time.Time {
	midnight := f.Day.UTC().Truncate(day)
	if f.AtOnce {
		return midnight.Add(day / 2)
	}
	return midnight.Add(day / time.Duration(f.Calls) * time.Duration(call))
}

// A callRecord holds a record's fields by their names, since a caller chooses them by name.
type callRecord map[string]any

// record is what one side notes of a call, without its times. Empty fields are left out.
func (f Flow) record(side string, failed bool) callRecord {
	consumer, service := f.Consumer.Subsystem(), f.Service.Service()
	provider := service.Subsystem
	record := callRecord{"succeeded": !failed}
	for name, value := range map[string]string{
		"securityServerType": side, "restMethod": f.Method, "restPath": f.Path,
		"clientXRoadInstance": consumer.Member.Instance, "clientMemberClass": consumer.Member.Class,
		"clientMemberCode": consumer.Member.Code, "clientSubsystemCode": consumer.Code,
		"serviceXRoadInstance": provider.Member.Instance, "serviceMemberClass": provider.Member.Class,
		"serviceMemberCode": provider.Member.Code, "serviceSubsystemCode": provider.Code,
		"serviceCode": service.Code, "serviceVersion": service.Version,
	} {
		if value != "" {
			record[name] = value
		}
	}
	if side == clientSide {
		delete(record, "restPath")
	}
	return record
}

// publicFields are those of a record that both sources offer.
var publicFields = []string{
	"securityServerType", "succeeded", "requestInTs", "restMethod", "restPath",
	"clientXRoadInstance", "clientMemberClass", "clientMemberCode", "clientSubsystemCode",
	"serviceXRoadInstance", "serviceMemberClass", "serviceMemberCode", "serviceSubsystemCode", "serviceCode", "serviceVersion",
}
