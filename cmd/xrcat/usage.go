package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/collect/usagesync"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/source/monitoring"
	"github.com/xrcat/xrcat/internal/source/xroad"
)

// usageFlags say whether who calls what is read, and from where.
type usageFlags struct {
	Usage           string `placeholder:"SOURCE" help:"Count who calls what: monitoring, or opendata=URL with the part of the address before /api/. Default: off."`
	UsageClient     string `placeholder:"ID" help:"Who asks the Security Servers' monitoring. Default: --client."`
	UsageDays       *int   `placeholder:"N" help:"How far back the first reading goes, and the default window of answers. Default: 30."`
	UsageKeepDays   int    `default:"400" help:"How many days of counts are kept."`
	UsageServerDays int    `default:"7" help:"How many days of records the Security Servers keep. Earlier days are unknown."`
}

// days is 0 without --usage-days, so that a lister alone takes the collector's.
func (f usageFlags) days() (int, error) {
	if f.UsageDays == nil {
		return 0, nil
	}
	return *f.UsageDays, checkDays("--usage-days", *f.UsageDays)
}

func checkDays(flag string, days int) error {
	if days < 1 || days > usage.MaxDays {
		return fmt.Errorf("%s cannot be %d: use 1 to %d", flag, days, usage.MaxDays)
	}
	return nil
}

// wireUsage gives each Security Server of an environment its way to the source, and says how that is read.
func (f usageFlags) wireUsage(e *environment, limits xroad.Config) (usagesync.Config, error) {
	config := usagesync.Config{KeepDays: f.UsageKeepDays, ServerDays: f.UsageServerDays}
	days, err := f.days()
	err = errors.Join(err, checkDays("--usage-keep-days", f.UsageKeepDays), checkDays("--usage-server-days", f.UsageServerDays))
	name, address, hasAddress := strings.Cut(f.Usage, "=")
	source := usage.Source(strings.ToLower(strings.TrimSpace(name)))
	if err != nil || f.Usage == "" || source == "off" {
		return config, err
	}
	config.Reader = usage.Reader{Source: source, Days: cmp.Or(days, min(usage.DefaultDays, f.UsageKeepDays))}
	switch {
	case config.Reader.Days > f.UsageKeepDays:
		err = fmt.Errorf("--usage-days is more than the %d days that are kept: raise --usage-keep-days", f.UsageKeepDays)
	case source == usage.OpenData:
		err = wireOpenData(e, address, limits.Timeout)
	case source == usage.Monitoring && !hasAddress:
		err = f.wireMonitoring(e, limits, &config.Reader)
	default:
		err = errors.New("--usage: want monitoring, opendata=URL or off")
	}
	return config, err
}

func wireOpenData(e *environment, address string, timeout time.Duration) error {
	source, err := monitoring.NewOpenData(address, userAgent(), timeout)
	if err != nil {
		return fmt.Errorf("--usage: %w", err)
	}
	for i := range e.servers {
		e.servers[i].usage = source
	}
	return nil
}

// wireMonitoring makes a second client of each server, which calls as --usage-client.
func (f usageFlags) wireMonitoring(e *environment, limits xroad.Config, reader *usage.Reader) (err error) {
	flags := e.flags
	flags.Client = cmp.Or(f.UsageClient, flags.Client)
	reader.Asker, err = memberOrSubsystem("--usage-client", flags.Client)
	if err != nil {
		return err
	}
	if runstate.InstanceOf(reader.Asker) != e.Own {
		return fmt.Errorf("--usage-client is not of the instance %s: name a client that is registered on the same server as --client", e.Own)
	}
	asking, err := flags.environment(limits)
	if err != nil {
		return err
	}
	for i, server := range asking.servers {
		e.servers[i].usage = monitoring.Servers{XRoad: server.client, Asker: reader.Asker}
	}
	return nil
}
