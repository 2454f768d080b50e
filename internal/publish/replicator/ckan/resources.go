package ckan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/fields"
)

func (w *writer) saveResource(ctx context.Context, c change) (*object, error) {
	if w.dataset == nil {
		return nil, itemError{fmt.Errorf("there is no dataset for %s yet", c.id.Parent())}
	}
	action, p := "resource_create", params{"package_id": w.dataset.get("id"), "id": resourceID(w.dataset, c.id)}
	c.whole = c.old == nil
	if c.whole {
		c = c.markingAgain(w.dataset.stripped(c.id))
	}
	if c.old.get("id") != "" {
		action, p = "resource_patch", params{"id": c.old.get("id")}
	}
	f, service := c.Fields, c.id.Service()
	for key, value := range map[string]string{
		"name": defaultTitle(c.id, f), keyID: string(c.id), keyService: service.Code, keyVersion: service.Version,
		keyType: f[fields.Type], keyEndpoints: f[fields.Endpoints], keyDescription: f[fields.Description],
		keyLifecycle: f[fields.Lifecycle], keyRedacted: f[fields.Redacted], keyNotices: notices(c.old, c.Write, today()), keyRemoved: "",
	} {
		if value != c.old.get(key) {
			p[key] = value
		}
	}
	if c.rewritesNotes("description") {
		p["description"] = toMarkdown(f[fields.Notes])
	}
	var made object
	if c.sets(fields.Description) || c.sets(fields.Redacted) || c.sets(replicator.Presence) {
		sent, err := w.attach(ctx, c, action, p, &made)
		if sent || err != nil {
			return &made, err
		}
		if c.old.get(keyFile) != "" {
			maps.Copy(p, noFile)
		}
	}
	return &made, w.call(ctx, action, p, &made)
}

// markingAgain turns a creation into a write to the resource that lost its mark, if there is one.
func (c change) markingAgain(stripped *object) change {
	c.old = cmp.Or(stripped, &object{})
	if stripped == nil {
		return c
	}
	c.Notices = nil // nobody meant to delete it
	notes := fromMarkdown(stripped.get("description"))
	if notes != "" { // they stay, and the next poll takes them as an edit
		c.Fields = maps.Clone(c.Fields)
		c.Fields[fields.Notes] = notes
	}
	return c
}

// noFile takes the file off a resource.
var noFile = params{"clear_upload": true, "url": "", "format": "", "hash": "", keyFile: ""}

// What the administrator is told when a service is listed without its description.
const (
	warnNoStorage = "CKAN stores no uploaded files, so services are listed without their descriptions: set ckan.storage_path on the site"
	warnTooLarge  = "CKAN refused a description, so its service is listed without it: raise ckan.max_resource_size, and any proxy's limit"
)

// attach writes a resource with its description as the file. It reports false if there is no file, or the site refuses
// it. The caller then writes the resource without one.
func (w *writer) attach(ctx context.Context, c change, action string, p params, made *object) (sent bool, err error) {
	digest := c.Fields[fields.Description]
	if digest == "" {
		return false, nil
	}
	if w.storesNoFiles {
		w.warning = warnNoStorage
		return false, nil
	}
	if digest != w.digest {
		body, err := w.from.Blob(ctx, digest)
		if errors.Is(err, replicator.ErrNoBlob) {
			return false, nil
		}
		if err != nil {
			return false, itemError{err}
		}
		w.digest, w.body = digest, body
	}
	format, extension := "openapi-yaml", "yaml"
	if c.Fields[fields.Type] == string(catalog.SOAP) {
		format, extension = "wsdl", "wsdl"
	} else if json.Valid(w.body) {
		format, extension = "openapi-json", "json"
	}
	// The name shows later whether the file is still this one.
	name := fmt.Sprintf("service-%.12s.%s", digest, extension)
	with := params{"format": format, "hash": digest, keyFile: name}
	maps.Copy(with, p)
	err = w.upload(ctx, action, with, name, w.body, made)
	if invalid(err, "upload") || status(err) == http.StatusRequestEntityTooLarge {
		w.warning = warnTooLarge
		return false, nil
	}
	if err != nil || strings.HasSuffix(made.get("url"), name) {
		return true, err
	}
	// A site without storage reports success, and drops the file.
	w.storesNoFiles = true
	w.warning = warnNoStorage
	undo := params{"id": made.get("id")}
	maps.Copy(undo, noFile)
	return true, w.call(ctx, "resource_patch", undo, made)
}

// removeResource clears a resource's file and then deletes the resource. Otherwise CKAN would keep the file, where no
// redaction could reach it.
func (w *writer) removeResource(ctx context.Context, c change) error {
	if err := w.tellDataset(ctx, c); err != nil {
		return err
	}
	if c.old.get(keyFile) != "" {
		p := params{"id": c.old.get("id"), "clear_upload": true, "url": "", keyFile: ""}
		if err := w.call(ctx, "resource_patch", p, nil); err != nil {
			return err
		}
	}
	return w.call(ctx, "resource_delete", params{"id": c.old.get("id")}, nil)
}

// tellDataset moves the notices of a resource that is about to be deleted to its dataset.
func (w *writer) tellDataset(ctx context.Context, c change) error {
	if len(c.Notices) == 0 {
		return nil
	}
	dataset, err := w.find(ctx, c.id.Parent())
	if err != nil || dataset == nil {
		return err
	}
	told := replicator.Write{Fields: replicator.Fields{fields.Redacted: dataset.get(keyRedacted)}, Notices: c.Notices}
	text := notices(dataset, told, today()+", "+label(c.id))
	return w.call(ctx, "package_patch", dataset.withExtras(params{"id": dataset.get("id")}, []extra{{keyNotices, text}}), nil)
}
