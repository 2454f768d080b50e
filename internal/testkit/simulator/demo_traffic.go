package simulator

import (
	"math/rand/v2"
	"regexp"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// demoTrafficDays is how far the demo's traffic reaches before its start, and after it.
const demoTrafficDays = 60

var pathParameter = regexp.MustCompile(`\{[^}]*\}|\*+`)

// StartTraffic gives the ecosystem calls on the days around now. It is called before the first Step, so that
// services which the script removes or breaks have consumers. A day has the same calls whenever the demo starts.
func (d *DemoServer) StartTraffic(now func() time.Time) {
	traffic := Traffic{Now: now}
	today := time.Now().UTC().Truncate(day)
	for i, usual := range d.usualFlows() {
		for offset := -demoTrafficDays; offset <= demoTrafficDays; offset++ {
			flow := usual
			flow.Day = today.AddDate(0, 0, offset)
			random := rand.New(rand.NewPCG(uint64(i), uint64(flow.Day.Unix())))
			flow.Calls = usual.Calls/2 + random.IntN(usual.Calls+1)
			if weekday := flow.Day.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
				flow.Calls /= 4
			}
			flow.Failed = random.IntN(flow.Calls/12 + 1)
			traffic.Flows = append(traffic.Flows, flow)
		}
	}
	d.SetTraffic(traffic)
}

// usualFlows chooses who calls what on a working day. The registers that the script changes are the most called.
func (d *DemoServer) usualFlows() (flows []Flow) {
	records := d.Records()
	var consumers []catalog.ID
	for _, r := range records {
		if r.Kind == catalog.KindSubsystem {
			consumers = append(consumers, r.ID)
		}
	}
	crowds := map[string]int{"getParcel": 14, "getPerson": 12, "incomes": 9, "getCredits": 5, "getKeeperHistory": 3, "getCompany": 8}
	random := rand.New(rand.NewPCG(1, 2))
	for _, service := range records {
		if service.Kind != catalog.KindService {
			continue
		}
		crowd := max(crowds[service.ID.Service().Code], random.IntN(3))
		for _, pick := range random.Perm(len(consumers))[:crowd] {
			flow := Flow{Consumer: consumers[pick], Service: service.ID, Calls: 1 + random.IntN(1+3*crowd)}
			if len(service.Endpoints) > 0 {
				endpoint := service.Endpoints[random.IntN(len(service.Endpoints))]
				flow.Method, flow.Path = endpoint.Method, pathParameter.ReplaceAllString(endpoint.Path, "42")
			}
			if flow.Consumer != service.ID.Parent() {
				flows = append(flows, flow)
			}
		}
	}
	return flows
}
