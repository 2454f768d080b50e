// Package doctor checks with a few calls whether xrcat is set up to collect, and says how to mend what is not. It
// stores nothing, and never reports a provider's fault as ours.
package doctor

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/collect/usagesync"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/source/registry"
)

// Status is the result of a check.
type Status string

// The results of a check. Only Failed means that xrcat cannot collect with these settings.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// A Check is one thing that was looked at.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// faulty makes the result of a check that met a fault.
func faulty(name string, status Status, f *faults.Fault) Check {
	detail := f.Cause
	if f.Detail != "" {
		detail += " (" + f.Detail + ")"
	}
	remedy := cmp.Or(f.Remedy, "Try again with --log-level debug, and look for the message id in the Security Server's log.")
	return Check{name, status, detail, remedy}
}

// A Patient is the collector's set-up that is to be checked.
type Patient struct {
	harvest.Config
	Call   func(context.Context, harvest.Job) harvest.Reply
	Client catalog.ID
	// Server is the Security Server's URL, and ClientCert the file of our certificate, if any.
	Server, ClientCert string
	// Described holds services that are known to have a description. Their providers are asked first.
	Described []catalog.Record
	// UsageSource is nil if usage is not read.
	UsageSource usagesync.Source
}

// Examine makes the checks, and passes each result to report at once.
func (p Patient) Examine(ctx context.Context, report func(Check)) {
	var servers []catalog.Record
	if clients, reached := p.connect(ctx, report); reached {
		conf := p.ask(ctx, catalog.GlobalConf, p.Own)
		if conf.Fault != nil { // a run goes on without it
			report(faulty(string(catalog.GlobalConf), Warning, conf.Fault))
		} else {
			report(Check{Name: string(catalog.GlobalConf), Status: OK, Detail: fmt.Sprintf("%d Security Servers", len(conf.Records))})
		}
		p.askProviders(ctx, clients, conf.Records, report)
		servers = conf.Records
	}
	p.checkUsage(ctx, servers, report)
	for _, source := range p.Registries {
		name := "registry " + string(source.Name())
		if fault := faults.FaultOf(registry.Check(ctx, source)); fault != nil {
			fault := *fault
			fault.Remedy = cmp.Or(fault.Remedy, "Check the URL in --registry, and that this machine may reach it.")
			report(faulty(name, Failed, &fault))
		} else {
			report(Check{Name: name, Status: OK, Detail: "it answers"})
		}
	}
}

func (p Patient) ask(ctx context.Context, call catalog.Call, subject catalog.ID) harvest.Reply {
	question := runstate.Question{Source: catalog.Source{Call: call, Subject: subject}}
	return p.Call(ctx, harvest.Job{Question: question, Pool: harvest.PoolOf(call)})
}

// connect fetches each instance's client list, and returns all the clients. The first call also checks the connection
// and TLS.
func (p Patient) connect(ctx context.Context, report func(Check)) (clients []catalog.Record, reached bool) {
	for i, instance := range p.Instances {
		list := p.ask(ctx, catalog.ListClients, instance)
		f := list.Fault
		if i == 0 && f != nil && f.Code == "" && f.Class != faults.Permanent {
			name := "connection"
			if f.Class == faults.Ours && f.Reason == faults.Setup {
				name = "TLS"
			}
			report(faulty(name, Failed, f))
			return nil, false
		}
		if i == 0 {
			detail := fmt.Sprintf("the Security Server answered in %v", list.Took.Round(time.Millisecond))
			report(Check{Name: "connection", Status: OK, Detail: detail})
			report(p.tls())
		}
		name := string(catalog.ListClients)
		switch {
		case list.Fault != nil:
			report(faulty(name, Failed, list.Fault))
		case len(list.Records) == 0:
			const remedy = "Check --instance, and that the server's global configuration is current."
			report(Check{name, Failed, fmt.Sprintf("%s has no members", instance), remedy})
		default:
			report(Check{Name: name, Status: OK, Detail: fmt.Sprintf("%d members and subsystems in %s", len(list.Records), instance)})
		}
		clients = slices.Concat(clients, list.Records)
	}
	return clients, len(clients) > 0
}

func (p Patient) tls() Check {
	switch {
	case !strings.HasPrefix(strings.ToLower(p.Server), "https:"):
		return Check{Name: "TLS", Status: Skipped, Detail: "--server is an http URL"}
	case p.ClientCert == "":
		return Check{Name: "TLS", Status: OK, Detail: "the server is trusted; we show no certificate"}
	}
	return Certificate("TLS", p.ClientCert)
}

// renewBefore is how long before a certificate expires the warning starts.
const renewBefore = 30 * 24 * time.Hour

// Certificate checks the validity period of the first certificate in a PEM file.
func Certificate(name, file string) Check {
	rest, err := os.ReadFile(file)
	for err == nil {
		var block *pem.Block
		block, rest = pem.Decode([]byte(strings.TrimPrefix(string(rest), "\ufeff")))
		if block == nil {
			break
		}
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil { // a key in the same file
			continue
		}
		term := fmt.Sprintf("%s is valid from %s until %s", file, cert.NotBefore.Format(time.DateOnly), cert.NotAfter.Format(time.DateOnly))
		now := time.Now()
		switch {
		case now.After(cert.NotAfter) || now.Before(cert.NotBefore):
			return Check{name, Failed, term, "Renew the certificate, or set this machine's clock right."}
		case cert.NotAfter.Sub(now) < renewBefore:
			return Check{name, Warning, term, "Renew the certificate soon."}
		}
		return Check{Name: name, Status: OK, Detail: term}
	}
	return Check{name, Failed, "no certificate can be read from " + file, "Name a PEM file that xrcat may read."}
}
