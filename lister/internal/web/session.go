package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
)

const (
	sessionCookie = "xrcat_session"
	sessionLength = 12 * time.Hour
	// refusalsRecorded is how many failed sign-ins in a row reach the audit log, which anyone could otherwise fill.
	// After those it is one a minute.
	refusalsRecorded = 10
)

// ErrUnknownToken refuses a sign-in.
var ErrUnknownToken = errors.New("that token is not known")

// SignIn starts a session if the token is the administrator's or a client's, or gives ErrUnknownToken.
func (s *Site) SignIn(w http.ResponseWriter, r *http.Request, token string) error {
	cookie := newCookie(sessionCookie, rand.Text(), sessionLength)
	if s.isAdminToken(token) {
		return s.begin(w, r, cookie, access.Administrator(), s.proofOfAdmin(cookie.Value), "the administrator's token")
	}
	roster, err := s.roster(r.Context(), 0)
	if err != nil {
		return err
	}
	client, kept := roster.ByKey(access.Key(token))
	if client == nil {
		s.RefuseSignIn(r.Context(), "an unknown token")
		return ErrUnknownToken
	}
	return s.begin(w, r, cookie, access.Grant{Client: client.Name}, kept.Hash, "token "+kept.ID)
}

// SignInPerson starts a session for someone whom the OpenID Connect provider has vouched for.
func (s *Site) SignInPerson(w http.ResponseWriter, r *http.Request, person access.Person, called string) error {
	client, err := s.Desk.AdmitPerson(r.Context(), person, called)
	if err != nil {
		return err
	}
	cookie := newCookie(sessionCookie, rand.Text(), sessionLength)
	cookie.SameSite = http.SameSiteLaxMode // the browser is arriving from the provider's site, and would hold back a strict cookie
	return s.begin(w, r, cookie, access.Grant{Client: client.Name, Person: person}, proofOfPerson(&client), person.Issuer)
}

func (s *Site) begin(w http.ResponseWriter, r *http.Request, cookie *http.Cookie, who access.Grant, proof, how string) error {
	session := access.Session{Key: access.Key(cookie.Value), Client: who.Client, Proof: proof, Expires: s.Store.Now().Add(sessionLength)}
	if err := s.Desk.SignIn(access.With(r.Context(), who), session, how); err != nil {
		return err
	}
	setCookie(w, r, cookie)
	return nil
}

// RefuseSignIn notes a failed sign-in in the audit log. The call log has every one.
func (s *Site) RefuseSignIn(ctx context.Context, how string) {
	if !s.refusals.Allow() {
		return
	}
	if err := s.Desk.RefuseSignIn(ctx, how); err != nil {
		s.Log.ErrorContext(ctx, "a refused sign-in could not be recorded", "error", err)
	}
}

// SignOut ends the request's session in every lister, and makes the browser forget it.
func (s *Site) SignOut(w http.ResponseWriter, r *http.Request) error {
	cookie, err := r.Cookie(sessionCookie)
	if err == nil && access.From(r.Context()).Client != "" {
		if err := s.Desk.SignOut(r.Context(), access.Key(cookie.Value)); err != nil {
			return err
		}
	}
	SetCookie(w, r, sessionCookie, "", -time.Second)
	return nil
}

// resume says whose session a cookie is. It reports false if the session has ended, or if
// the token or the person that began it is no longer accepted.
func (s *Site) resume(ctx context.Context, roster *access.Roster, cookie string) (who caller, ok bool, err error) {
	session, err := s.Store.Session(ctx, access.Key(cookie))
	if err != nil || session.Client == "" {
		return who, false, err
	}
	if session.Client == access.Administrator().Client {
		return caller{Grant: access.Administrator()}, s.AdminToken != "" && session.Proof == s.proofOfAdmin(cookie), nil
	}
	client := roster.ByName(session.Client)
	if client == nil || !client.HasToken(session.Proof) && session.Proof != proofOfPerson(client) {
		// Another lister may have registered the client a moment ago.
		roster, err = s.roster(ctx, 0)
		if err != nil {
			return who, false, err
		}
		client = roster.ByName(session.Client)
	}
	switch {
	case client == nil:
		return who, false, nil
	case client.HasToken(session.Proof):
		return s.callerOf(client), true, nil
	}
	return caller{s.grantOfPerson(client), client.RateLimit}, s.isPerson(client) && session.Proof == proofOfPerson(client), nil
}

// proofOfAdmin ends a session when the token is changed. The cookie in it keeps a reader of the database from guessing the token.
func (s *Site) proofOfAdmin(cookie string) string { return access.Key(cookie + " " + s.AdminToken) }

// proofOfPerson ends a session when its person is removed, even if someone is later given the same name.
func proofOfPerson(client *access.Client) string {
	return "person since " + client.Created.Format(time.RFC3339Nano)
}

// isPerson reports whether a client signs in through the provider that this lister trusts.
func (s *Site) isPerson(client *access.Client) bool {
	return s.OIDC.Issuer != "" && client.Person.Issuer == s.OIDC.Issuer
}

func (s *Site) grantOfPerson(client *access.Client) access.Grant {
	return s.OIDC.Roles.Grant(client, s.AnonymousScopes, s.Store.Now())
}

// GrantOf gives the present rights of a named caller, for work that is done later on their behalf.
// A person has the roles of their last sign-in. It gives errkind.ErrNotFound for a client that has been removed.
func (s *Site) GrantOf(ctx context.Context, name string) (access.Grant, error) {
	if name == access.Administrator().Client {
		return access.Administrator(), nil
	}
	client, err := s.Store.Client(access.AsAdministrator(ctx), name)
	if err != nil {
		return access.Grant{}, err
	}
	if s.isPerson(&client) {
		return s.grantOfPerson(&client), nil
	}
	return s.callerOf(&client).Grant, nil
}
