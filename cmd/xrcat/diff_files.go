package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/xrcat/xrcat/internal/analysis/imports"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/source/schemas"
)

// schemaTimeout is how long diff waits for a file from a URL that --schemas names.
const schemaTimeout = 30 * time.Second

// An unreadImport says why a location that one of the two files needs could not be read.
type unreadImport struct {
	File string `json:"file"`
	documents.Unread
}

// load reads a description with its imports.
func (c *diffCmd) load(ctx context.Context, path string) (*description.Document, []unreadImport, error) {
	reader, err := c.reader()
	if err != nil {
		return nil, nil, err
	}
	body, err := c.readFile(path)
	if err != nil {
		return nil, nil, err
	}
	source, err := c.importsOf(path, reader)
	if err != nil {
		return nil, nil, err
	}
	document, found, err := imports.Load(ctx, reader, body, source, nil)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	unread := make([]unreadImport, len(found.Unread))
	for i, missed := range found.Unread {
		unread[i] = unreadImport{File: path, Unread: missed}
	}
	return document, unread, nil
}

func (c *diffCmd) readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	limit := int64(c.MaxDescription)
	// A buffer of the right size spares a large file from being copied as the buffer grows.
	body := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	if int64(body.Len()) > limit {
		return nil, fmt.Errorf("%s is larger than %d bytes: raise --max-description", path, limit)
	}
	return body.Bytes(), nil
}

// importsOf gives the source of one file's imports. A relative location is first looked for beside the file.
func (c *diffCmd) importsOf(path string, reader *description.Reader) (imports.Source, error) {
	mapped, err := c.schemas(schemaTimeout)
	if err != nil {
		return nil, err
	}
	root, below, err := c.rootOf(path)
	if err != nil {
		return nil, err
	}
	beside := schemas.Folder{Path: root, MaxSize: imports.MaxBytes}
	read := func(ctx context.Context, location string) ([]byte, error) {
		if !schemas.IsRelative(location) {
			return mapped.Read(ctx, location)
		}
		body, notBeside := beside.Read(below + "/" + location)
		if notBeside == nil {
			return body, nil
		}
		body, err := mapped.Read(ctx, location)
		switch {
		case !errors.Is(err, schemas.ErrUnmapped):
			return body, err
		case errors.Is(notBeside, schemas.ErrOutside):
			return nil, fmt.Errorf("%w: name a folder that holds both with --root", notBeside)
		}
		return nil, notBeside
	}
	return func(ctx context.Context, location string) (imports.File, error) {
		body, err := read(ctx, location)
		if err != nil {
			return imports.File{}, err
		}
		return imports.Parse(reader, location, body)
	}, nil
}

// rootOf gives the folder inside which a file's imports may be read, and the way from there to the file's own folder.
// That is the first --root that holds the file, or else its own folder.
func (c *diffCmd) rootOf(path string) (root, below string, err error) {
	own, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return "", "", err
	}
	for _, named := range c.Root {
		if _, err := os.Stat(named); err != nil {
			return "", "", fmt.Errorf("--root: %w", err)
		}
		root, err := filepath.Abs(named)
		if err != nil {
			return "", "", err
		}
		below, err := filepath.Rel(root, own)
		if err == nil && filepath.IsLocal(below) {
			return root, filepath.ToSlash(below), nil
		}
	}
	return own, ".", nil
}
