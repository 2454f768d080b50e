package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/collect/usagesync"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/source/xroad"
)

// serverFlags say how one environment is reached. They are also the keys of an --environment file.
type serverFlags struct {
	Server         string   `group:"Security Server" placeholder:"URL" help:"Address of our Security Server, such as https://ss.example:8443."`
	Client         string   `group:"Security Server" placeholder:"ID" help:"Who asks: INSTANCE/CLASS/MEMBER[/SUBSYSTEM], registered on that server."`
	Instance       []string `group:"Security Server" placeholder:"CODE" help:"Instance to collect, in place of the server's own. Repeatable."`
	ClientCert     string   `group:"Security Server" placeholder:"FILE" help:"Our TLS certificate (PEM), as uploaded for the client."`
	ClientKey      string   `group:"Security Server" placeholder:"FILE" help:"Its private key (PEM)."`
	ServerCA       string   `group:"Security Server" name:"server-ca" placeholder:"FILE" help:"Certificates (PEM) to trust: the server's own, or its CA's."`
	ServerName     string   `group:"Security Server" placeholder:"NAME" help:"Name to expect in the server's certificate, if not the URL's."`
	ServerPin      string   `group:"Security Server" placeholder:"SHA256" help:"SHA-256 of the one certificate that the server may show."`
	FallbackServer []string `group:"Security Server" placeholder:"URL" help:"Another Security Server where our client is registered, to go on through if ours fails. Repeatable."`
	FallbackCA     []string `group:"Security Server" name:"fallback-ca" placeholder:"URL=FILE" help:"A fallback's own --server-ca. One without a CA, name or pin of its own is trusted as --server is. Repeatable."`
	FallbackName   []string `group:"Security Server" placeholder:"URL=NAME" help:"A fallback's own --server-name. Repeatable."`
	FallbackPin    []string `group:"Security Server" placeholder:"URL=SHA256" help:"A fallback's own --server-pin. Repeatable."`
}

// An environment is the instances that are collected through one Security Server, and a client for it and for each fallback.
type environment struct {
	runstate.Environment
	flags   serverFlags
	servers []ownServer
}

type ownServer struct {
	url    string
	client *xroad.Client
	// usage is nil if usage is not read in this environment.
	usage usagesync.Source
}

// readEnvironment reads an --environment file. Variables of the environment do not apply to it.
func readEnvironment(file string) (flags serverFlags, err error) {
	onlyTheFile := func(name string) string { return map[string]string{"XRCAT_CONFIG": file}[name] }
	_, err = kong.Must(&flags, kong.Resolvers(&settings.Resolver{Getenv: onlyTheFile})).Parse(nil)
	if fileError, ok := errors.AsType[*settings.FileError](err); ok {
		err = errors.New(strings.TrimPrefix(fileError.Error(), "--config: "))
	}
	if err != nil {
		err = fmt.Errorf("%w. This file takes only server, client, instance, and the client-, server- and fallback- settings", err)
	}
	return flags, err
}

// environment checks the flags and makes the clients, each with the limits of base. It contacts nothing.
func (f serverFlags) environment(base xroad.Config) (environment, error) {
	e := environment{flags: f}
	if f.Server == "" {
		return e, errors.New("--server is missing: give your Security Server's address, such as http://ss.example:8080")
	}
	if f.Client == "" {
		return e, errors.New("--client is missing: give the INSTANCE/CLASS/MEMBER[/SUBSYSTEM] that is registered on your Security Server")
	}
	id, err := memberOrSubsystem("--client", f.Client)
	if err != nil {
		return e, err
	}
	base.Client = id.Subsystem()
	e.Own = runstate.InstanceOf(id)
	e.Instances, err = f.instances(e.Own)
	if err != nil {
		return e, err
	}
	configs, err := f.clientConfigs(base)
	if err != nil {
		return e, err
	}
	for i, config := range configs {
		client, err := xroad.New(config)
		if err != nil && i > 0 {
			asFallback := strings.NewReplacer("--server-", "--fallback-", "--server", "--fallback-server")
			err = fmt.Errorf("fallback server %d: %s", i, asFallback.Replace(err.Error()))
		}
		if err != nil {
			return e, err
		}
		e.servers = append(e.servers, ownServer{url: config.Server, client: client})
	}
	return e, nil
}

func (f serverFlags) instances(own catalog.ID) (instances []catalog.ID, err error) {
	for _, text := range f.Instance {
		id, err := catalog.ParseID(text)
		if err != nil || strings.ContainsAny(text, "/:") {
			return nil, fmt.Errorf("--instance: %q: want an instance's code, such as EE", text)
		}
		if !slices.Contains(instances, id) {
			instances = append(instances, id)
		}
	}
	if len(instances) == 0 {
		return []catalog.ID{own}, nil
	}
	return instances, nil
}

// clientConfigs gives the settings of --server, and then those of each fallback.
func (f serverFlags) clientConfigs(base xroad.Config) ([]xroad.Config, error) {
	urls := []string{tidyURL(f.Server)}
	for _, url := range f.FallbackServer {
		if slices.Contains(urls, tidyURL(url)) {
			return nil, errors.New("--fallback-server repeats --server or another fallback: name each Security Server once")
		}
		urls = append(urls, tidyURL(url))
	}
	cas, err1 := byFallback("--fallback-ca", f.FallbackCA, urls[1:])
	names, err2 := byFallback("--fallback-name", f.FallbackName, urls[1:])
	pins, err3 := byFallback("--fallback-pin", f.FallbackPin, urls[1:])
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	configs := make([]xroad.Config, len(urls))
	for i, url := range urls {
		c := base
		c.Server = url
		c.CAFile, c.ServerName, c.Pin = cas[url], names[url], pins[url]
		if i == 0 || isHTTPS(url) && c.CAFile+c.ServerName+c.Pin == "" {
			c.CAFile, c.ServerName, c.Pin = f.ServerCA, f.ServerName, f.ServerPin
		}
		// Our certificate is for the https servers. If there is none, the client refuses it as a mistake.
		if isHTTPS(url) || !slices.ContainsFunc(urls, isHTTPS) {
			c.CertFile, c.KeyFile = f.ClientCert, f.ClientKey
		}
		configs[i] = c
	}
	return configs, nil
}

// byFallback reads URL=VALUE pairs. With only one fallback, the value alone will do.
func byFallback(flag string, pairs, fallbacks []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		url, value, _ := strings.Cut(pair, "=")
		if len(fallbacks) == 1 && !strings.Contains(pair, "://") {
			url, value = fallbacks[0], pair
		}
		url, value = tidyURL(url), strings.TrimSpace(value)
		switch {
		case !slices.Contains(fallbacks, url) || value == "":
			return nil, fmt.Errorf("%s: want URL=VALUE, with the URL as it stands in --fallback-server", flag)
		case values[url] != "":
			return nil, fmt.Errorf("%s is given twice for one server: keep one", flag)
		}
		values[url] = value
	}
	return values, nil
}

func tidyURL(url string) string { return strings.TrimRight(strings.TrimSpace(url), "/") }

func isHTTPS(url string) bool { return strings.HasPrefix(strings.ToLower(url), "https:") }
