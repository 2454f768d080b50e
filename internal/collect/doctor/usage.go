package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/source/monitoring"
)

const (
	usageCheck = "usage"
	// mostMonitored is how many Security Servers are asked for records, to find one that shows what the asker may see.
	mostMonitored = 4
	// sampledTime reaches back far enough for a quiet server to have records. A busy one gives only its first page.
	sampledTime = 48 * time.Hour
)

// checkUsage tries the source of usage, if there is one.
func (p Patient) checkUsage(ctx context.Context, servers []catalog.Record, report func(Check)) {
	switch source := p.UsageSource.(type) {
	case *monitoring.OpenData:
		report(checkOpenData(ctx, source))
	case monitoring.Servers:
		report(p.checkMonitoring(ctx, source, servers))
	}
}

func checkOpenData(ctx context.Context, source *monitoring.OpenData) Check {
	if _, err := source.Columns(ctx); err != nil {
		return faulty(usageCheck, Failed, faults.FaultOf(err))
	}
	days, err := source.Range(ctx)
	if err != nil { // the open data answers so while it has no records
		return faulty(usageCheck, Warning, faults.FaultOf(err))
	}
	return Check{Name: usageCheck, Status: OK, Detail: fmt.Sprintf("the open data has the needed columns, and days up to %s", days.To)}
}

// checkMonitoring says which view the asker has. Only a record on another member's server can show that.
func (p Patient) checkMonitoring(ctx context.Context, source monitoring.Servers, records []catalog.Record) Check {
	var own, others []catalog.ID
	for _, server := range records {
		switch {
		case slices.Contains(p.Exclude, server.ID.Member().ID()):
		case usage.Owns(source.Asker, server.ID):
			own = append(own, server.ID)
		default:
			others = append(others, server.ID)
		}
	}
	servers := slices.Concat(others, own)
	if len(servers) == 0 {
		return Check{usageCheck, Failed, "no Security Server is known to ask", "Mend the checks above, or use --usage opendata=URL."}
	}
	var (
		answered catalog.ID
		sight    usage.Sight
		fault    *faults.Fault
	)
	for _, server := range servers[:min(len(servers), mostMonitored)] {
		page, err := sample(ctx, source, server)
		fault = faults.FaultOf(err)
		if fault != nil && fault.Reason == faults.Setup {
			return faulty(usageCheck, Failed, fault)
		}
		if fault == nil {
			answered = server
		}
		if page.Sight != usage.Untold && !usage.Owns(source.Asker, server) {
			sight = page.Sight
			break
		}
	}
	if answered == "" {
		return faulty(usageCheck, Failed, fault)
	}
	view := usage.ViewOf(sight, len(own) > 0).Describe(source.Asker)
	return Check{Name: usageCheck, Status: OK, Detail: fmt.Sprintf("the monitoring of %s answered; so far it shows %s", answered, view)}
}

// sample reads one page of a server's recent records, and keeps none of them.
func sample(ctx context.Context, source monitoring.Servers, server catalog.ID) (usage.Page, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	now := time.Now().Truncate(time.Second)
	q := usage.Question{Server: server, From: now.Add(-sampledTime), To: now}
	page, err := source.Ask(ctx, q)
	if page.AskAgain {
		q.Fields = page.Fields
		return source.Ask(ctx, q)
	}
	return page, err
}
