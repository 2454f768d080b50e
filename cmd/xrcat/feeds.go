package main

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/xrcat/xrcat/lister"
)

type feedsFlags struct {
	PublicURL           string        `group:"Feeds" name:"public-url" placeholder:"URL" help:"Address at which others reach xrcat, for links and signing in. With a path, everything is also served under it. By default, the host that each request names."`
	EndpointBase        string        `group:"Feeds" placeholder:"URL" help:"Security Server that published endpoint URLs name. By default, a placeholder."`
	CatalogTitle        string        `group:"Feeds" placeholder:"TEXT" help:"Name of the catalogue in feeds."`
	Publisher           string        `group:"Feeds" placeholder:"TEXT" help:"Organisation that publishes the catalogue, for Atom and DCAT-AP."`
	WebhookAllowPrivate bool          `group:"Feeds" help:"Allow webhook receivers at private and loopback addresses."`
	WebhookTimeout      time.Duration `group:"Feeds" default:"20s" help:"Deadline of one webhook delivery."`
}

func (f feedsFlags) apply(config *lister.Config) error {
	var public, base error
	config.PublicURL, public = publishedURL("--public-url", f.PublicURL)
	config.Feeds.EndpointBase, base = publishedURL("--endpoint-base", f.EndpointBase)
	config.Feeds.Title, config.Feeds.Publisher = f.CatalogTitle, f.Publisher
	config.Feeds.Webhooks.AllowPrivate, config.Feeds.Webhooks.Timeout = f.WebhookAllowPrivate, f.WebhookTimeout
	return errors.Join(public, base, atLeast("--webhook-timeout", f.WebhookTimeout, time.Second))
}

// publishedURL checks a URL that paths will be added to, for anyone to read.
func publishedURL(flag, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return "", fmt.Errorf("%s: want an http or https URL without credentials or a query, such as https://xroad.example.org", flag)
	}
	return strings.TrimRight(u.String(), "/"), nil
}
