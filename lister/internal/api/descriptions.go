package api

import (
	"context"
	"mime"
	"net/http"
	"path"
	"regexp"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// DescriptionPath is the parameter that names a description.
type DescriptionPath struct {
	Digest catalog.Digest `path:"sha256" pattern:"^[0-9a-f]{64}$" doc:"64 lower-case hexadecimal digits"`
}

type descriptionReply struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Policy      string `header:"Content-Security-Policy"`
	ETag        string `header:"ETag"`
	Body        []byte
}

func (a *api) mountDescriptions() {
	web.Register(a.Site, web.Needs(access.Descriptions), huma.Operation{
		OperationID: "get-description", Method: http.MethodGet, Path: "/v1/descriptions/{sha256}",
		Tags: []string{"Contracts"}, Summary: "Download a WSDL or an OpenAPI document, byte for byte as received",
	}, a.description)
	web.Get(a.Site, web.Needs(access.Descriptions), "/v1/unresolved", "Contracts",
		"List the locations that the present descriptions import and that cannot be read", a.unresolved)
}

func (a *api) unresolved(ctx context.Context, _ *struct{}) (documents.UnresolvedList, error) {
	return a.Store.Unresolved(ctx)
}

type descriptionQuery struct {
	DescriptionPath
	Name string `query:"name" maxLength:"1000" doc:"The name to save the file under, without an extension. By default, the start of its digest"`
}

func (a *api) description(ctx context.Context, in *descriptionQuery) (*descriptionReply, error) {
	doc, err := a.Store.Description(ctx, in.Digest)
	if err != nil {
		return nil, err
	}
	return download(doc, in.Name), nil
}

// unsafeInName is what a file's name had better not hold, on any system.
var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// download serves a provider's file in a sandbox, since XML can carry scripts.
func download(doc documents.Document, name string) *descriptionReply {
	extension := path.Base(doc.MediaType)
	if extension == "xml" {
		extension = "wsdl"
	}
	disposition := `attachment; filename="` + string(doc.Digest[:12]) + "." + extension + `"`
	if name != "" {
		disposition = mime.FormatMediaType("attachment", map[string]string{"filename": unsafeInName.ReplaceAllString(name, "_") + "." + extension})
	}
	return &descriptionReply{
		ContentType: doc.MediaType, Disposition: disposition,
		Policy: "default-src 'none'; sandbox", ETag: `W/"` + string(doc.Digest) + `"`, Body: doc.Body,
	}
}
