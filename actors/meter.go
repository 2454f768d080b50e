package actors

import (
	"math"
	"slices"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

const (
	// meterSamples is how many of the latest calls the percentiles are of.
	meterSamples = 2048
	// rateWindow is how far back the throughput of a run in progress looks.
	rateWindow = 3 * time.Second
)

// A meter measures one pool's calls in one run.
type meter struct {
	began, ended time.Time
	calls        int
	total        time.Duration
	samples      []sample // a ring
}

type sample struct {
	at   time.Time
	took time.Duration
}

func (m *meter) add(took time.Duration) {
	if len(m.samples) < meterSamples {
		m.samples = append(m.samples, sample{})
	}
	m.samples[m.calls%meterSamples] = sample{time.Now(), took}
	m.calls++
	m.total += took
}

func (m *meter) read() runstate.PoolMeasures {
	if m.calls == 0 {
		return runstate.PoolMeasures{}
	}
	took := make([]time.Duration, len(m.samples))
	for i, s := range m.samples {
		took[i] = s.took
	}
	slices.Sort(took)
	percentile := func(p int) float64 { return rounded(took[len(took)*p/100].Seconds() * 1000) }
	return runstate.PoolMeasures{
		Calls: m.calls, CallSeconds: rounded(m.total.Seconds()), Throughput: rounded(m.throughput()),
		Latency: runstate.Latency{P50: percentile(50), P95: percentile(95), P99: percentile(99)},
	}
}

func (m *meter) throughput() float64 {
	if !m.ended.IsZero() {
		return float64(m.calls) / m.ended.Sub(m.began).Seconds()
	}
	window := min(rateWindow, time.Since(m.began))
	if m.calls > meterSamples { // the ring may reach back less far
		window = min(window, time.Since(m.samples[m.calls%meterSamples].at))
	}
	from := time.Now().Add(-window)
	recent := 0
	for _, s := range m.samples {
		if s.at.After(from) {
			recent++
		}
	}
	return float64(recent) / max(window, time.Millisecond).Seconds()
}

func rounded(x float64) float64 { return math.Round(x*1000) / 1000 }
