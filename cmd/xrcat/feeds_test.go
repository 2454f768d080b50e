package main

import (
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/lister"
)

func TestPublishedURLsAreTidiedOrRefused(t *testing.T) {
	var config lister.Config
	flags := feedsFlags{PublicURL: "HTTPS://example.org/my cat/", EndpointBase: "http://ss:8080/", WebhookTimeout: time.Second}
	if err := flags.apply(&config); err != nil || config.PublicURL != "https://example.org/my%20cat" || config.Feeds.EndpointBase != "http://ss:8080" {
		t.Errorf("%q and %q: %v", config.PublicURL, config.Feeds.EndpointBase, err)
	}
	for _, flags.PublicURL = range []string{"example.org", "ftp://example.org", "https://u:hush@example.org", "https://example.org/?hush", "https://"} {
		if err := flags.apply(&config); err == nil || !strings.Contains(err.Error(), "--public-url") || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", flags.PublicURL, err)
		}
	}
}
