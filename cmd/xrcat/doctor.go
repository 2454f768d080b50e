package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/doctor"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/persistence"
)

// doctorCmd takes the settings of serve, so that it checks what would run.
type doctorCmd struct {
	jsonFlag
	serveCmd
}

func (c *doctorCmd) Run(a *app) error {
	var checks []doctor.Check
	c.examine(a, func(check doctor.Check) {
		if a.ctx.Err() != nil { // what fails now says nothing of the set-up
			return
		}
		checks = append(checks, check)
		if !c.JSON {
			fmt.Fprintf(a.stdout, "%-8s %s: %s\n", check.Status, check.Name, check.Detail)
			if check.Remedy != "" {
				fmt.Fprintf(a.stdout, "%8s %s\n", "", check.Remedy)
			}
		}
	})
	err := a.ctx.Err()
	well := !slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Status == doctor.Failed })
	if c.JSON && err == nil {
		err = a.printJSON(struct {
			OK     bool           `json:"ok"`
			Checks []doctor.Check `json:"checks"`
		}{well, checks})
	}
	if err == nil && !well {
		return exitError{code: 1}
	}
	return err
}

func (c *doctorCmd) examine(a *app, report func(doctor.Check)) {
	_, serving := c.service(a)
	w, collecting := c.wire(a)
	report(checked("settings", cmp.Or(collecting, serving), "they fit together",
		"Set it as a flag, as XRCAT_<FLAG>, or in the --config file; see xrcat serve --help."))
	if c.TLSCert != "" && serving == nil {
		report(doctor.Certificate("lister's certificate", c.TLSCert))
	}
	state, described, err := c.database(a, report)
	report(checked("database", err, state, "Check --db, that its server is up or its disk has room, and that this user may write to it."))
	report(checked("temporary folder", writable(os.TempDir()), os.TempDir()+" can be written",
		"Large replies pass through it: point TMPDIR at a folder that xrcat can write."))
	if collecting == nil {
		defer w.close()
		examineServers(a, w, described, report)
	}
}

// examineServers checks each Security Server by itself, so that a fallback is known to work before it is needed.
func examineServers(a *app, w *wiring, described []catalog.Record, report func(doctor.Check)) {
	for i, e := range w.environments {
		for j, server := range w.servers(e) {
			patient := doctor.Patient{
				Config: w.Harvest, Call: server.Call, Client: catalog.ID(e.flags.Client), Server: server.URL,
				ClientCert: e.flags.ClientCert, Described: described, UsageSource: e.servers[j].usage,
			}
			patient.Own, patient.Instances = e.Own, e.Instances
			suffix := ""
			if i > 0 || j > 0 {
				patient.Registries, suffix = nil, " ("+server.URL+")"
			}
			patient.Examine(a.ctx, func(check doctor.Check) {
				check.Name += suffix
				report(check)
			})
		}
	}
}

// database makes a write that changes nothing, and gives a few healthy services with descriptions.
func (c *doctorCmd) database(a *app, report func(doctor.Check)) (state string, described []catalog.Record, err error) {
	if c.missing() {
		return c.DB + " will be made by the first run", nil, writable(filepath.Dir(c.DB))
	}
	store, err := c.open(a)
	if err != nil {
		return "", nil, err
	}
	defer store.Close()
	_, err1 := store.EditControl(a.ctx, func(*runstate.Control) error { return nil })
	counts, err2 := store.Counts(a.ctx)
	ahead, err3 := store.LogAheadUntil(a.ctx)
	if !ahead.IsZero() {
		report(doctor.Check{Name: "clock", Status: doctor.Warning, Detail: describeAhead(ahead), Remedy: runstate.ClockRemedy})
	}
	err = cmp.Or(err1, err2, err3, c.reportNoise(a, store, report))
	for _, kind := range []catalog.ServiceType{catalog.SOAP, catalog.OpenAPI} {
		services, err1 := store.Records(a.ctx, queries.Query{Kind: catalog.KindService, Type: kind, Limit: 200})
		ailing, err2 := store.Health(a.ctx, services)
		if i := slices.IndexFunc(services, func(s catalog.Record) bool { return s.Description != "" && ailing[s.ID].Status == "" }); i >= 0 {
			described = append(described, services[i])
		}
		err = cmp.Or(err, err1, err2)
	}
	return fmt.Sprintf("it can be read and written, and holds %d services", counts.Services), described, err
}

// reportNoise offers a pattern for the descriptions that keep changing only in a time.
func (c *doctorCmd) reportNoise(a *app, store *persistence.Store, report func(doctor.Check)) error {
	reader, badSettings := c.Reading.reader()
	if badSettings != nil {
		return nil //nolint:nilerr // the check of the settings has reported it
	}
	found, err := insight.New(store, reader).Noise(a.ctx, store.Now())
	for _, noise := range found {
		detail := fmt.Sprintf("the description of %s keeps changing only in what looks like a time", noise.Services[0])
		if len(noise.Services) > 1 {
			detail += fmt.Sprintf(", and so do at least %d more", len(noise.Services)-1)
		}
		report(doctor.Check{Name: "noise", Status: doctor.Warning, Detail: detail, Remedy: "If that time means nothing, add " + noise.Flag()})
	}
	return err
}

func writable(folder string) error {
	file, err := os.CreateTemp(folder, ".xrcat-doctor-")
	if err != nil {
		return err
	}
	_, err = file.WriteString("room")
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func checked(name string, err error, well, remedy string) doctor.Check {
	if err != nil {
		oneLine := strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), "\n", "; ")), " ")
		return doctor.Check{Name: name, Status: doctor.Failed, Detail: oneLine, Remedy: remedy}
	}
	return doctor.Check{Name: name, Status: doctor.OK, Detail: well}
}
