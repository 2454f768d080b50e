package manage

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

// Advice says what held the last full run up, and what to do about it.
type Advice struct {
	// Run is the one that was measured, or 0 if none has succeeded.
	Run         int64   `json:"run,omitempty"`
	TookSeconds float64 `json:"took_seconds,omitempty"`
	// Bottleneck is a pool's name, max-calls or max-rate, or empty if none of them held the run up.
	Bottleneck string `json:"bottleneck,omitempty"`
	// Suggested is ready for Desk.Tune. It is nil if no change would help.
	Suggested       *runstate.Tuning `json:"suggested,omitempty"`
	ExpectedSeconds float64          `json:"expected_seconds,omitempty"`
	// Saturated is true if latency rose with the load.
	Saturated bool `json:"saturated"`
	// Text says it all in sentences.
	Text []string `json:"text"`
}

const (
	// Advice doubles the calls in flight at a time, from the default sizes up to mostWorkers,
	// so that a server's limit shows in the measurements before it is far exceeded.
	usualWorkers, mostWorkers = 32, 64
	// A limit held a run up if it accounts for this share of its time.
	heldUp = 0.6
	// A change is worth making if it saves this share of the time, and a second.
	worthwhile = 0.15
	// Load and latency count as having risen by this factor.
	risen = 1.5
	// slack multiplies the size of the smaller pools, since their work comes in bursts.
	slack = 1.3
	// unevenness multiplies the ideal time, since workers never all finish together.
	unevenness = 1.1
)

// providerPools do nearly all of a run's work, side by side.
var providerPools = []runstate.Pool{runstate.ListMethods, runstate.FetchWSDL, runstate.FetchOpenAPI}

// A workload is what a run asked for, apart from the workers that it had.
type workload struct {
	pools map[runstate.Pool]runstate.PoolMeasures
	// took is the run's time, and work that of its calls to providers, in seconds.
	took, work, calls float64
	tuning            runstate.Tuning
}

func workloadOf(run runstate.Run) workload {
	m := run.Measures
	w := workload{
		pools: map[runstate.Pool]runstate.PoolMeasures{}, took: run.Finished.Sub(run.Started).Seconds(),
		tuning: runstate.Tuning{Sizes: map[runstate.Pool]int{}, MaxCalls: &m.MaxCalls, MaxRate: &m.MaxRate},
	}
	for _, p := range m.Pools {
		w.pools[p.Name] = p
		w.tuning.Sizes[p.Name] = p.Size
		if slices.Contains(providerPools, p.Name) {
			w.work += p.CallSeconds
			w.calls += float64(p.Calls)
		}
	}
	return w
}

// load is the mean of calls in flight.
func (w workload) load() float64 { return w.work / w.took }

// latency is the median of a listing, which neither timeouts nor large descriptions move.
func (w workload) latency() float64 { return w.pools[runstate.ListMethods].Latency.P50 }

// limit gives the least time that a tuning allows, and what sets it.
func (w workload) limit(t runstate.Tuning) (seconds float64, name string) {
	consider := func(s float64, n string) {
		if s > seconds {
			seconds, name = s, n
		}
	}
	for _, pool := range runstate.Pools[1:] {
		consider(w.pools[pool].CallSeconds/float64(max(t.Sizes[pool], 1)), string(pool))
	}
	if *t.MaxCalls > 0 {
		consider(w.work/float64(*t.MaxCalls), "max-calls")
	}
	if *t.MaxRate > 0 {
		consider(w.calls / *t.MaxRate, "max-rate")
	}
	return seconds, name
}

// serial is the time that no worker shortens: the directory, and the last subsystem's calls.
func (w workload) serial() float64 {
	fetch := max(w.pools[runstate.FetchWSDL].Latency.P99, w.pools[runstate.FetchOpenAPI].Latency.P99)
	return (w.pools[runstate.ListClients].Latency.P99 + w.pools[runstate.ListMethods].Latency.P99 + w.latency() + fetch) / 1000
}

// expect gives the time of the same work with another tuning.
func (w workload) expect(t runstate.Tuning) float64 {
	before, _ := w.limit(w.tuning)
	after, _ := w.limit(t)
	return w.serial() + after*max(unevenness, (w.took-w.serial())/before)
}

// share divides workers among the pools so that they end together.
func (w workload) share(workers float64) runstate.Tuning {
	t := runstate.Tuning{Sizes: map[runstate.Pool]int{}}
	for _, pool := range providerPools {
		size := workers * w.pools[pool].CallSeconds / w.work
		if size < workers/2 {
			size *= slack
		}
		t.Sizes[pool] = max(1, int(math.Ceil(size)))
	}
	return t
}

// advise reads runs, newest first.
func advise(runs []runstate.Run) Advice {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r runstate.Run) bool {
		w := workloadOf(r)
		return !r.Good() || r.Scope != "" || w.work <= 0 || w.took <= 0
	})
	if len(runs) == 0 {
		return Advice{Text: []string{"There is no advice until a full run has asked providers and succeeded."}}
	}
	w := workloadOf(runs[0])
	a := Advice{Run: runs[0].ID, TookSeconds: hundredths(w.took)}
	least, name := w.limit(w.tuning)
	if least >= heldUp*w.took {
		a.Bottleneck = name
		a.say("Run %d took %v, and %s held it up: that alone needed %v.", a.Run, duration(w.took), name, duration(min(least, w.took)))
	} else {
		a.say("Run %d took %v, and no pool or limit held it up: the busiest, %s, needed %v.",
			a.Run, duration(w.took), name, duration(least))
	}
	light, heavy, saturated := saturation(w, runs[1:])
	switch {
	case saturated:
		a.relieve(w, light, heavy)
	case a.Bottleneck == "":
		a.say("More workers would not help. The time went to slow providers, the database or the processor, " +
			"unless the sizes were raised in mid-run.")
	case runstate.Pool(name) == runstate.FetchUsage:
		a.say("Usage is read after the catalogue is stored, so it delays no change. Later runs read only what is new.")
	case !runstate.Pool(name).XRoad():
		a.say("A registry sets the pace, and is asked no faster than --registry-rate. " +
			"Later runs ask only what is older than --registry-max-age.")
	default:
		a.grow(w, min(max(2*w.load(), usualWorkers), mostWorkers))
	}
	return a
}

// saturation compares the latest run with earlier ones. It finds a pair in which more calls in flight made each call
// slower, which means that the Security Server is at its limit.
func saturation(latest workload, earlier []runstate.Run) (light, heavy workload, found bool) {
	for _, run := range earlier {
		light, heavy = workloadOf(run), latest
		if light.load() > heavy.load() {
			light, heavy = heavy, light
		}
		// A slow night raises both figures too, so the workers must have differed as well.
		if heavy.workers() > light.workers() && heavy.load() >= risen*light.load() &&
			heavy.latency() >= risen*light.latency() && heavy.latency() >= light.latency()+5 {
			return light, heavy, true
		}
	}
	return light, heavy, false
}

// workers is the most calls to providers that could be in flight.
func (w workload) workers() (n int) {
	for _, pool := range providerPools {
		n += w.tuning.Sizes[pool]
	}
	if *w.tuning.MaxCalls > 0 {
		return min(n, *w.tuning.MaxCalls)
	}
	return n
}

// relieve advises fewer calls in flight: just enough to keep the pace of the heavy run at the latency of the light one.
func (a *Advice) relieve(latest, light, heavy workload) {
	a.Saturated = true
	a.say("Latency rose with the load, from %.0f ms at %.1f calls in flight to %.0f ms at %.1f: "+
		"more workers would only load the Security Server.",
		light.latency(), light.load(), heavy.latency(), heavy.load())
	enough := int(math.Ceil(max(light.load(), heavy.load()*light.latency()/heavy.latency())))
	ratio := latest.load() / float64(enough)
	if ratio > 1/risen && ratio < risen {
		a.say("The present sizes are about what it can take.")
		return
	}
	t := latest.share(float64(enough))
	t.MaxCalls = &enough
	a.suggest(t, min(light.took, heavy.took))
}

// grow advises more workers, and lifts a limit only if it is what held the run up.
func (a *Advice) grow(w workload, workers float64) {
	t := w.share(workers)
	switch a.Bottleneck {
	case "max-calls":
		t.MaxCalls = new(max(int(workers), *w.tuning.MaxCalls))
	case "max-rate":
		t = runstate.Tuning{MaxRate: new(min(2**w.tuning.MaxRate, 1e6))}
	}
	expected := w.expect(w.tuning.With(t))
	if w.took-expected >= max(1, worthwhile*w.took) {
		a.suggest(t, expected)
		return
	}
	a.say("Keep the sizes: no others of up to about %d workers would save much.", int(workers))
}

func (a *Advice) suggest(t runstate.Tuning, seconds float64) {
	a.Suggested = &t
	a.ExpectedSeconds = hundredths(seconds)
	a.say("Expect about %v after: xrcat pools %s", duration(seconds), strings.Join(assignments(t), " "))
}

func (a *Advice) say(format string, values ...any) {
	a.Text = append(a.Text, fmt.Sprintf(format, values...))
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }

func duration(seconds float64) time.Duration {
	d := time.Duration(seconds * float64(time.Second))
	if d >= time.Minute {
		return d.Round(time.Second)
	}
	return d.Round(10 * time.Millisecond)
}
