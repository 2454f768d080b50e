package replicator

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics tell Prometheus how the pairs are doing.
type Metrics struct{ registry *prometheus.Registry }

// NewMetrics returns metrics without any pair.
func NewMetrics() Metrics { return Metrics{prometheus.NewRegistry()} }

// Handler serves the metrics.
func (m Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Watch adds a pair, and gives the function to call with each of its reports.
func (m Metrics) Watch(pair string) func(Report) {
	add := promauto.With(prometheus.WrapRegistererWithPrefix("xrcat_replication_",
		prometheus.WrapRegistererWith(prometheus.Labels{"pair": pair}, m.registry)))
	byEnd := func(name, help string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"end"})
	}
	var (
		written   = byEnd("writes_total", "Records written to an end.")
		refused   = byEnd("refusals_total", "Edits at an end that the other refused, and that were undone.")
		conflicts = byEnd("conflicts_total", "Edits at an end that lost to one at the other.")
		failed    = add.NewCounter(prometheus.CounterOpts{Name: "failed_polls_total", Help: "Polls that could not finish."})
		waiting   = add.NewGauge(prometheus.GaugeOpts{Name: "waiting", Help: "Records that failed and will be tried again."})
		complete  atomic.Int64
	)
	complete.Store(time.Now().UnixMicro())
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "lag_seconds", Help: "Time since the last poll that finished began, or since the start."},
		func() float64 { return time.Since(time.UnixMicro(complete.Load())).Seconds() })
	count := func(r Report) {
		for _, s := range sides {
			written.WithLabelValues(s.String()).Add(float64(r.Tally(s).Written))
			refused.WithLabelValues(s.String()).Add(float64(r.Tally(s).Refused))
			conflicts.WithLabelValues(s.String()).Add(float64(r.Tally(s).Conflicts))
		}
	}
	count(Report{}) // so that the series exist from the start
	return func(r Report) {
		count(r)
		if r.Error != "" {
			failed.Inc()
			return
		}
		waiting.Set(float64(r.Waiting))
		complete.Store(r.Started.UnixMicro())
	}
}
