package portal

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed assets
var assets embed.FS

// assetsVersion changes with any asset, so that browsers may keep them for good.
var assetsVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(assets, "assets/*") // embedded files cannot fail
	for _, name := range names {
		body, _ := assets.ReadFile(name)
		sum.Write(body)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

func asset(name string) string { return "/assets/" + name + "?v=" + assetsVersion() }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == assetsVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assets, "assets/"+r.PathValue("name"))
}
