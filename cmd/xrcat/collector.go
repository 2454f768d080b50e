package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/source/registry"
)

// collectorFlags are the settings of every command that asks the Security Server.
type collectorFlags struct {
	serverFlags
	Environment []string      `group:"Security Server" placeholder:"FILE" help:"TOML file with the server, client and TLS settings of another environment to collect, such as test. Repeatable."`
	Timeout     time.Duration `group:"Security Server" default:"75s" help:"Deadline of one call."`

	Pool            []string      `group:"Collecting" placeholder:"NAME=N" help:"Workers of a pool. Repeatable. Defaults: list-clients=2, list-methods=16, fetch-wsdl=8, fetch-openapi=8, fetch-companies=2, fetch-organizations=1, fetch-usage=8."`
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

	usageFlags `group:"Usage"`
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
	for _, text := range f.Exclude {
		id, err := memberOrSubsystem("--exclude", text)
		if err != nil {
			return rules, err
		}
		rules.Exclude = append(rules.Exclude, id)
	}
	rules.Registries, err = f.registries()
	if err != nil {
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
