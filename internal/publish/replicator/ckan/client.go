package ckan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
)

// maxReply is far above a full page of datasets with their resources.
const maxReply = 128 << 20

// A refusal is CKAN's answer about one object. Any other error is about the site as a whole.
type refusal struct {
	action string
	status int
	// details holds the messages, by field for a validation error.
	details map[string]json.RawMessage
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("%s: HTTP %d", r.action, r.status)
	for _, name := range slices.Sorted(maps.Keys(r.details)) {
		if name != "__type" {
			text += fmt.Sprintf("; %s: %s", name, r.about(name))
		}
	}
	if r.status == http.StatusForbidden {
		text += "; use the token of a CKAN sysadmin"
	}
	return text
}

// about returns CKAN's messages about one field. They are in the site's language, so no code may depend on their
// wording.
func (r *refusal) about(field string) string {
	var messages []string
	if json.Unmarshal(r.details[field], &messages) != nil {
		messages = []string{string(r.details[field])}
	}
	return fmt.Sprintf("%.300s", strings.Join(messages, " "))
}

func status(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// invalid reports whether err is a validation error about the field.
func invalid(err error, field string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == http.StatusConflict && r.details[field] != nil
}

// unseen reports whether an object is purged, or deleted and hidden from this token.
func unseen(err error) bool {
	return status(err) == http.StatusNotFound || status(err) == http.StatusForbidden
}

// params are an action's arguments. A patch must hold only what is to change.
type params map[string]any

func (e *End) call(ctx context.Context, action string, p params, result any) error {
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return e.post(ctx, action, "application/json", body, result)
}

// upload calls an action with a file.
func (e *End) upload(ctx context.Context, action string, p params, name string, file []byte, result any) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body) // writing to a buffer cannot fail
	for key, value := range p {
		_ = form.WriteField(key, fmt.Sprint(value))
	}
	part, _ := form.CreateFormFile("upload", name)
	_, _ = part.Write(file)
	_ = form.Close()
	return e.post(ctx, action, form.FormDataContentType(), body.Bytes(), result)
}

func (e *End) post(ctx context.Context, action, contentType string, body []byte, result any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.site+"/api/3/action/"+action, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", "xrcat")
	if e.token != "" {
		request.Header.Set("Authorization", e.token) // CKAN takes the bare token, without "Bearer"
	}
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var envelope struct {
		Success bool
		Result  json.RawMessage
		Error   map[string]json.RawMessage
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	// Only an answer in CKAN's own envelope can say that something is missing. A proxy's 404 must remove nothing.
	code := response.StatusCode
	ours := json.Unmarshal(text, &envelope) == nil
	switch {
	case ours && envelope.Success && result == nil:
		return nil
	case ours && envelope.Success:
		if err := json.Unmarshal(envelope.Result, result); err != nil {
			return fmt.Errorf("%s: %w", action, err)
		}
		return nil
	case ours && envelope.Error["__type"] != nil, code == http.StatusRequestEntityTooLarge:
		return &refusal{action, code, envelope.Error}
	default:
		return fmt.Errorf("%s: HTTP %d, and no answer of CKAN's: check that the site is up at %s", action, code, e.site)
	}
}
