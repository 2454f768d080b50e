package portal

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const clientsTab = "/manage/clients"

func clientPath(name string) string { return clientsTab + "/" + url.PathEscape(name) }

// clientName is that of the client whose page or form is visited.
func (v *visit) clientName() string { return v.r.PathValue("name") }

func (p *portal) mountClients() {
	p.tab("Clients", clientsTab, func(ctx context.Context, v *visit) (templ.Component, error) {
		all, err := v.Store.Clients(ctx)
		if err != nil {
			return nil, err
		}
		shown, next, err := cutAt(v, all)
		return clientsPage(shown, next), err
	})
	p.page("GET "+clientsTab+"/{name}", web.Admin, func(ctx context.Context, v *visit) (screen, error) {
		c, err := p.Store.Client(ctx, v.clientName())
		return manageScreen(c.Name, clientsTab, clientPage(c)), err
	})
	p.form(clientsTab, web.Admin, on(clientsTab), p.register)
	p.order(clientsTab+"/delete", clientsTab, func(ctx context.Context, form url.Values) (string, error) {
		_, err := p.Desk.RemoveClient(ctx, form.Get("client"))
		return "The client is deleted, with its tokens and agreements.", err
	})

	clientForm := func(name string, carryOut formHandler) {
		p.form(clientsTab+"/{name}/"+name, web.Admin, func(v *visit) string { return clientPath(v.clientName()) }, carryOut)
	}
	clientForm("agree", p.agree)
	clientForm("profile", p.setProfile)
	clientForm("token", func(ctx context.Context, v *visit, _ url.Values) (outcome, error) {
		issued, err := p.Desk.IssueToken(ctx, v.clientName())
		return outcome{notice: tokenNotice(issued.Text)}, err
	})
	clientForm("revoke", func(ctx context.Context, v *visit, form url.Values) (outcome, error) {
		_, err := p.Desk.RevokeToken(ctx, v.clientName(), form.Get("id"))
		return done("The token is revoked, and its sessions have ended."), err
	})
	clientForm("end", func(ctx context.Context, v *visit, form url.Values) (outcome, error) {
		_, err := p.Desk.EndAgreement(ctx, v.clientName(), form.Get("id"))
		return done("The agreement has ended."), err
	})
}

func tokenNotice(token string) notice {
	return notice{"good", "Copy the token now. It is not shown again. Its holder signs in with it, or sends it as a bearer token.", token}
}

func (p *portal) register(ctx context.Context, _ *visit, form url.Values) (outcome, error) {
	client, token, err := p.Desk.AddClient(ctx, manage.Registration{
		Name: form.Get("name"), Profile: access.Profile{Note: form.Get("note")}, WithToken: form.Has("token"),
	})
	result := done("The client is registered.")
	if token != "" {
		result.notice = tokenNotice(token)
	}
	result.next = clientPath(client.Name)
	return result, err
}

func (p *portal) agree(ctx context.Context, v *visit, form url.Values) (outcome, error) {
	terms := access.Terms{Scopes: each(form["scope"], func(s string) access.Scope { return access.Scope(s) })}
	for line := range strings.Lines(form.Get("under")) {
		if strings.TrimSpace(line) != "" {
			terms.Under = append(terms.Under, catalog.ID(line))
		}
	}
	if form.Get("last_day") != "" {
		day, err := time.ParseInLocation(time.DateOnly, form.Get("last_day"), p.Timezone)
		if err != nil {
			return outcome{}, web.Bad("the last day", errors.New("want a date such as 2031-04-05"))
		}
		terms.Expires = day.AddDate(0, 0, 1)
	}
	_, _, err := p.Desk.Agree(ctx, v.clientName(), terms)
	return done("The agreement is added."), err
}

// certificates finds each in a text: a block of PEM, or a fingerprint on a line.
var certificates = regexp.MustCompile(`(?s)-----BEGIN .*?-----END [A-Z ]+-----|\S[^\r\n]*`)

func (p *portal) setProfile(ctx context.Context, v *visit, form url.Values) (outcome, error) {
	rate, err := strconv.Atoi(cmp.Or(form.Get("rate_limit"), "0"))
	if err != nil {
		return outcome{}, web.Bad("the rate limit", errors.New("want a whole number of requests a minute"))
	}
	_, err = p.Desk.SetProfile(ctx, v.clientName(), func(profile *access.Profile) error {
		*profile = access.Profile{
			Note: form.Get("note"), XRoad: catalog.ID(form.Get("xroad_id")), RateLimit: rate,
			Certificates: certificates.FindAllString(form.Get("certificates"), -1),
		}
		return nil
	})
	return done("The details are saved."), err
}

// knownBy says what identifies a client.
func knownBy(c access.Client) string {
	var proofs []string
	if c.Person.Subject != "" {
		proofs = append(proofs, "OpenID Connect")
	}
	if len(c.Tokens) > 0 {
		proofs = append(proofs, count(len(c.Tokens), "token"))
	}
	if len(c.Certificates) > 0 {
		proofs = append(proofs, count(len(c.Certificates), "certificate"))
	}
	return cmp.Or(joined(", ", append(proofs, string(c.XRoad))...), "Nothing yet")
}

var scopeNotes = map[access.Scope]string{
	access.Catalog:      "Members, services and their changes",
	access.Descriptions: "Contracts, their operations and findings",
	access.Operations:   "Servers, runs and failures",
	access.Usage:        "Who calls what",
	access.Watch:        "Keeping watches",
	access.Overview:     "Asking providers live",
	access.Annotate:     "Writing titles, notes and contacts",
	access.Replicate:    "Feeding a mirror",
}
