package admin

import (
	"context"
	"net/http"
	"strconv"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// ClientPath is the parameter that names a client.
type ClientPath struct {
	Name string `path:"name"`
}

// NewClient is a client to register.
type NewClient struct {
	Name string `json:"name" doc:"Up to 64 letters a to z, digits and . _ @ -"`
	access.Profile
	Agreements []access.Terms `json:"agreements,omitempty"`
}

func (a admin) mountClients() {
	const one = "/admin/clients/{name}"
	order(a, "list-clients", http.MethodGet, "/admin/clients", http.StatusOK, "List the registered clients", a.clients)
	order(a, "add-client", http.MethodPost, "/admin/clients", http.StatusCreated, "Register a client", a.addClient)
	order(a, "get-client", http.MethodGet, one, http.StatusOK, "Get a client, with its tokens and agreements",
		func(ctx context.Context, in *ClientPath) (access.Client, error) { return a.Store.Client(ctx, in.Name) })
	order(a, "set-client", http.MethodPut, one, http.StatusOK,
		"Replace a client's note, X-Road identifier, certificates and rate limit", a.setClient)
	order(a, "remove-client", http.MethodDelete, one, http.StatusOK, "Remove a client, with its tokens and agreements", a.removeClient)
	order(a, "issue-token", http.MethodPost, one+"/tokens", http.StatusCreated, "Issue a token, which is shown this once", a.issueToken)
	order(a, "revoke-token", http.MethodDelete, one+"/tokens/{token}", http.StatusOK, "Revoke a token, and end its sessions", a.revokeToken)
	order(a, "add-agreement", http.MethodPost, one+"/agreements", http.StatusCreated, "Give a client scopes", a.agree)
	order(a, "end-agreement", http.MethodDelete, one+"/agreements/{agreement}", http.StatusOK, "End an agreement", a.endAgreement)
	order(a, "list-acts", http.MethodGet, "/admin/audit", http.StatusOK,
		"List the changes that administrators have made, newest first", a.acts)
}

func (a admin) clients(ctx context.Context, in *web.Paging) (page web.List[access.Client], err error) {
	clients, err := a.Store.Clients(ctx)
	for len(clients) > 0 && clients[0].Name <= in.After {
		clients = clients[1:]
	}
	return web.PageOf(clients, in.Limit, func(last access.Client) string { return last.Name }), err
}

func (a admin) addClient(ctx context.Context, in *struct{ Body NewClient }) (access.Client, error) {
	client, _, err := a.Desk.AddClient(ctx, manage.Registration{
		Name: in.Body.Name, Profile: in.Body.Profile, Agreements: in.Body.Agreements,
	})
	return client, err
}

func (a admin) setClient(ctx context.Context, in *struct {
	ClientPath
	Body access.Profile
}) (access.Client, error) {
	return a.Desk.SetProfile(ctx, in.Name, func(profile *access.Profile) error {
		*profile = in.Body
		return nil
	})
}

func (a admin) removeClient(ctx context.Context, in *ClientPath) (access.Client, error) {
	return a.Desk.RemoveClient(ctx, in.Name)
}

func (a admin) issueToken(ctx context.Context, in *ClientPath) (access.IssuedToken, error) {
	return a.Desk.IssueToken(ctx, in.Name)
}

func (a admin) revokeToken(ctx context.Context, in *struct {
	ClientPath
	Token string `path:"token" doc:"The token's id, not the token"`
}) (access.Client, error) {
	return a.Desk.RevokeToken(ctx, in.Name, in.Token)
}

func (a admin) agree(ctx context.Context, in *struct {
	ClientPath
	Body access.Terms
}) (access.Agreement, error) {
	_, agreement, err := a.Desk.Agree(ctx, in.Name, in.Body)
	return agreement, err
}

func (a admin) endAgreement(ctx context.Context, in *struct {
	ClientPath
	Agreement string `path:"agreement" doc:"The agreement's id"`
}) (access.Client, error) {
	return a.Desk.EndAgreement(ctx, in.Name, in.Agreement)
}

// Audit is a page of acts.
type Audit web.List[access.Act]

func (a admin) acts(ctx context.Context, in *web.Paging) (page Audit, err error) {
	before, err := in.AfterNumber()
	if err != nil {
		return page, err
	}
	acts, err := a.Store.Acts(ctx, before, in.Limit+1)
	return Audit(web.PageOf(acts, in.Limit, func(last access.Act) string { return strconv.FormatInt(last.ID, 10) })), err
}
