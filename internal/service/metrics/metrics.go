// Package metrics exposes xrcat to Prometheus. Gauges are read from the database at each scrape, so every process on
// that database has them. Counters belong to the collecting process. The only label value that comes from the ecosystem
// is an instance's code.
package metrics

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/manage"
)

// Store is where the gauges come from.
type Store interface {
	Freshness(ctx context.Context, maxAge time.Duration) (runstate.Freshness, error)
	Breakers(context.Context) ([]faults.Breaker, error)
	Holds(context.Context) ([]runstate.Hold, error)
	Records(context.Context, queries.Query) ([]catalog.Record, error)
	Head(context.Context) (queries.Cursor, error)
}

// Sources are where the metrics come from.
type Sources struct {
	Store      Store
	Desk       *manage.Desk
	StaleAfter time.Duration
	Version    string
	// Activity is nil in a process that does not collect.
	Activity *Activity
}

// scrapeWithin is below Prometheus's own default, so that a hung database is reported as down.
const scrapeWithin = 8 * time.Second

var endings = []runstate.Status{runstate.OK, runstate.Partial, runstate.Failed, runstate.Interrupted}

// Handler answers scrapes. It answers also while the database is down, and says so.
func Handler(s Sources, log promhttp.Logger) http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if a := s.Activity; a != nil {
		process.MustRegister(a.calls, a.runs, a.rechecks, a.latency, a.inFlight)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), scrapeWithin)
		defer cancel()
		var g gauges
		g.add("build_info", "The version of xrcat.", 1, label{"version", s.Version})
		err := s.read(ctx, &g)
		if err != nil {
			log.Println("metrics lack the database's figures:", err)
		}
		g.add("database_up", "1 if the database could be read.", flag(err == nil))
		stored := prometheus.NewRegistry()
		stored.MustRegister(g)
		promhttp.HandlerFor(prometheus.Gatherers{process, stored}, promhttp.HandlerOpts{
			ErrorLog: log, ErrorHandling: promhttp.ContinueOnError, DisableCompression: true, // the lister compresses
		}).ServeHTTP(w, r)
	})
}

func (s Sources) read(ctx context.Context, g *gauges) error {
	head, err := s.Store.Head(ctx)
	if err != nil {
		return err
	}
	status, err1 := s.Store.Freshness(ctx, s.StaleAfter)
	breakers, err2 := s.Store.Breakers(ctx)
	pools, err3 := s.Desk.Pools(ctx)
	holds, err4 := s.Store.Holds(ctx)
	servers, err5 := s.Store.Records(ctx, queries.Query{Kind: catalog.KindServer})
	if err := cmp.Or(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	serversOf := map[string]int{}
	for _, server := range servers {
		serversOf[string(runstate.InstanceOf(server.ID))]++
	}
	g.instances(status.Instances, holds, serversOf)
	doubtful := slices.DeleteFunc(holds, func(h runstate.Hold) bool { return h.Reason == runstate.Unhosted || h.Rejected })
	g.add("held_removals", "Removals that wait for more runs or an administrator.", float64(len(doubtful)))
	open := 0
	for _, b := range breakers {
		if b.Open() {
			open++
		}
	}
	g.add("breakers_open", "Servers and registries that are left alone because they keep failing.", float64(open))
	g.add("change_log_seq", "The seq of the change log's latest entry.", float64(head.Seq))
	g.freshness(status)
	g.pools(pools)
	return nil
}

func (g *gauges) freshness(f runstate.Freshness) {
	g.add("stale", "1 if any instance has had no good full run within --stale-after.", flag(f.Stale))
	g.add("schedule_paused", "1 while an administrator has paused the schedule.", flag(f.Paused))
	g.add("failures", "Things that are failing.", float64(f.Failures))
	g.add("change_log_ahead", "1 while the change log's last entry lies in the future.", flag(!f.LogAheadUntil.IsZero()))
	if !f.NextRun.IsZero() {
		g.add("next_run_timestamp_seconds", "When the next scheduled run is due.", float64(f.NextRun.Unix()))
	}
	for kind, n := range map[catalog.Kind]int{
		catalog.KindMember: f.Counts.Members, catalog.KindSubsystem: f.Counts.Subsystems, catalog.KindService: f.Counts.Services,
		catalog.KindServer: f.Counts.Servers, catalog.KindOrganization: f.Counts.Organizations,
	} {
		g.add("records", "Active records.", float64(n), label{"kind", string(kind)})
	}
	for _, status := range append([]runstate.Status{runstate.Running}, endings...) {
		latest := f.LastRun != nil && f.LastRun.Status == status
		g.add("last_run_status", "1 for the status of the latest run.", flag(latest), label{"status", string(status)})
	}
	if run := f.LastGoodRun; run != nil {
		g.add("last_good_run_age_seconds", "Time since the last good full run ended.", f.AgeSeconds)
		g.add("last_good_run_timestamp_seconds", "When it ended.", float64(run.Finished.Unix()))
		g.add("last_good_run_duration_seconds", "How long it took.", run.Finished.Sub(run.Started).Seconds())
		g.add("last_good_run_calls", "How many calls it made.", float64(run.Calls))
	}
}

func (g *gauges) pools(m runstate.Measures) {
	g.add("max_calls", "The limit on calls in flight; 0 is the sum of the pools.", float64(m.MaxCalls))
	g.add("max_rate", "The limit on calls a second; 0 is none.", m.MaxRate)
	for _, p := range m.Pools {
		g.add("pool_size", "Workers of a pool.", float64(p.Size), label{"pool", string(p.Name)})
		g.add("pool_busy", "Workers that hold a job.", float64(p.Busy), label{"pool", string(p.Name)})
		g.add("pool_queue", "Jobs that wait for a worker.", float64(p.Queue), label{"pool", string(p.Name)})
	}
}

// gauges are those of one scrape.
type gauges []prometheus.Metric

type label struct{ name, value string }

func (g *gauges) add(name, help string, value float64, labels ...label) {
	fixed := prometheus.Labels{}
	for _, l := range labels {
		fixed[l.name] = l.value
	}
	*g = append(*g, prometheus.MustNewConstMetric(prometheus.NewDesc("xrcat_"+name, help, nil, fixed), prometheus.GaugeValue, value))
}

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(to chan<- prometheus.Metric) {
	for _, metric := range g {
		to <- metric
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
