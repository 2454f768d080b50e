package main

import (
	"time"

	"github.com/xrcat/xrcat/lister"
)

type overviewFlags struct {
	OverviewTimeout time.Duration `group:"Serving" default:"10s" help:"Longest wait for providers in a live overview or detail. A request can lower it."`
}

func (f overviewFlags) apply(config *lister.Config) error {
	config.Overview.Timeout = f.OverviewTimeout
	return atLeast("--overview-timeout", f.OverviewTimeout, time.Millisecond)
}
