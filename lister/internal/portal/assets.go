package portal

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"time"

	"github.com/xrcat/xrcat/internal/model/look"
)

//go:embed assets
var embedded embed.FS

// The names of the assets that an operator's look adds.
const (
	ownLogo    = "logo"
	ownColours = "look.css"
)

type assetFile struct {
	mediaType string
	body      []byte
	// version changes with the body, so that browsers may keep the file for good.
	version string
}

// assets are the files that pages load, by name.
type assets map[string]assetFile

func newAssets(chosen look.Look) assets {
	all := assets{}
	names, _ := fs.Glob(embedded, "assets/*") // embedded files cannot fail
	for _, name := range names {
		body, _ := embedded.ReadFile(name)
		all.add(path.Base(name), mime.TypeByExtension(path.Ext(name)), body)
	}
	if chosen.Logo.Body != nil {
		all.add(ownLogo, chosen.Logo.MediaType, chosen.Logo.Body)
	}
	if chosen.Colour != nil {
		all.add(ownColours, "text/css", []byte(chosen.Colour.Stylesheet()))
	}
	return all
}

func (a assets) add(name, mediaType string, body []byte) {
	sum := sha256.Sum256(body)
	a[name] = assetFile{mediaType, body, hex.EncodeToString(sum[:6])}
}

// asset is the address of an asset.
func (p *portal) asset(name string) string { return "/assets/" + name + "?v=" + p.assets[name].version }

func (p *portal) logo() string {
	if p.look.Logo.Body != nil {
		return p.asset(ownLogo)
	}
	return p.asset("logo.svg")
}

func (a assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	file, exists := a[r.PathValue("name")]
	if !exists {
		http.NotFound(w, r)
		return
	}
	if r.URL.Query().Get("v") == file.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("Content-Type", file.mediaType)
	// An operator's SVG could carry a script, which would run if the file were opened by itself.
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file.body))
}
