package portal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"time"

	"github.com/xrcat/xrcat/lister/internal/web"
)

// A notice tells how a form went, on the page that follows it. It travels there in a cookie, which that page deletes.
type notice struct {
	tone, text string
	// secret is a new token or the like, which is shown this once.
	secret string
}

const (
	noticeCookie = "xrcat_notice"
	// keyParameter holds the key of a notice's secret. The browser may keep the address or the
	// cookie on disk, but the secret cannot be read from either alone.
	keyParameter = "shown"
)

// redirectWith ends a page by leading to another, which shows the notice.
func (v *visit) redirectWith(n notice, target string) (screen, error) {
	cookie := url.Values{"tone": {n.tone}, "text": {shorten(n.text, 300)}}
	if n.secret != "" {
		next, err := url.Parse(target)
		if err != nil {
			return screen{}, err
		}
		key := rand.Text()
		cookie.Set("secret", base64.RawURLEncoding.EncodeToString(cipherOf(key).Seal(nil, nil, []byte(n.secret), nil)))
		target = address(next.EscapedPath(), next.Query(), keyParameter, key)
	}
	web.SetCookie(v.w, v.r, noticeCookie, cookie.Encode(), time.Minute)
	return v.redirect(target)
}

// takeNotice gives the notice that was left for this page, if any. A cookie that we did not write shows nothing.
func (v *visit) takeNotice() notice {
	cookie, err := v.r.Cookie(noticeCookie)
	if err != nil {
		return notice{}
	}
	values, _ := url.ParseQuery(cookie.Value)
	sealed, _ := base64.RawURLEncoding.DecodeString(values.Get("secret"))
	secret, err := cipherOf(v.query.Get(keyParameter)).Open(nil, nil, sealed, nil)
	if err != nil && len(sealed) > 0 { // it is for another tab, which has the key
		return notice{}
	}
	web.SetCookie(v.w, v.r, noticeCookie, "", -time.Second)
	return notice{values.Get("tone"), values.Get("text"), string(secret)}
}

func cipherOf(key string) cipher.AEAD {
	sum := sha256.Sum256([]byte(key))
	block, _ := aes.NewCipher(sum[:])              // the key has a right length
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the block is AES
	return aead
}
