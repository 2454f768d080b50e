package webhook

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"
)

const maxURL = 2000

var (
	errForbidden = errors.New("a link-local, multicast or reserved address is never a receiver")
	errPrivate   = errors.New("a private or loopback receiver needs xrcat to be started with --webhook-allow-private")
)

var (
	// The two single addresses are clouds' metadata services that lie in private ranges.
	forbidden = prefixes("0.0.0.0/8", "192.0.0.0/24", "240.0.0.0/4", "2001::/32", "100.100.100.200/32", "fd00:ec2::254/128")
	// The ranges of carrier-grade NAT, of benchmarking and of site-local addresses are private in effect.
	internal  = prefixes("100.64.0.0/10", "198.18.0.0/15", "fec0::/10")
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
	global6   = netip.MustParsePrefix("2000::/3")
)

type ranges []netip.Prefix

func prefixes(texts ...string) (r ranges) {
	for _, text := range texts {
		r = append(r, netip.MustParsePrefix(text))
	}
	return r
}

func (r ranges) contain(addr netip.Addr) bool {
	return slices.ContainsFunc(r, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// checkAddress says why an address may not be sent to. An IPv6 address that carries an IPv4
// one is judged as that.
func checkAddress(addr netip.Addr, allowPrivate bool) error {
	addr = addr.WithZone("").Unmap()
	b := addr.As16()
	switch {
	case nat64.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[2:6]))
	}
	switch {
	case forbidden.contain(addr):
		return errForbidden
	case addr.IsLoopback() || addr.IsPrivate() || internal.contain(addr):
		if !allowPrivate {
			return errPrivate
		}
	case !addr.IsGlobalUnicast() || addr.Is6() && !global6.Contains(addr):
		return errForbidden
	}
	return nil
}

// numericHost matches what some resolvers read as an address, such as 2130706433 or 0x7f.1.
var numericHost = regexp.MustCompile(`(^|\.)(0x[0-9a-f]*|[0-9]+)$`)

// checkURL refuses what is plainly wrong when a webhook is made. It resolves no name, since
// the answer can change: the dialler checks each connection. Its errors never quote the URL.
func checkURL(text string, allowPrivate bool) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		len(text) > maxURL || !utf8.ValidString(text) || strings.ContainsAny(text, " \x00") {
		return fmt.Errorf("want an http or https URL of at most %d bytes and without spaces, such as https://example.org/hook", maxURL)
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if u.Port() != "" && (err != nil || port == 0) {
		return errors.New("want a port from 1 to 65535")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	addr, err := netip.ParseAddr(host)
	if err == nil {
		return checkAddress(addr, allowPrivate)
	}
	if numericHost.MatchString(host) {
		return errors.New("want a host name, or an address written as four decimal numbers")
	}
	if strings.HasSuffix("."+host, ".localhost") && !allowPrivate {
		return errPrivate
	}
	return nil
}

// guardedTransport checks the address of each connection just before it is made. It uses no
// proxy, which would hide the receiver's address from that check.
func guardedTransport(allowPrivate bool) *http.Transport {
	dialer := &net.Dialer{Timeout: time.Minute, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return checkAddress(to.Addr(), allowPrivate)
	}}
	return &http.Transport{
		DialContext: dialer.DialContext, TLSHandshakeTimeout: time.Minute, IdleConnTimeout: 30 * time.Second,
		MaxResponseHeaderBytes: maxReply, DisableCompression: true,
	}
}
