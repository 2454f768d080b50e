package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/manage"
)

type poolsCmd struct {
	databaseFlag
	jsonFlag
	Reset bool     `local:"" help:"Go back to the sizes and limits of the settings."`
	Set   []string `arg:"" optional:"" name:"NAME=N" help:"A pool's size, such as list-methods=24, or max-calls=N or max-rate=N. They outrank the settings until --reset."`
}

func (c *poolsCmd) tuning() (runstate.Tuning, error) {
	values := map[string]string{}
	for _, pair := range c.Set {
		name, number, ok := strings.Cut(pair, "=")
		_, twice := values[name]
		if !ok || twice {
			return runstate.Tuning{}, fmt.Errorf("%q: want NAME=N, each name once, such as list-methods=16", pair)
		}
		values[name] = number
	}
	if c.Reset && len(values) > 0 {
		return runstate.Tuning{}, errors.New("--reset takes no sizes: reset first, and then set them")
	}
	return manage.ParseTuning(values)
}

func (c *poolsCmd) Run(a *app) error {
	tuning, err := c.tuning()
	if err != nil {
		return wrongCall(err)
	}
	return c.withDesk(a, "pools", func(ctx context.Context, desk *manage.Desk) error {
		if c.Reset {
			err = desk.Untune(ctx)
		} else if len(c.Set) > 0 {
			err = desk.Tune(ctx, tuning)
		}
		if err != nil {
			return err
		}
		report, err := desk.Report(ctx)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return a.printJSON(report)
		}
		err = printPools(a, report)
		if !c.Reset && len(c.Set) == 0 {
			fmt.Fprintf(a.stdout, "\n%s\n", strings.Join(report.Advice.Text, "\n"))
		}
		return err
	})
}

func printPools(a *app, r manage.PoolReport) error {
	mark := map[bool]string{true: "*"}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "POOL\tSIZE\tBUSY\tQUEUE\tCALLS\tPER SECOND\tP50 MS\tP95 MS\tP99 MS")
	for _, p := range r.Items {
		_, stored := r.Stored.Sizes[p.Name]
		fmt.Fprintf(table, "%s\t%d%s\t%d\t%d\t%d\t%.1f\t%.0f\t%.0f\t%.0f\n",
			p.Name, p.Size, mark[stored], p.Busy, p.Queue, p.Calls, p.Throughput, p.Latency.P50, p.Latency.P95, p.Latency.P99)
	}
	err := table.Flush()
	calls, rate := "the sum of the pools", "no limit"
	if r.MaxCalls > 0 {
		calls = fmt.Sprint(r.MaxCalls)
	}
	if r.MaxRate > 0 {
		rate = fmt.Sprintf("%g a second", r.MaxRate)
	}
	fmt.Fprintf(a.stdout, "max-calls: %s%s; max-rate: %s%s\n", calls, mark[r.Stored.MaxCalls != nil], rate, mark[r.Stored.MaxRate != nil])
	if len(r.Stored.Sizes) > 0 || r.Stored.MaxCalls != nil || r.Stored.MaxRate != nil {
		fmt.Fprintln(a.stdout, "* outranks the settings, until xrcat pools --reset")
	}
	for _, p := range r.Items {
		if p.Size == 0 {
			fmt.Fprintf(a.stdout, "%s has no workers: a run that needs it waits until it has some.\n", p.Name)
		}
	}
	return err
}
