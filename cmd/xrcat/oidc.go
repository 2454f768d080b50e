package main

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/lister"
)

type oidcFlags struct {
	OIDCIssuer       string   `group:"Signing in" name:"oidc-issuer" placeholder:"URL" help:"An OpenID Connect provider that people sign in through, exactly as it names itself."`
	OIDCClientID     string   `group:"Signing in" name:"oidc-client-id" placeholder:"ID" help:"xrcat's client there. Its redirect URI is the public URL and /sign-in/callback."`
	OIDCClientSecret string   `group:"Signing in" name:"oidc-client-secret" secret:"" placeholder:"SECRET" help:"Its secret. A public client has none."`
	OIDCScopes       []string `group:"Signing in" name:"oidc-scopes" default:"profile,email" placeholder:"NAME" help:"What to ask the provider for, beside openid. By default profile and email."`
	OIDCClaim        string   `group:"Signing in" name:"oidc-claim" default:"groups" help:"The claim whose values --oidc-role names. Dots lead into an object."`
	OIDCRole         []string `group:"Signing in" name:"oidc-role" sep:"none" placeholder:"VALUE=SCOPE,..." help:"What a value of the claim gives: scopes, or admin. The value * is everyone who signs in. Repeatable. Without one, *=watch."`
}

func (f oidcFlags) apply(config *lister.Config) error {
	if f.OIDCIssuer == "" {
		if f.OIDCClientID != "" || f.OIDCClientSecret != "" || len(f.OIDCRole) > 0 {
			return errors.New("the other --oidc flags need --oidc-issuer, the provider's URL")
		}
		return nil
	}
	if !isTrustworthyIssuer(f.OIDCIssuer) {
		return errors.New("--oidc-issuer: want an https URL such as https://login.example.org/realms/xroad, without /.well-known; " +
			"http is only for a provider on this machine")
	}
	if f.OIDCClientID == "" {
		return errors.New("--oidc-issuer needs --oidc-client-id: register xrcat with the provider as a client")
	}
	rules := f.OIDCRole
	if len(rules) == 0 {
		rules = []string{access.Everyone + "=" + string(access.Watch)}
	}
	roles, err := access.ParseRoles(rules)
	if err != nil {
		return fmt.Errorf("--oidc-role: %w", err)
	}
	config.OIDC.Issuer, config.OIDC.ClientID, config.OIDC.ClientSecret = f.OIDCIssuer, f.OIDCClientID, f.OIDCClientSecret
	config.OIDC.Scopes = strings.Fields(strings.Join(f.OIDCScopes, " "))
	config.OIDC.Claim, config.OIDC.Roles = f.OIDCClaim, roles
	return nil
}

// isTrustworthyIssuer reports whether nobody between xrcat and the provider could change its keys.
func isTrustworthyIssuer(text string) bool {
	issuer, err := url.Parse(text)
	if err != nil || issuer.Hostname() == "" || issuer.User != nil || strings.Contains(issuer.Path, "/.well-known/") {
		return false
	}
	address, _ := netip.ParseAddr(issuer.Hostname()) // a name is no loopback address
	return issuer.Scheme == "https" || issuer.Scheme == "http" && (address.IsLoopback() || issuer.Hostname() == "localhost")
}
