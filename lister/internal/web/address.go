package web

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// callerAddress is where a request came from, for the rate limit and the logs. It never decides who the caller is.
//
// Each proxy adds the address of its own client to the end of X-Forwarded-For. So the header is read backwards, and
// only as far as trusted proxies wrote it: what comes before that is the caller's to invent.
func (s *Site) callerAddress(r *http.Request) netip.Addr {
	address := addressOf(r)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		trusted := slices.ContainsFunc(s.Crowd.TrustedProxies, func(proxy netip.Prefix) bool { return proxy.Contains(address) })
		earlier, valid := parseHop(hop)
		if !trusted || !valid {
			break
		}
		address = earlier
	}
	return address
}

// parseHop reads an address with or without a port, since proxies differ in that.
func parseHop(text string) (address netip.Addr, valid bool) {
	text = strings.TrimSpace(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		text = withPort.Addr().String()
	}
	address, err := netip.ParseAddr(strings.Trim(text, "[]"))
	return address.Unmap().WithZone(""), err == nil
}

// limitedAs names what an anonymous caller's requests count against. One IPv6 host can use a whole /64.
func limitedAs(address netip.Addr) string {
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
