package web

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// withETag tags a GET's reply by its content, unless it has a tag, and answers 304 to a caller who has it.
func withETag(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			next.ServeHTTP(w, r)
			return
		}
		held := &heldReply{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(held, r)
		// Replies differ by caller and can be redacted, so no cache may serve one unasked.
		w.Header().Set("Cache-Control", "private, no-cache")
		if held.status == http.StatusOK {
			if w.Header().Get("ETag") == "" {
				sum := sha256.Sum256(held.body.Bytes())
				w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, sum[:16]))
			}
			if strings.Contains(r.Header.Get("If-None-Match"), strings.TrimPrefix(w.Header().Get("ETag"), "W/")) {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
		w.Header().Set("Content-Length", strconv.Itoa(held.body.Len()))
		w.WriteHeader(held.status)
		_, _ = w.Write(held.body.Bytes()) // the caller has gone
	})
}

type heldReply struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (h *heldReply) WriteHeader(status int)      { h.status = status }
func (h *heldReply) Write(p []byte) (int, error) { return h.body.Write(p) }
