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

// A refused form is shown again as it was typed.
type refused struct {
	// form is the last part of its address.
	form    string
	typed   url.Values
	problem string
}

// or gives what was typed in a form, or else what it begins with.
func (r refused) or(form string, fresh url.Values) url.Values {
	if r.form == form {
		return r.typed
	}
	return fresh
}

func (p *portal) mountClients() {
	p.tab("Clients", clientsTab, func(ctx context.Context, v *visit) (templ.Component, error) { return v.clients(ctx, refused{}) })
	p.page("POST "+clientsTab, web.Admin, p.register)
	p.page("GET "+clientsTab+"/{name}", web.Admin, func(ctx context.Context, v *visit) (screen, error) {
		c, err := p.Store.Client(ctx, v.r.PathValue("name"))
		return manageScreen(c.Name, clientsTab, clientPage(c, refused{})), err
	})
	p.page("POST "+clientsTab+"/{name}/token", web.Admin, func(ctx context.Context, v *visit) (screen, error) {
		name := v.r.PathValue("name")
		issued, err := p.Desk.IssueToken(ctx, name)
		return manageScreen(name, clientsTab, tokenPage(access.Client{Name: name}, issued.Text)), err
	})
	p.clientOrder("revoke", "The token is revoked, and its sessions have ended.", func(ctx context.Context, name string, form url.Values) (access.Client, error) {
		return p.Desk.RevokeToken(ctx, name, form.Get("id"))
	})
	p.clientOrder("agree", "The agreement is added.", p.agree)
	p.clientOrder("end", "The agreement has ended.", func(ctx context.Context, name string, form url.Values) (access.Client, error) {
		return p.Desk.EndAgreement(ctx, name, form.Get("id"))
	})
	p.clientOrder("profile", "The details are saved.", p.setProfile)
	p.order(clientsTab+"/delete", clientsTab, func(ctx context.Context, form url.Values) (string, error) {
		_, err := p.Desk.RemoveClient(ctx, form.Get("client"))
		return "The client is deleted, with its tokens and agreements.", err
	})
}

func (v *visit) clients(ctx context.Context, r refused) (templ.Component, error) {
	all, err := v.Store.Clients(ctx)
	if err != nil {
		return nil, err
	}
	shown, next, err := cutAt(v, all)
	return clientsPage(shown, next, r), err
}

// register answers with the token itself, since no redirect or cookie may carry it.
func (p *portal) register(ctx context.Context, v *visit) (screen, error) {
	form, err := v.form()
	if err != nil {
		return screen{}, err
	}
	c, token, err := p.Desk.AddClient(ctx, manage.Registration{
		Name: form.Get("name"), Profile: access.Profile{Note: form.Get("note")}, WithToken: form.Has("token"),
	})
	if err != nil {
		body, readErr := v.clients(ctx, refused{"register", form, p.refusal(ctx, err)})
		return p.refusedScreen(ctx, clientsTab, body, err), readErr
	}
	if token == "" {
		return v.redirect(clientPath(c.Name))
	}
	return manageScreen(c.Name, clientsTab, tokenPage(c, token)), nil
}

func (p *portal) refusedScreen(ctx context.Context, tab string, body templ.Component, why error) screen {
	s := manageScreen("Not saved", tab, body)
	s.status = p.Problem(ctx, why).GetStatus()
	return s
}

// clientOrder mounts a form of a client's page.
func (p *portal) clientOrder(name, done string, edit func(context.Context, string, url.Values) (access.Client, error)) {
	p.page("POST "+clientsTab+"/{name}/"+name, web.Admin, func(ctx context.Context, v *visit) (screen, error) {
		form, err := v.form()
		if err != nil {
			return screen{}, err
		}
		c, err := edit(ctx, v.r.PathValue("name"), form)
		if err != nil {
			c, readErr := p.Store.Client(ctx, v.r.PathValue("name"))
			return p.refusedScreen(ctx, clientsTab, clientPage(c, refused{name, form, p.refusal(ctx, err)}), err), readErr
		}
		v.leaveNotice(notice{"good", done})
		return v.redirect(clientPath(c.Name))
	})
}

func (p *portal) agree(ctx context.Context, name string, form url.Values) (access.Client, error) {
	terms := access.Terms{Scopes: each(form["scope"], func(s string) access.Scope { return access.Scope(s) })}
	for line := range strings.Lines(form.Get("under")) {
		if strings.TrimSpace(line) != "" {
			terms.Under = append(terms.Under, catalog.ID(line))
		}
	}
	if form.Get("last_day") != "" {
		day, err := time.ParseInLocation(time.DateOnly, form.Get("last_day"), p.Timezone)
		if err != nil {
			return access.Client{}, web.Bad("the last day", errors.New("want a date such as 2031-04-05"))
		}
		terms.Expires = day.AddDate(0, 0, 1)
	}
	client, _, err := p.Desk.Agree(ctx, name, terms)
	return client, err
}

// certificates finds each in a text: a block of PEM, or a fingerprint on a line.
var certificates = regexp.MustCompile(`(?s)-----BEGIN .*?-----END [A-Z ]+-----|\S[^\r\n]*`)

func (p *portal) setProfile(ctx context.Context, name string, form url.Values) (access.Client, error) {
	rate, err := strconv.Atoi(cmp.Or(form.Get("rate_limit"), "0"))
	if err != nil {
		return access.Client{}, web.Bad("the rate limit", errors.New("want a whole number of requests a minute"))
	}
	return p.Desk.SetProfile(ctx, name, func(profile *access.Profile) error {
		*profile = access.Profile{
			Note: form.Get("note"), XRoad: catalog.ID(form.Get("xroad_id")), RateLimit: rate,
			Certificates: certificates.FindAllString(form.Get("certificates"), -1),
		}
		return nil
	})
}

func profileForm(c access.Client) url.Values {
	return url.Values{
		"note": {c.Note}, "xroad_id": {string(c.XRoad)}, "rate_limit": {strconv.Itoa(c.RateLimit)}, "certificates": {strings.Join(c.Certificates, "\n")},
	}
}

// knownBy says what identifies a client.
func knownBy(c access.Client) string {
	some := func(n int, noun string) string {
		if n == 0 {
			return ""
		}
		return count(n, noun)
	}
	return cmp.Or(joined(", ", some(len(c.Tokens), "token"), some(len(c.Certificates), "certificate"), string(c.XRoad)), "Nothing yet")
}

var scopeNotes = map[access.Scope]string{
	access.Catalog:      "Members, services and their changes",
	access.Descriptions: "Contracts, their operations and findings",
	access.Operations:   "Servers, runs and failures",
	access.Usage:        "Who calls what",
	access.Overview:     "Asking providers live",
	access.Annotate:     "Writing titles, notes and contacts",
	access.Replicate:    "Feeding a mirror",
}
