package main

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/xrcat/xrcat/lister"
)

type corsFlags struct {
	CORSOrigin []string `group:"Access" name:"cors-origin" placeholder:"ORIGIN" help:"A site whose scripts may read the API, such as https://example.org. Repeatable."`
}

// apply writes each origin as a browser sends it: in lower case, and without a final slash or the scheme's own port.
func (f corsFlags) apply(config *lister.Config) error {
	for _, given := range f.CORSOrigin {
		origin := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(given)), "/")
		site, err := url.Parse(origin)
		if err != nil || site.Hostname() == "" || origin != "http://"+site.Host && origin != "https://"+site.Host {
			return fmt.Errorf("--cors-origin %q: want a site's scheme and host without a path, such as https://example.org", given)
		}
		ownPort := ":443"
		if site.Scheme == "http" {
			ownPort = ":80"
		}
		config.CORSOrigins = append(config.CORSOrigins, strings.TrimSuffix(origin, ownPort))
	}
	return nil
}
