package estonia

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
)

var extensions = map[string]string{"text/xml": ".wsdl", "application/json": ".json", "application/yaml": ".yaml"}

// link gives a description's path in an instance's folder. It is named by its digest, so its content cannot change.
func link(subsystem catalog.SubsystemID, digest catalog.Digest, mediaType string) string {
	var folders strings.Builder
	for _, part := range []string{subsystem.Member.Instance, subsystem.Member.Class, subsystem.Member.Code, subsystem.Code} {
		folders.WriteString(url.PathEscape(part) + "/")
	}
	return folders.String() + string(digest) + extensions[mediaType]
}

// ownName matches the last part of a path that link has made.
var ownName = regexp.MustCompile(`^([0-9a-f]{64})\.(wsdl|json|yaml)$`)

// description serves a provider's file in a sandbox, since XML can carry scripts.
func (f *files) description(w http.ResponseWriter, r *http.Request) {
	doc, err := f.linked(r)
	if err != nil {
		f.refuse(w, r, err)
		return
	}
	w.Header().Set("Content-Type", doc.MediaType)
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	_, _ = w.Write(doc.Body) // it goes to memory
}

// linked gives the description behind one of our links, or behind one that the collector published before an import.
func (f *files) linked(r *http.Request) (documents.Document, error) {
	file := r.PathValue("link")
	storable := utf8.ValidString(file) && !strings.ContainsRune(file, 0)
	if !storable || !strings.HasPrefix(file, r.PathValue("instance")+"/") {
		return documents.Document{}, errkind.New(errkind.ErrNotFound, "there is no such file: index.json has the links to descriptions")
	}
	own := ownName.FindStringSubmatch(path.Base(file))
	if own != nil {
		return f.Store.Description(r.Context(), catalog.Digest(own[1]))
	}
	return f.Store.LinkedDescription(r.Context(), file)
}
