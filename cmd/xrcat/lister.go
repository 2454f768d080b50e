package main

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/lister"
)

// minToken is the length of the shortest administrator's token.
const minToken = 16

// listerFlags are the settings of every command that serves.
type listerFlags struct {
	Listen     string        `group:"Serving" default:"127.0.0.1:8070" help:"Address to listen on."`
	AdminToken string        `group:"Serving" secret:"" placeholder:"TOKEN" help:"Token for /admin, of at least 16 characters. Without one, /admin is off."`
	Timezone   string        `group:"Serving" default:"UTC" help:"Zone of days in reports and of the X-Road Catalog routes. Never of the schedule."`
	MaxRequest settings.Size `group:"Serving" default:"1MiB" help:"Largest request."`
	MaxWaiting int           `group:"Serving" default:"2000" help:"Most long polls waiting at a time."`
	staleFlag  `group:"Serving"`

	SharedParams   string `group:"X-Road Catalog" placeholder:"FILE" help:"A shared-params.xml for its server lists, in place of the collected global configuration."`
	LegacyUpstream string `group:"X-Road Catalog" placeholder:"URL" help:"Its lister, such as http://127.0.0.1:8071, which answers /ws and /api until xrcat cutover routes a client elsewhere."`
	LegacyAdapter  string `group:"X-Road Catalog" placeholder:"URL" help:"Its REST adapter, such as http://127.0.0.1:8080/rest-adapter-service, which does the same for /Consumer."`

	feedsFlags
	watchFlags
	accessFlags
	corsFlags
	oidcFlags
	overviewFlags
	crowdFlags
	lookFlags `group:"Portal"`
}

func (f *listerFlags) config(a *app) (config lister.Config, err error) {
	config.Log, config.Version, config.AdminToken = a.log, version(), f.AdminToken
	config.StaleAfter, config.MaxRequest, config.MaxWaiting = f.StaleAfter, int64(f.MaxRequest), f.MaxWaiting
	config.Legacy.SharedParams, config.Cutover.Upstream, config.Cutover.Adapter = f.SharedParams, f.LegacyUpstream, f.LegacyAdapter
	if config.Timezone, err = time.LoadLocation(f.Timezone); err != nil {
		return config, wrongCall(fmt.Errorf("--timezone: %w: want a name such as Europe/Helsinki", err))
	}
	if _, _, err := net.SplitHostPort(f.Listen); err != nil {
		return config, wrongCall(fmt.Errorf("--listen: %w: want HOST:PORT, such as 127.0.0.1:8070", err))
	}
	if f.AdminToken != "" && len(f.AdminToken) < minToken {
		return config, wrongCall(fmt.Errorf("--admin-token is too short: use at least %d characters, such as those of openssl rand -hex 16", minToken))
	}
	return config, wrongCall(errors.Join(
		atLeast("--max-waiting", f.MaxWaiting, 0), atLeast("--stale-after", f.StaleAfter, time.Second),
		f.feedsFlags.apply(&config), f.watchFlags.apply(&config),
		f.accessFlags.apply(&config), f.corsFlags.apply(&config), f.oidcFlags.apply(&config),
		f.overviewFlags.apply(&config), f.crowdFlags.apply(&config), f.lookFlags.apply(&config)))
}
