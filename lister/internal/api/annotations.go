package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/lister/internal/web"
)

type sheetReply struct {
	ETag string `header:"ETag"`
	Body annotation.Sheet
}

type editInput struct {
	ID      string `path:"id" doc:"The identifier, with its slashes"`
	IfMatch string `header:"If-Match" doc:"The ETag that the editor saw"`
	// The body is JSON whatever its Content-Type, since curl -d calls it a form.
	RawBody []byte `contentType:"application/json"`
}

func (a *api) mountAnnotations() {
	rule := web.Needs(access.Annotate)
	tags := []string{"Annotations"}
	web.Register(a.Site, rule, huma.Operation{
		OperationID: "get-annotations", Method: http.MethodGet, Path: "/admin/annotations/{id}", Tags: tags,
		Summary: "Get a record's annotations, with notices of the edits that did not last",
	}, func(ctx context.Context, in *struct {
		ID string `path:"id" doc:"The identifier, with its slashes"`
	}) (*sheetReply, error) {
		id, err := web.OptionalID("id", in.ID)
		if err != nil {
			return nil, err
		}
		return replyWithSheet(a.Store.Annotations(ctx, id))
	})
	schema := a.API.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[annotation.Edit](), true, "")
	web.Register(a.Site, rule, huma.Operation{
		OperationID: "put-annotations", Method: http.MethodPut, Path: "/admin/annotations/{id}", Tags: tags,
		Summary:          "Annotate a member, a subsystem or a service",
		Description:      "Keys that are left out keep their values. An empty value or null clears one.",
		RequestBody:      &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}},
		SkipValidateBody: true,
	}, a.annotate)
}

func (a *api) annotate(ctx context.Context, in *editInput) (*sheetReply, error) {
	id, err := web.OptionalID("id", in.ID)
	if err != nil {
		return nil, err
	}
	edit, err := readEdit(in.RawBody)
	if err != nil {
		return nil, err
	}
	edit.IfMatch = in.IfMatch
	return replyWithSheet(a.Desk.Annotate(ctx, id, edit))
}

func readEdit(body []byte) (edit annotation.Edit, err error) {
	var values map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &values) != nil || values == nil {
		return edit, huma.Error400BadRequest(`want a JSON object, such as {"title":"Land register"}`)
	}
	for key, value := range values {
		text := func(field **string) error { *field = new(string); return json.Unmarshal(value, *field) }
		want := "a string"
		switch strings.ToLower(key) {
		case "title":
			err = text(&edit.Title)
		case "notes":
			err = text(&edit.Notes)
		case "contact":
			err = text(&edit.Contact)
		case "lifecycle":
			err = text(&edit.Lifecycle)
		case "sunset":
			err = text(&edit.Sunset)
		case "successor":
			err = text(&edit.Successor)
		case "tags":
			edit.Tags = new([]string)
			want = "a list of strings"
			err = json.Unmarshal(value, edit.Tags)
		case "on_behalf_of":
			err = json.Unmarshal(value, &edit.Author)
		case "id", "changed", "author", "notices": // so that what GET gave can be sent back
		default:
			return edit, web.Bad(fmt.Sprintf("%.40q", key),
				errors.New("want title, notes, contact, tags, lifecycle, sunset or successor: all else is harvested"))
		}
		if err != nil {
			return edit, web.Bad(key, errors.New("want "+want))
		}
	}
	return edit, nil
}

func replyWithSheet(sheet annotation.Sheet, err error) (*sheetReply, error) {
	return &sheetReply{annotation.ETag(sheet.Annotations), sheet}, err
}
