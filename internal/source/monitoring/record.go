// Package monitoring reads who calls what from the records that Security Servers keep: from each server's operational
// monitoring, or from the open data that X-Road Metrics makes of them.
//
// Records are counted as they stream past, and none is kept. User codes and issues are never asked for.
// A call's path is matched to an operation in memory, and only the operation's template leaves this package.
package monitoring

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// maxSeries bounds the counts of one page or day, and so the memory that reading it takes.
const maxSeries = 300_000

// A record is one server's account of one call. Its fields have the same names in both sources, and any may be absent.
type record struct {
	Side            string `json:"securityServerType"`
	ClientInstance  string `json:"clientXRoadInstance"`
	ClientClass     string `json:"clientMemberClass"`
	ClientMember    string `json:"clientMemberCode"`
	ClientSubsystem string `json:"clientSubsystemCode"`
	Instance        string `json:"serviceXRoadInstance"`
	Class           string `json:"serviceMemberClass"`
	Member          string `json:"serviceMemberCode"`
	Subsystem       string `json:"serviceSubsystemCode"`
	Service         string `json:"serviceCode"`
	Version         string `json:"serviceVersion"`
	Succeeded       *bool  `json:"succeeded"`
	Method          string `json:"restMethod"`
	Path            string `json:"restPath"`

	// The rest is asked only of a Security Server.

	Stored   int64 `json:"monitoringDataTs"` // in seconds
	Received int64 `json:"requestInTs"`      // in milliseconds
	// ServerAddress is given only to those who may see every record, which is the one sign that we do.
	ServerAddress string `json:"securityServerInternalIp"`
}

// The fields to ask for. Counting needs the first. Open data may hide the second, and servers before X-Road 7.6 lack the third.
var (
	neededFields = []string{
		"securityServerType", "clientXRoadInstance", "clientMemberClass", "clientMemberCode",
		"serviceXRoadInstance", "serviceMemberClass", "serviceMemberCode", "serviceSubsystemCode", "serviceCode",
	}
	detailFields = []string{"clientSubsystemCode", "serviceVersion", "succeeded"}
	restFields   = []string{"restMethod", "restPath"}
)

// uncounted are X-Road's own services. Calls to them are recorded like any other, and xrcat makes many itself.
var uncounted = []string{
	"listMethods", "allowedMethods", "getWsdl", "getOpenAPI",
	"getSecurityServerOperationalData", "getSecurityServerHealthData", "getSecurityServerMetrics",
}

func (r *record) consumer() catalog.SubsystemID {
	return catalog.SubsystemID{Member: catalog.MemberID{Instance: r.ClientInstance, Class: r.ClientClass, Code: r.ClientMember}, Code: r.ClientSubsystem}
}

func (r *record) provider() catalog.SubsystemID {
	return catalog.SubsystemID{Member: catalog.MemberID{Instance: r.Instance, Class: r.Class, Code: r.Member}, Code: r.Subsystem}
}

// series names the record's consumer and service. It is false for a metaservice, and for a refused request that lacks either.
func (r *record) series() (usage.Series, bool) {
	service := catalog.ServiceID{Subsystem: r.provider(), Code: r.Service, Version: r.Version}
	series := usage.Series{Consumer: r.consumer().ID(), Service: service.ID()}
	return series, usage.WellFormed(series.Consumer, series.Service) && !slices.Contains(uncounted, r.Service)
}

// A counter makes the tally of one page.
type counter struct {
	tally      usage.Tally
	operations func(catalog.ID) (*usage.Operations, error)
}

func newCounter(q usage.Question) *counter {
	return &counter{tally: usage.Tally{}, operations: q.Operations}
}

// A bucket counts the records that differ in nothing but their path. A nil one counts nothing.
type bucket struct {
	key              usage.Key
	total            *usage.Sides
	producer, failed bool
	method           string
	operations       *usage.Operations
}

var errTooManySeries = &faults.Fault{
	Class: faults.Permanent, Blame: faults.BlameUnknown, Reason: faults.InvalidReply,
	Cause:  fmt.Sprintf("one reply names more than %d pairs of a consumer and a service or operation", maxSeries),
	Remedy: "No real ecosystem has so many in a day: check what the source sends.",
}

// bucketOf finds where a record counts.
func (c *counter) bucketOf(r *record, day usage.Day) (b *bucket, err error) {
	series, counts := r.series()
	if !counts {
		return nil, nil
	}
	if len(c.tally) >= maxSeries {
		return nil, errTooManySeries
	}
	key := usage.Key{Series: series, Day: day}
	b = &bucket{key: key, total: c.tally.At(key), method: r.Method}
	b.producer = strings.EqualFold(r.Side, "Producer")
	b.failed = r.Succeeded != nil && !*r.Succeeded
	if r.Path != "" && c.operations != nil {
		b.operations, err = c.operations(series.Service)
	}
	return b, err
}

// add counts one record of a bucket, for its service and for the operation that its path matches.
func (c *counter) add(b *bucket, path string) {
	if b == nil {
		return
	}
	b.count(b.total)
	key := b.key
	key.Operation = b.operations.Match(b.method, path)
	if key.Operation != "" {
		b.count(c.tally.At(key))
	}
}

func (b *bucket) count(sides *usage.Sides) {
	side := &sides.Client
	if b.producer {
		side = &sides.Producer
	}
	side.Calls++
	if b.failed {
		side.Failed++
	}
}
