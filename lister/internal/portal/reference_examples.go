package portal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/publish/webhook"
)

// An example must work as it is printed, so it names records that the visitor can see. It must also do no harm,
// so one that changes a client or a webhook names only the one that the example for adding makes.

// exampleName is that of the client and the webhook that the examples add.
const exampleName = "example"

// exampleBodies holds the body of each operation that needs one, by the operation's id. {name} stands for the example of that name.
var exampleBodies = map[string]string{
	"look-up-records":     `{"ids":["{service}"]}`,
	"put-annotations":     `{}`,
	"post-annotations":    `{"writes":[]}`,
	"post-mirror-records": `{"writes":[]}`,
	"post-redaction":      `{"description":"{erased}","reason":"Published by mistake"}`,
	"start-run":           `{"scope":"{member}"}`,
	"tune-pools":          `{"list-methods":16}`,
	"add-client":          `{"name":"example","note":"Made from the API reference"}`,
	"set-client":          `{"note":"Changed from the API reference","rate_limit":600}`,
	"add-agreement":       `{"scopes":["catalog"],"under":["{member}"]}`,
	"create-webhook":      `{"name":"example","url":"https://receiver.invalid/xrcat","breaking":true}`,
	"create-watch":        `{"name":"example","ids":["{service}"],"level":"warning"}`,
	"change-watch":        `{"level":"breaking"}`,
	"replace-watch":       `{"name":"example","under":["{member}"]}`,
	"set-cutover-route":   `{"route":"shadow"}`,
}

// exampleQueries holds the query of each read that needs one, likewise.
var exampleQueries = map[string]url.Values{
	"get-search":           {"q": {"{word}"}},
	"get-compare":          {"from": {"{last_week}"}},
	"get-watch-feed":       {"key": {"{feed_key}"}},
	"reset-cutover-report": {"client": {"{address}"}},
}

// standIns are shown where there is no example. A held removal, a description to erase and an instance to set aside never have one.
var standIns = map[string]string{
	"member": "INSTANCE/CLASS/MEMBER", "subsystem": "INSTANCE/CLASS/MEMBER/SUBSYSTEM", "service": "INSTANCE/CLASS/MEMBER/SUBSYSTEM/SERVICE",
	"server": "INSTANCE/CLASS/MEMBER:SERVER", "organization": "REGISTRY:CODE", "erased": "SHA256", "retired": "INSTANCE",
}

// exampleFor names the example for a parameter in an operation's path.
func exampleFor(path, parameter string) string {
	if strings.HasSuffix(path, "/set-aside") {
		return "retired"
	}
	parts := strings.Split(path, "/")
	collection := parts[slices.Index(parts, "{"+parameter+"}")-1]
	switch collection {
	case "members", "subsystems", "servers", "organizations", "clients", "tokens", "agreements", "webhooks", "holds", "instances":
		return strings.TrimSuffix(collection, "s")
	case "overview", "dependencies":
		return "member"
	case "routes":
		return "address"
	}
	if parameter == "id" {
		return "service"
	}
	return parameter
}

// exampleCall gives the call that an operation's page begins with.
func (v *visit) exampleCall(ctx context.Context, r route) (apiCall, error) {
	c := apiCall{route: r, values: url.Values{}, body: exampleBodies[r.OperationID]}
	examples, err := v.examples(ctx)
	if err != nil {
		return c, err
	}
	lookUp := func(name string) string {
		if examples[name] != "" {
			return examples[name]
		}
		standIn := cmp.Or(standIns[name], strings.ToUpper(name))
		c.unfilled = append(c.unfilled, standIn)
		return standIn
	}
	for _, parameter := range r.Parameters {
		template := exampleQueries[r.OperationID].Get(parameter.Name)
		switch {
		case parameter.In == "path":
			c.values.Set(parameter.Name, lookUp(exampleFor(r.Path, parameter.Name)))
		case template != "":
			c.values.Set(parameter.Name, lookUp(strings.Trim(template, "{}")))
		}
	}
	c.body = placeholders.ReplaceAllStringFunc(c.body, func(match string) string {
		text, _ := json.Marshal(lookUp(strings.Trim(match, `"{}`))) // a string cannot fail
		return string(text)
	})
	return c, nil
}

var placeholders = regexp.MustCompile(`"\{\w+\}"`)

// examples finds a value of each kind among what the visitor may see.
func (v *visit) examples(ctx context.Context) (map[string]string, error) {
	examples := map[string]string{
		"client": exampleName, "address": "192.0.2.1", "word": "register", "last_week": v.now.AddDate(0, 0, -7).Format(time.DateOnly),
	}
	for _, kind := range []catalog.Kind{catalog.KindMember, catalog.KindSubsystem, catalog.KindServer, catalog.KindOrganization} {
		records, err := v.Store.Records(ctx, queries.Query{Kind: kind, Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(records) > 0 {
			examples[string(kind)] = string(records[0].ID)
		}
	}
	services, err := v.Store.Records(ctx, queries.Query{Kind: catalog.KindService, Limit: 200})
	if err != nil {
		return nil, err
	}
	if len(services) > 0 {
		described := slices.IndexFunc(services, func(r catalog.Record) bool { return r.Description != "" })
		service := services[max(described, 0)]
		examples["service"] = string(service.ID)
		examples["sha256"] = string(service.Description)
		examples["word"] = service.ID.Service().Code
		examples["instance"] = service.ID.Member().Instance
		examples["member"] = string(service.ID.Parent().Parent())
	}
	latest, err := v.Store.Latest(ctx, 0, queries.Filter{}, 1)
	if len(latest) > 0 {
		examples["seq"] = strconv.FormatInt(latest[0].Seq, 10)
	}
	if err == nil {
		err = v.addExampleWatch(ctx, examples)
	}
	if err != nil || !v.grant.Admin {
		return examples, err
	}
	return examples, v.addMadeExamples(ctx, examples)
}

// addExampleWatch adds the watch that the visitor has made by its example.
func (v *visit) addExampleWatch(ctx context.Context, examples map[string]string) error {
	watches, err := v.Store.Watches(ctx)
	for _, w := range watches {
		if w.Name == exampleName {
			examples["watch"] = w.ID
			examples["feed_key"] = w.FeedKey
		}
	}
	return err
}

// addMadeExamples adds the ids of what earlier examples have made.
func (v *visit) addMadeExamples(ctx context.Context, examples map[string]string) error {
	client, err := v.Store.Client(ctx, exampleName)
	if err != nil && !errors.Is(err, errkind.ErrNotFound) {
		return err
	}
	if len(client.Tokens) > 0 {
		examples["token"] = client.Tokens[0].ID
	}
	if len(client.Agreements) > 0 {
		examples["agreement"] = client.Agreements[0].ID
	}
	hooks, err := v.Webhooks.List(ctx)
	made := slices.IndexFunc(hooks, func(h webhook.Status) bool { return h.Name == exampleName })
	if made >= 0 {
		examples["webhook"] = hooks[made].ID
	}
	return err
}
