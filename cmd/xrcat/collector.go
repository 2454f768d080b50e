package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/source/registry"
	"github.com/xrcat/xrcat/internal/source/xroad"
)

// collectorFlags are the settings of every command that asks the Security Server.
type collectorFlags struct {
	Server     string        `group:"Security Server" placeholder:"URL" help:"Address of our Security Server, such as https://ss.example:8443."`
	Client     string        `group:"Security Server" placeholder:"ID" help:"Who asks: INSTANCE/CLASS/MEMBER[/SUBSYSTEM], registered on that server."`
	Instance   []string      `group:"Security Server" placeholder:"CODE" help:"Instance to collect, in place of the server's own. Repeatable."`
	ClientCert string        `group:"Security Server" placeholder:"FILE" help:"Our TLS certificate (PEM), as uploaded for the client."`
	ClientKey  string        `group:"Security Server" placeholder:"FILE" help:"Its private key (PEM)."`
	ServerCA   string        `group:"Security Server" name:"server-ca" placeholder:"FILE" help:"Certificates (PEM) to trust: the server's own, or its CA's."`
	ServerName string        `group:"Security Server" placeholder:"NAME" help:"Name to expect in the server's certificate, if not the URL's."`
	ServerPin  string        `group:"Security Server" placeholder:"SHA256" help:"SHA-256 of the one certificate that the server may show."`
	Timeout    time.Duration `group:"Security Server" default:"75s" help:"Deadline of one call."`

	Pool            []string      `group:"Collecting" placeholder:"NAME=N" help:"Workers of a pool. Repeatable. Defaults: list-clients=2, list-methods=16, fetch-wsdl=8, fetch-openapi=8, fetch-companies=2, fetch-organizations=1."`
	MaxCalls        int           `group:"Collecting" placeholder:"N" help:"Most calls in flight to the Security Server. Default: the sum of the pools."`
	MaxRate         float64       `group:"Collecting" placeholder:"N" help:"Most calls a second to the Security Server. Default: no limit."`
	Exclude         []string      `group:"Collecting" sep:"none" placeholder:"ID" help:"Member or subsystem never to ask. Repeatable."`
	Grace           time.Duration `group:"Collecting" default:"168h" help:"How long a subsystem may be on no server, or one of its servers silent, before services are removed."`
	Retries         int           `group:"Collecting" default:"2" help:"Further tries after a transient fault. A timeout gets none."`
	RetryPause      time.Duration `group:"Collecting" default:"200ms" help:"Pause before the first of them. It doubles, with jitter."`
	BusyWait        time.Duration `group:"Collecting" default:"1m" help:"Longest that a call waits while our Security Server answers with Retry-After."`
	BreakerFailures int           `group:"Collecting" default:"2" help:"Failures in a row after which a provider's server is left alone."`
	BreakerRest     time.Duration `group:"Collecting" default:"10m" help:"How long it is left alone. Every run probes it once all the same."`
	RunTimeout      time.Duration `group:"Collecting" default:"12h" help:"Longest that a run may take."`
	Retention       time.Duration `group:"Collecting" default:"2160h" help:"How long runs and past errors are kept."`
	MaxDescription  settings.Size `group:"Collecting" default:"32MiB" help:"Largest description, or list of services."`
	MaxList         settings.Size `group:"Collecting" default:"256MiB" help:"Largest client list, or unpacked global configuration."`
	Reading         readerFlags   `group:"Collecting" embed:""`
	Importing       schemasFlag   `group:"Collecting" embed:""`

	Registry            []string      `group:"Registries" placeholder:"NAME[=URL]" help:"Registry to ask about members: ytj, ptv, ptv12 or ariregister. Repeatable."`
	RegistryRate        float64       `group:"Registries" default:"1" help:"Most requests a second to each registry; 0 is no limit."`
	RegistryMaxAge      time.Duration `group:"Registries" default:"168h" help:"How old an answer may get before it is asked again."`
	PTVKey              string        `group:"Registries" name:"ptv-key" secret:"" placeholder:"KEY" help:"API key of ptv12."`
	RegistrySoleTraders bool          `group:"Registries" help:"Keep Estonia's sole traders, who are private persons."`
	RegistryCareOf      bool          `group:"Registries" help:"Keep care-of names, which can be private persons'."`
}

// wire checks the settings, and gives all that a collector needs but its store. It contacts nothing.
func (f *collectorFlags) wire(a *app) (actors.Config, *harvest.Caller, error) {
	client, err1 := f.client()
	tuning, err2 := f.tuning()
	rules, err3 := f.rules()
	if err := errors.Join(err1, err2, err3, f.checkRanges()); err != nil {
		return actors.Config{}, nil, wrongCall(err)
	}
	rules.Own = catalog.ID(strings.Split(f.Client, "/")[0])
	if len(rules.Instances) == 0 {
		rules.Instances = []catalog.ID{rules.Own}
	}
	caller := &harvest.Caller{XRoad: client, Own: rules.Own, Registries: rules.Registries, Log: a.log}
	return actors.Config{
		Server: strings.TrimRight(f.Server, "/"), Harvest: rules, Call: caller.Call, Tuning: tuning, RunTimeout: f.RunTimeout, Retention: f.Retention, Log: a.log,
	}, caller, nil
}

func (f *collectorFlags) client() (*xroad.Client, error) {
	if f.Server == "" {
		return nil, errors.New("--server is missing: give your Security Server's address, such as http://ss.example:8080")
	}
	if f.Client == "" {
		return nil, errors.New("--client is missing: give the INSTANCE/CLASS/MEMBER[/SUBSYSTEM] that is registered on your Security Server")
	}
	id, err := memberOrSubsystem("--client", f.Client)
	if err != nil {
		return nil, err
	}
	return xroad.New(xroad.Config{
		Server: f.Server, Client: id.Subsystem(), Timeout: f.Timeout,
		CertFile: f.ClientCert, KeyFile: f.ClientKey, CAFile: f.ServerCA, ServerName: f.ServerName, Pin: f.ServerPin,
		MaxDescription: int64(f.MaxDescription), MaxList: int64(f.MaxList), MaxDepth: f.Reading.MaxDepth, UserAgent: userAgent(),
	})
}

func userAgent() string { return "xrcat/" + strings.TrimPrefix(version(), "v") }

func memberOrSubsystem(flag, text string) (catalog.ID, error) {
	id, err := catalog.ParseID(text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	if kind := id.Kind(); kind != catalog.KindMember && kind != catalog.KindSubsystem {
		return "", fmt.Errorf("%s: %q is no member or subsystem: want INSTANCE/CLASS/MEMBER[/SUBSYSTEM]", flag, text)
	}
	return id, nil
}

func (f *collectorFlags) tuning() (runstate.Tuning, error) {
	sizes, err := poolSizes(f.Pool)
	tuning := runstate.Tuning{Sizes: sizes, MaxCalls: &f.MaxCalls, MaxRate: &f.MaxRate}
	for name, size := range sizes {
		if size == 0 {
			err = fmt.Errorf("with no workers in %s, no run could end: give it at least 1", name)
		}
	}
	if err != nil {
		return tuning, fmt.Errorf("--pool: %w", err)
	}
	return tuning, tuning.Check()
}

// poolSizes reads NAME=N pairs.
func poolSizes(pairs []string) (map[runstate.Pool]int, error) {
	sizes := map[runstate.Pool]int{}
	for _, pair := range pairs {
		name, number, _ := strings.Cut(pair, "=")
		size, err := strconv.Atoi(strings.TrimSpace(number))
		if err != nil {
			return nil, fmt.Errorf("%q: want NAME=N, such as list-methods=16", pair)
		}
		sizes[runstate.Pool(strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), "_", "-")))] = size
	}
	return sizes, nil
}

func (f *collectorFlags) rules() (rules harvest.Config, err error) {
	rules = harvest.Config{
		Grace: f.Grace, Retries: f.Retries, Backoff: f.RetryPause, BusyWait: f.BusyWait, RegistryMaxAge: f.RegistryMaxAge,
		Breaker: faults.BreakerPolicy{Failures: f.BreakerFailures, Rest: f.BreakerRest},
	}
	for _, text := range f.Instance {
		id, err := catalog.ParseID(text)
		if err != nil || strings.ContainsAny(text, "/:") {
			return rules, fmt.Errorf("--instance: %q: want an instance's code, such as EE", text)
		}
		if !slices.Contains(rules.Instances, id) {
			rules.Instances = append(rules.Instances, id)
		}
	}
	for _, text := range f.Exclude {
		id, err := memberOrSubsystem("--exclude", text)
		if err != nil {
			return rules, err
		}
		rules.Exclude = append(rules.Exclude, id)
	}
	if rules.Registries, err = f.registries(); err != nil {
		return rules, err
	}
	rules.Schemas, err = f.Importing.schemas(f.Timeout)
	if err != nil {
		return rules, err
	}
	rules.Reader, err = f.Reading.reader()
	return rules, err
}

func (f *collectorFlags) registries() (sources []registry.Source, err error) {
	for _, text := range f.Registry {
		name, url, _ := strings.Cut(text, "=")
		source, err := registry.New(registry.Config{
			Name: strings.ToLower(strings.TrimSpace(name)), URL: strings.TrimSpace(url), Key: f.PTVKey, Rate: f.RegistryRate,
			Timeout: f.Timeout, UserAgent: userAgent(), SoleTraders: f.RegistrySoleTraders, CareOf: f.RegistryCareOf,
		})
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(sources, func(s registry.Source) bool { return s.Name() == source.Name() }) {
			return nil, fmt.Errorf("--registry: %s is given twice (ptv and ptv12 are the same registry): keep one", source.Name())
		}
		sources = append(sources, source)
	}
	return sources, nil
}

func (f *collectorFlags) checkRanges() error {
	return cmp.Or(
		atLeast("--timeout", f.Timeout, time.Millisecond), atLeast("--grace", f.Grace, 0),
		atLeast("--retries", f.Retries, 0), atLeast("--retry-pause", f.RetryPause, 0), atLeast("--busy-wait", f.BusyWait, 0),
		atLeast("--breaker-failures", f.BreakerFailures, 1), atLeast("--breaker-rest", f.BreakerRest, time.Second),
		atLeast("--run-timeout", f.RunTimeout, time.Second), atLeast("--retention", f.Retention, time.Second),
		atLeast("--registry-rate", f.RegistryRate, 0), atLeast("--registry-max-age", f.RegistryMaxAge, 0))
}

func atLeast[T cmp.Ordered](flag string, value, least T) error {
	if cmp.Less(value, least) {
		return fmt.Errorf("%s cannot be %v: use at least %v", flag, value, least)
	}
	return nil
}
