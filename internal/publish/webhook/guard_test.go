package webhook

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
)

// The guard's tests only judge text. Nothing here is dialled or resolved.

func TestAddressesAreJudgedInEveryForm(t *testing.T) {
	for want, addresses := range map[error]string{
		nil: "192.0.2.7 100.128.0.1 2001:db8::1 ::ffff:192.0.2.7 64:ff9b::192.0.2.7 2002:c000:207::1",
		errPrivate: "127.0.0.1 127.9.9.9 ::1 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 fc00::1 fec0::1 " +
			"::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::1 fd00::1%eth0",
		errForbidden: "169.254.1.1 fe80::1 fe80::1%eth0 ::ffff:169.254.1.1 64:ff9b::169.254.1.1 64:ff9b:1::1 2002:a9fe:101::1 " +
			"0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0 ::10.0.0.1 ::ffff:0:10.0.0.1 224.0.0.1 ff02::1 255.255.255.255 240.0.0.1 2001::1 " +
			"100.100.100.200 fd00:ec2::254",
	} {
		for text := range strings.FieldsSeq(addresses) {
			addr := netip.MustParseAddr(text)
			if got := checkAddress(addr, false); !errors.Is(got, want) {
				t.Errorf("%s: %v, want %v", text, got, want)
			}
			if got := checkAddress(addr, true); (got != nil) != errors.Is(want, errForbidden) {
				t.Errorf("%s with private ones allowed: %v", text, got)
			}
		}
	}
}

func TestURLsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, text := range []string{
		"", "example.org/hush", "ftp://example.org/hush", "http:///hush", "http://u:hush@example.org:99999", "http://example.org/?a hush",
		"http://LOCALHOST./hush", "http://a.localhost", "http://[::1]/", "http://[fe80::1%25eth0]/", "http://127.0.0.1./",
		"http://2130706433/", "http://0x7f.1/", "http://0177.0.0.1/", "http://u:hush%zz@example.org", "http://example.org/#\x00",
		"https://example.org/" + strings.Repeat("hush", maxURL),
	} {
		if err := checkURL(text, false); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%.60q: %v", text, err)
		}
	}
	for _, text := range []string{"https://example.org", "HTTP://u:p@1st.example.org:8443/a?b=c", "http://[2001:db8::1]/", "http://notlocalhost/"} {
		if err := checkURL(text, false); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}
