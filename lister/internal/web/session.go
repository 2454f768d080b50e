package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
)

// A session is a cookie that holds its own end and a seal. Nothing is stored for it, so every
// process honours it, and none does once its token is changed or revoked. The administrator's
// is sealed with the token. A client's adds its token's key, which the database lacks, and is
// sealed with the token's salt, which the client lacks: neither alone can make one.
const (
	sessionCookie = "xrcat_session"
	sessionLength = 12 * time.Hour
)

// SignIn starts a session if the token is the administrator's or a client's.
func (s *Site) SignIn(w http.ResponseWriter, r *http.Request, token string) bool {
	end := strconv.FormatInt(s.Store.Now().Add(sessionLength).Unix(), 10)
	session := end + "." + seal(token, end)
	if !s.isAdminToken(token) {
		roster, err := s.roster(r.Context(), 0)
		if err != nil {
			s.Log.ErrorContext(r.Context(), "a sign-in failed", "error", err)
			return false
		}
		client, kept := roster.ByKey(access.Key(token))
		if client == nil {
			return false
		}
		session = end + "." + seal(kept.Salt, end) + "." + access.Key(token)
	}
	SetCookie(w, r, sessionCookie, session, sessionLength)
	return true
}

// SignOut makes the browser forget its session.
func (s *Site) SignOut(w http.ResponseWriter, r *http.Request) {
	SetCookie(w, r, sessionCookie, "", -time.Second)
}

func (s *Site) isAdminSession(session string) bool {
	end, given, _ := strings.Cut(session, ".")
	return s.AdminToken != "" && s.holds(end, given, s.AdminToken)
}

// sessionClient gives the client whose session it is, or nil.
func (s *Site) sessionClient(roster *access.Roster, session string) *access.Client {
	if parts := strings.Split(session, "."); len(parts) == 3 {
		if client, kept := roster.ByKey(parts[2]); client != nil && s.holds(parts[0], parts[1], kept.Salt) {
			return client
		}
	}
	return nil
}

func (s *Site) holds(end, given, secret string) bool {
	seconds, err := strconv.ParseInt(end, 10, 64)
	return err == nil && s.Store.Now().Unix() < seconds && hmac.Equal([]byte(given), []byte(seal(secret, end)))
}

func seal(secret, claim string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("xrcat session " + claim))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// SetCookie sets a cookie that scripts cannot read and other sites cannot have sent. A negative
// life deletes it. A proxy's word that the browser uses TLS is believed, since it only restricts.
func SetCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || strings.EqualFold(r.Header.Get("X-Forwarded-Proto"), "https"),
	})
}
