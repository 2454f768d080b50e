package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/access"
)

// A session is a cookie that holds its own end and a seal made with the token. Nothing is
// stored, so every process that has the token honours it, and none does once the token changes.
const (
	sessionCookie = "xrcat_session"
	sessionLength = 12 * time.Hour
)

// SignIn starts a session if the token is right.
func (s *Site) SignIn(w http.ResponseWriter, r *http.Request, token string) bool {
	if !s.IsAdminToken(token) {
		return false
	}
	end := strconv.FormatInt(s.Store.Now().Add(sessionLength).Unix(), 10)
	SetCookie(w, r, sessionCookie, end+"."+seal(token, end), sessionLength)
	return true
}

// SignOut makes the browser forget its session.
func (s *Site) SignOut(w http.ResponseWriter, r *http.Request) {
	SetCookie(w, r, sessionCookie, "", -time.Second)
}

// session gives the grant of the request's cookie.
func (s *Site) session(r *http.Request) (access.Grant, bool) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil || s.AdminToken == "" {
		return access.Grant{}, false
	}
	end, given, _ := strings.Cut(cookie.Value, ".")
	seconds, err := strconv.ParseInt(end, 10, 64)
	if err != nil || s.Store.Now().Unix() >= seconds || !hmac.Equal([]byte(given), []byte(seal(s.AdminToken, end))) {
		return access.Grant{}, false
	}
	return access.Administrator(), true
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
