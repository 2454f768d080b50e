// Package oidc asks an OpenID Connect provider who a person is, by the code flow with PKCE.
// It keeps no state between the two halves of a sign-in, so each may reach another lister.
package oidc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/xrcat/xrcat/internal/model/access"
)

// callWithin bounds each call to the provider.
const callWithin = 15 * time.Second

// Config names the provider, and says what its word gives. Without an Issuer nobody signs in this way.
type Config struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// Scopes are asked of the provider, beside openid.
	Scopes []string
	// Claim is the claim whose values are looked up in Roles.
	Claim string
	Roles access.Roles
}

// A Provider is safe for concurrent use.
type Provider struct {
	config Config
	client *http.Client
	// discovered is read at the first sign-in, so that a provider that is down does not keep the catalogue from starting.
	discovered atomic.Pointer[oidc.Provider]
}

// New calls nobody.
func New(config Config) *Provider {
	return &Provider{config: config, client: &http.Client{Timeout: callWithin}}
}

// An Attempt is what the browser keeps while it is at the provider. It ties the provider's answer to that browser.
type Attempt struct {
	State, Nonce, Verifier string
	// Callback is the address that the provider sends the browser back to.
	Callback string
}

// Begin gives the provider's page that the browser is to go to.
func (p *Provider) Begin(ctx context.Context, callback string) (address string, attempt Attempt, err error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return "", attempt, err
	}
	attempt = Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Callback: callback}
	address = p.flow(provider, attempt).AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier))
	return address, attempt, nil
}

// Finish trades the code that the browser brought back for the person, and what they are called.
// The caller has compared the state. An error holds no token.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, code string) (person access.Person, called string, err error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return person, "", err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	token, err := p.flow(provider, attempt).Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its own text quotes the whole reply
		return person, "", fmt.Errorf("the provider refused the code with %s %q: check --oidc-client-id and --oidc-client-secret",
			refusal.Response.Status, refusal.ErrorCode)
	}
	if err != nil {
		return person, "", err
	}
	signed, _ := token.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: p.config.ClientID}).Verify(ctx, signed)
	if err != nil {
		return person, "", err
	}
	if id.Nonce != attempt.Nonce || id.Subject == "" {
		return person, "", errors.New("the ID token is not that of this sign-in")
	}
	said, err := p.claims(ctx, provider, token, id)
	if err != nil {
		return person, "", err
	}
	person = access.Person{Issuer: p.config.Issuer, Subject: id.Subject, Name: said.text("name")}
	if said.text("email_verified") == "true" {
		person.Email = said.text("email")
	}
	for _, value := range said.values(p.config.Claim) {
		_, mapped := p.config.Roles[value]
		if mapped {
			person.Roles = append(person.Roles, value)
		}
	}
	slices.Sort(person.Roles)
	return person, cmp.Or(said.text("preferred_username"), said.text("email"), person.Name, id.Subject), nil
}

// claims reads the ID token. Some providers leave all but the subject to UserInfo, which is asked if something is missing.
func (p *Provider) claims(ctx context.Context, provider *oidc.Provider, token *oauth2.Token, id *oidc.IDToken) (claims, error) {
	var said claims
	if err := id.Claims(&said); err != nil {
		return nil, err
	}
	complete := said.text("name") != "" && len(said.values(p.config.Claim)) > 0
	if complete || provider.UserInfoEndpoint() == "" {
		return said, nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, fmt.Errorf("ask UserInfo: %w", err)
	}
	if info.Subject != id.Subject {
		return nil, errors.New("UserInfo speaks of another person than the ID token")
	}
	return said, info.Claims(&said)
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	known := p.discovered.Load()
	if known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.config.Issuer)
	if err != nil {
		return nil, fmt.Errorf("read the provider's configuration: %w; check --oidc-issuer", err)
	}
	p.discovered.Store(provider)
	return provider, nil
}

func (p *Provider) flow(provider *oidc.Provider, attempt Attempt) *oauth2.Config {
	others := slices.DeleteFunc(slices.Clone(p.config.Scopes), func(scope string) bool { return scope == oidc.ScopeOpenID })
	return &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: attempt.Callback, Scopes: append([]string{oidc.ScopeOpenID}, others...),
	}
}
