package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"
)

// SetCookie sets a cookie that scripts cannot read and other sites cannot have sent. A negative life deletes it.
func SetCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	setCookie(w, r, newCookie(name, value, life))
}

// SetReturnCookie is SetCookie for a cookie that the browser must also send when another site leads it back here.
func SetReturnCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	cookie := newCookie(name, value, life)
	cookie.SameSite = http.SameSiteLaxMode
	setCookie(w, r, cookie)
}

func newCookie(name, value string, life time.Duration) *http.Cookie {
	return &http.Cookie{Name: name, Value: value, MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode}
}

// setCookie keeps a cookie to our part of the site. A proxy's word that the browser uses TLS is believed, since it only restricts.
func setCookie(w http.ResponseWriter, r *http.Request, cookie *http.Cookie) {
	came, _ := r.Context().Value(arrivalKey{}).(arrival)
	cookie.Path = cmp.Or(came.prefix, "/")
	cookie.Secure = r.TLS != nil || came.secure || strings.EqualFold(r.Header.Get("X-Forwarded-Proto"), "https")
	http.SetCookie(w, cookie)
}
