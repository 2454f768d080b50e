package access

import "time"

// A Session is a signed-in browser. It is stored, so that signing out ends it in every lister.
type Session struct {
	// Key is the SHA-256 of the cookie, which only the browser has.
	Key string
	// Client is the name of whoever signed in.
	Client string
	// Proof ties the session to the token or the person that began it. It ends when they no longer fit.
	Proof   string
	Expires time.Time
}
