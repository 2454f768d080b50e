package main

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/xrcat/xrcat/lister"
)

// crowdFlags are the limits that keep the lister working under many callers.
type crowdFlags struct {
	MaxHeavy           int           `group:"Crowds" help:"Heavy replies, such as exports, made at a time. By default half the processors, up to 4."`
	HeavyQueue         int           `group:"Crowds" default:"64" help:"Requests that may wait for a heavy reply. More get 503."`
	StallTimeout       time.Duration `group:"Crowds" default:"30s" help:"How long a client may leave its reply unread before it is dropped."`
	MaxConnections     int           `group:"Crowds" default:"4096" help:"Most open connections. One more closes the one that has been idle longest."`
	AnonymousRateLimit int           `group:"Crowds" placeholder:"N" help:"Requests a minute from one address without registering. By default there is no limit."`
	TrustedProxy       []string      `group:"Crowds" placeholder:"ADDRESS" help:"A proxy's IP address or network, whose X-Forwarded-For is believed for the rate limit and the logs. Repeatable."`
}

func (f crowdFlags) apply(config *lister.Config) error {
	crowd := &config.Crowd
	crowd.MaxHeavy = f.MaxHeavy
	crowd.HeavyQueue = f.HeavyQueue
	crowd.StallTimeout = f.StallTimeout
	crowd.AnonymousRateLimit = f.AnonymousRateLimit
	for _, text := range f.TrustedProxy {
		network, valid := parseNetwork(text)
		if !valid {
			return fmt.Errorf("--trusted-proxy %q: want an IP address, or a network such as 10.0.8.0/24; a host name will not do", text)
		}
		crowd.TrustedProxies = append(crowd.TrustedProxies, network)
	}
	return errors.Join(
		atLeast("--max-heavy", f.MaxHeavy, 0),
		atLeast("--heavy-queue", f.HeavyQueue, 1),
		atLeast("--stall-timeout", f.StallTimeout, time.Second),
		atLeast("--max-connections", f.MaxConnections, 1),
		atLeast("--anonymous-rate-limit", f.AnonymousRateLimit, 0),
	)
}

// parseNetwork reads an IP network, or an address as the network of just that address.
func parseNetwork(text string) (network netip.Prefix, valid bool) {
	text = strings.TrimSpace(text)
	if address, err := netip.ParseAddr(text); err == nil {
		address = address.Unmap()
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	network, err := netip.ParsePrefix(text)
	return network, err == nil
}
