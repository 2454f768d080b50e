package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// Activity counts what the collector in this process does.
type Activity struct {
	calls, runs, rechecks *prometheus.CounterVec
	latency               *prometheus.HistogramVec
	inFlight              prometheus.Gauge
}

// answered is the outcome of a call without a fault. The others are the faults' classes.
const answered = "ok"

// NewActivity starts every series at zero, so that the first increase shows as one.
func NewActivity() *Activity {
	a := &Activity{
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "xrcat_calls_total", Help: "Calls made, by pool and outcome.",
		}, []string{"pool", "outcome"}),
		runs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "xrcat_runs_total", Help: "Runs ended, by status.",
		}, []string{"status"}),
		rechecks: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "xrcat_rechecks_total", Help: "Rechecks ended, by status.",
		}, []string{"status"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "xrcat_call_duration_seconds", Help: "Duration of calls, without the wait for a worker or a limit.",
			Buckets: []float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120},
		}, []string{"pool"}),
		inFlight: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "xrcat_calls_in_flight", Help: "Calls that await the Security Server's answer.",
		}),
	}
	for _, pool := range runstate.Pools {
		a.latency.WithLabelValues(string(pool))
		for _, outcome := range []faults.Class{answered, faults.Transient, faults.Down, faults.Permanent, faults.Ours, faults.TooOld} {
			a.calls.WithLabelValues(string(pool), string(outcome))
		}
	}
	for _, status := range endings {
		a.runs.WithLabelValues(string(status))
		a.rechecks.WithLabelValues(string(status))
	}
	return a
}

// Calls wraps call, so that each call through it is counted and timed.
func (a *Activity) Calls(call func(context.Context, harvest.Job) harvest.Reply) func(context.Context, harvest.Job) harvest.Reply {
	return func(ctx context.Context, job harvest.Job) harvest.Reply {
		if job.Pool.XRoad() {
			a.inFlight.Inc()
			defer a.inFlight.Dec()
		}
		reply, outcome := call(ctx, job), faults.Class(answered)
		if reply.Fault != nil && reply.Fault.Reason != faults.PlainREST {
			outcome = reply.Fault.Class
		}
		if ctx.Err() == nil { // a call that we cancelled says nothing about the other side
			a.calls.WithLabelValues(string(job.Pool), string(outcome)).Inc()
			a.latency.WithLabelValues(string(job.Pool)).Observe(reply.Took.Seconds())
		}
		return reply
	}
}

// Runs counts the runs that end, and passes all progress on to next, which may be nil.
func (a *Activity) Runs(next func(runstate.Run)) func(runstate.Run) {
	return func(run runstate.Run) {
		counter := a.runs
		if run.Trigger == runstate.Recheck {
			counter = a.rechecks
		}
		if run.Status != runstate.Running {
			counter.WithLabelValues(string(run.Status)).Inc()
		}
		if next != nil {
			next(run)
		}
	}
}
