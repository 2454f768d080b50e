package metrics

import "github.com/xrcat/xrcat/internal/model/runstate"

// instanceLabel is not "instance", which Prometheus sets to the address that it scrapes.
const instanceLabel = "xroad_instance"

var holdStates = []runstate.HoldState{runstate.AwaitsRuns, runstate.AwaitsGrace, runstate.HoldRejected, runstate.HoldConfirmed}

// instances adds the gauges of each X-Road instance that is not set aside.
func (g *gauges) instances(instances []runstate.InstanceStatus, holds []runstate.Hold, servers map[string]int) {
	for _, s := range instances {
		if s.SetAside {
			continue
		}
		add := func(name, help string, value float64, more ...label) {
			g.add("instance_"+name, help, value, append(more, label{instanceLabel, string(s.Instance)})...)
		}
		add("stale", "1 if no full run has refreshed the instance within --stale-after.", flag(s.Stale))
		add("last_run_failed", "1 if the latest full run did not refresh the instance.", flag(s.Failed()))
		add("on_fallback", "1 if the latest full run went through a fallback server.", flag(s.LastRun != nil && s.LastRun.Fallback != ""))
		add("failures", "Things that are failing in the instance.", float64(s.Failures))
		add("breakers_open", "The instance's servers that are left alone because they keep failing.", float64(s.BreakersOpen))
		add("servers", "The instance's Security Servers.", float64(servers[string(s.Instance)]))
		if s.LastGoodRun != nil {
			add("last_good_run_age_seconds", "Time since the instance's last good full run ended.", s.AgeSeconds)
		}
		held := map[runstate.HoldState]int{}
		for _, hold := range holds {
			if runstate.InstanceOf(hold.Subject) == s.Instance {
				held[hold.State()]++
			}
		}
		for _, state := range holdStates {
			add("held_removals", "The instance's removals that are held back.", float64(held[state]), label{"state", string(state)})
		}
	}
}
