// Package imports gathers the files that a description imports, directly or through other files.
// It reads nothing itself: the caller says how a location is read.
package imports

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
)

// The limits of one description's imports. A file past them is left unread.
const (
	MaxFiles = 1000
	MaxBytes = 16 << 20
)

// maxLocation is the longest location that is followed, in bytes.
const maxLocation = 2000

var (
	errTooMany  = fmt.Errorf("the description refers to more than %d files", MaxFiles)
	errTooLarge = fmt.Errorf("the description's imports have more than %d MiB together", MaxBytes>>20)
	errTooLong  = fmt.Errorf("the location is longer than %d bytes", maxLocation)
	errAbsent   = errors.New("no copy of it was stored")
)

// A File is an imported document that has been parsed.
type File struct {
	Text string
	// Locations are those that the file imports in its turn.
	Locations   []string
	Fingerprint string
	// Document is needed only for [Found.Attach]. A caller that keeps many files can drop it.
	Document *description.Document
}

// Parse makes a File of the bytes that were found at a location.
func Parse(reader *description.Reader, location string, body []byte) (File, error) {
	document, err := reader.ReadImported(body)
	if err != nil {
		return File{}, err
	}
	text, err := description.Unicode(body)
	return File{Text: text, Locations: contract.Locations(document, location), Fingerprint: document.Fingerprint, Document: document}, err
}

// A Source gives the file at a location. Its error says why there is none.
type Source func(ctx context.Context, location string) (File, error)

// Stored is the Source that holds the files of a stored copy.
func Stored(reader *description.Reader, stored documents.Imports) Source {
	return func(_ context.Context, location string) (File, error) {
		text, ok := stored.Files[location]
		if !ok {
			return File{}, errAbsent
		}
		return Parse(reader, location, []byte(text))
	}
}

// Found is the outcome of following a description's imports.
type Found struct {
	Files  map[string]File
	Unread []documents.Unread
}

// Follow reads the given locations, and all that they lead to. Where source fails, a file from spare stands in for it.
// The location then counts as unread all the same, and is marked as kept. spare may be nil. The only error is that of ctx.
func Follow(ctx context.Context, locations []string, source, spare Source) (Found, error) {
	found := Found{Files: map[string]File{}, Unread: []documents.Unread{}}
	queue := slices.Clone(locations)
	visited := map[string]bool{}
	room := MaxBytes
	for i := 0; i < len(queue); i++ {
		location := queue[i]
		if visited[location] {
			continue
		}
		visited[location] = true
		if len(visited) > MaxFiles {
			found.miss(location, errTooMany, false)
			break
		}
		if len(location) > maxLocation {
			found.miss(location, errTooLong, false)
			continue
		}
		file, failure := source(ctx, location)
		if ctx.Err() != nil {
			return found, ctx.Err()
		}
		if failure == nil && len(file.Text) > room {
			failure = errTooLarge
		}
		if failure != nil {
			var kept bool
			file, kept = standIn(ctx, spare, location, room)
			found.miss(location, failure, kept)
			if !kept {
				continue
			}
		}
		room -= len(file.Text)
		found.Files[location] = file
		queue = append(queue, file.Locations...)
	}
	return found, nil
}

func standIn(ctx context.Context, spare Source, location string, room int) (File, bool) {
	if spare == nil {
		return File{}, false
	}
	file, err := spare(ctx, location)
	return file, err == nil && len(file.Text) <= room
}

func (f *Found) miss(location string, cause error, kept bool) {
	location = description.Fold(location[:min(len(location), maxLocation)])
	f.Unread = append(f.Unread, documents.Unread{Location: location, Reason: cause.Error(), Kept: kept})
}

// Attach gives a description the files that were found, so that it can be analysed and compared with them.
func (f Found) Attach(document *description.Document) {
	document.Imports = make(map[string]*description.Document, len(f.Files))
	for location, file := range f.Files {
		document.Imports[location] = file.Document
	}
}

// Load parses a description and attaches its imports, which it gets as [Follow] does.
func Load(ctx context.Context, reader *description.Reader, body []byte, source, spare Source) (*description.Document, Found, error) {
	document, err := reader.Read(body)
	if err != nil {
		return nil, Found{}, err
	}
	found, err := Follow(ctx, contract.Locations(document, ""), source, spare)
	found.Attach(document)
	return document, found, err
}
