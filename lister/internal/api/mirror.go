package api

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/indexer"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/lister/internal/web"
)

var errBatch = huma.Error422UnprocessableEntity(fmt.Sprintf("a batch holds at most %d records", mirror.MaxBatch))

func (a *api) mountMirror() {
	post := func(id, path, summary string) huma.Operation {
		return huma.Operation{
			OperationID: id, Method: http.MethodPost, Path: path, Tags: []string{"Replication"}, Summary: summary,
			SkipValidateBody: true, BodyReadTimeout: 5 * time.Minute,
		}
	}
	large := func(scope access.Scope) web.Rule {
		rule := web.Needs(scope)
		rule.MaxBody = mirror.MaxBody
		return rule
	}
	receive := func(asMirror bool) func(context.Context, *web.Reply[mirror.Batch]) (*web.Reply[mirror.Outcomes], error) {
		return func(ctx context.Context, in *web.Reply[mirror.Batch]) (*web.Reply[mirror.Outcomes], error) {
			return a.receive(ctx, in.Body.Writes, asMirror)
		}
	}
	web.Register(a.Site, web.Needs(access.Catalog).Heavy(),
		post("look-up-records", "/v1/lookup", "Get many records of any kind, removed or not"), a.lookUp)
	web.Register(a.Site, large(access.Annotate), post("post-annotations", "/admin/annotations", "Annotate many records"), receive(false))
	web.Register(a.Site, large(access.Replicate),
		post("post-mirror-records", "/admin/mirror/records", "Give a mirror records"), receive(true))
	web.Register(a.Site, large(access.Replicate), post("post-mirror-descriptions", "/admin/mirror/descriptions",
		"Give a mirror descriptions: a tar of files named SHA256.wsdl, SHA256.openapi or SHA256.imports"), a.receiveDescriptions)
	web.Get(a.Site, web.Needs(access.Catalog, access.Replicate).Unqueued(), "/admin/mirror/changes", "Replication",
		"Read /v1/changes, and tell a mirror that it is being kept in step", a.poll)
}

// mirroring gives an error unless this is a mirror and the caller may write records to it.
func (a *api) mirroring(ctx context.Context) error {
	switch {
	case !access.From(ctx).Has(access.Replicate):
		return huma.Error403Forbidden(mirror.NoScope)
	case !a.Mirror:
		return huma.Error409Conflict(mirror.NotAMirror)
	}
	return nil
}

func (a *api) lookUp(ctx context.Context, in *web.Reply[mirror.Lookup]) (_ *web.Reply[mirror.Found], err error) {
	if len(in.Body.IDs) > mirror.MaxBatch {
		return nil, errBatch
	}
	for i, id := range in.Body.IDs {
		in.Body.IDs[i], err = web.OptionalID("ids", string(id))
		if err != nil {
			return nil, err
		}
	}
	found := mirror.Found{Mirror: a.Mirror, Accepts: mirror.Nothing}
	if a.mirroring(ctx) == nil {
		found.Accepts = mirror.Records
	} else if access.From(ctx).Has(access.Annotate) {
		found.Accepts = mirror.Annotations
	}
	found.Items, err = a.Store.States(ctx, in.Body.IDs, found.Accepts == mirror.Records)
	return &web.Reply[mirror.Found]{Body: found}, err
}

func (a *api) poll(ctx context.Context, in *feedInput) (Feed, error) {
	err := a.mirroring(ctx)
	if err == nil {
		err = a.Store.Polled(ctx)
	}
	if err != nil {
		return Feed{}, err
	}
	return a.changes(ctx, in)
}

func (a *api) receive(ctx context.Context, writes []mirror.Write, asMirror bool) (*web.Reply[mirror.Outcomes], error) {
	if err := a.mirroring(ctx); asMirror && err != nil {
		return nil, err
	}
	if len(writes) > mirror.MaxBatch {
		return nil, errBatch
	}
	var (
		results []mirror.Outcome
		err     error
	)
	if asMirror { // what a mirror is fed is no order, and is in the change log alone
		results, err = a.receiveRecords(ctx, writes)
	} else {
		results, err = a.Desk.AnnotateMany(ctx, writes)
	}
	return &web.Reply[mirror.Outcomes]{Body: mirror.Outcomes{Results: results}}, err
}

// receiveRecords judges what a mirror is fed before it is logged, so that its entries have levels from the start.
func (a *api) receiveRecords(ctx context.Context, writes []mirror.Write) ([]mirror.Outcome, error) {
	if err := a.insight().GradeWrites(ctx, writes); err != nil {
		return nil, err
	}
	return a.Store.Receive(ctx, writes, true)
}

func (a *api) receiveDescriptions(ctx context.Context, in *struct {
	RawBody []byte `contentType:"application/x-tar"`
}) (*struct{}, error) {
	if err := a.mirroring(ctx); err != nil {
		return nil, err
	}
	var docs []documents.Document
	archive := tar.NewReader(bytes.NewReader(in.RawBody))
	room := int64(mirror.MaxDescription)
	for {
		file, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil, a.Store.KeepDescriptions(ctx, docs)
		}
		var body []byte
		if err == nil {
			room -= file.Size
			if room < 0 {
				return nil, huma.NewError(http.StatusRequestEntityTooLarge, "a request holds at most 32 MiB of descriptions")
			}
			body = make([]byte, file.Size)
			_, err = io.ReadFull(archive, body)
		}
		if err != nil {
			return nil, huma.Error400BadRequest("want a tar archive: " + err.Error())
		}
		digest, extension, _ := strings.Cut(file.Name, ".")
		if catalog.DigestOf(body) != catalog.Digest(digest) {
			return nil, huma.Error422UnprocessableEntity(fmt.Sprintf("%.80q is not named by the SHA-256 of its bytes", file.Name))
		}
		docs = append(docs, a.readDescription(body, extension))
	}
}

// readDescription keeps a text that is no valid description, as the import that brought it did.
func (a *api) readDescription(body []byte, extension string) documents.Document {
	if extension == "imports" {
		imported, err := documents.ParseImports(body)
		if err == nil {
			return imported.Document()
		}
	}
	doc, err := indexer.Read(a.Reader, body)
	if err != nil {
		digest := catalog.DigestOf(body)
		doc = documents.Document{Digest: digest, MediaType: "application/json", Fingerprint: string(digest), Covers: []string{}, Body: body}
		if extension == "wsdl" {
			doc.MediaType = "text/xml"
		}
	}
	return doc
}
