package harvest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/imports"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/source/schemas"
)

// readSchema is the call of a failure to read a file that a description imports.
const readSchema catalog.Call = "readSchema"

// schemaRoom is how many bytes of imported files a run remembers. Past it, a file is read again when it is needed.
const schemaRoom = 64 << 20

// A schemaCache holds the imported files that a run has read, since many descriptions import the same ones.
type schemaCache struct {
	mu    sync.Mutex
	files map[string]func() (imports.File, error)
	size  int
}

// schema reads the file at a location once for the whole run. It is an [imports.Source].
func (h *Harvest) schema(ctx context.Context, location string) (imports.File, error) {
	cache := &h.schemas
	cache.mu.Lock()
	read := cache.files[location]
	if read == nil {
		read = sync.OnceValues(func() (imports.File, error) { return h.fetchSchema(ctx, location) })
		if cache.files == nil {
			cache.files = map[string]func() (imports.File, error){}
		}
		cache.files[location] = read
	}
	cache.mu.Unlock()
	return read()
}

func (h *Harvest) fetchSchema(ctx context.Context, location string) (file imports.File, err error) {
	defer func() { h.schemas.count(location, len(location)+len(file.Text)) }()
	body, err := h.Schemas.Read(ctx, location)
	if err != nil {
		return file, err
	}
	h.cpu <- struct{}{}
	defer func() { <-h.cpu }()
	file, err = imports.Parse(h.Reader, location, body)
	file.Document = nil // a comparison parses the stored copy
	return file, err
}

// count notes the size of a file that was read, and forgets the file if there is no room for it.
func (c *schemaCache) count(location string, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size+size > schemaRoom {
		delete(c.files, location)
		return
	}
	c.size += size
}

// followed is the outcome of following one description's imports.
type followed struct {
	// digest names the copy of what was read, and is empty if nothing was.
	digest catalog.Digest
	// fault is set if a file that could be read before cannot be read now.
	fault *faults.Fault
}

// followImports sets the Imports of the services that a listing gave, from what their descriptions import today.
func (s *survey) followImports(ctx context.Context, services map[catalog.ID]catalog.Record) error {
	// A new service starts from the copy that the others with its description have.
	shared := map[catalog.Digest]catalog.Digest{}
	for _, r := range s.records {
		if r.Active() && r.Imports != "" {
			shared[r.Description] = r.Imports
		}
	}
	type start struct{ description, imports catalog.Digest }
	outcomes := map[start]followed{}
	for id, r := range services {
		from := start{r.Description, s.stored[id].Imports}
		if from.imports == "" {
			from.imports = shared[r.Description]
		}
		if _, done := outcomes[from]; !done && r.Description != "" {
			outcome, err := s.shelf.follow(ctx, from.description, from.imports)
			if err != nil {
				return err
			}
			outcomes[from] = outcome
		}
		r.Imports = outcomes[from].digest
		services[id] = r
		if outcomes[from].fault != nil {
			s.failed(question(readSchema, id), outcomes[from].fault)
		}
	}
	return nil
}

// follow reads what a description imports, and puts the copy on the shelf if it is new. last names the previous copy.
// A file keeps its text from there if it cannot be read now, or differs only by noise.
func (s *shelf) follow(ctx context.Context, digest, last catalog.Digest) (followed, error) {
	locations, err := s.locations(ctx, digest)
	if err != nil || len(locations) == 0 {
		s.noteUnread(digest, []documents.Unread{})
		return followed{}, err
	}
	previous, err := s.library().Imports(ctx, last)
	if err != nil && !errors.Is(err, errkind.ErrNotFound) { // it may have been redacted during this run
		return followed{}, err
	}
	lastGood := imports.Stored(s.h.Reader, previous)
	found, err := imports.Follow(ctx, locations, unlessSameMeaning(s.h.schema, lastGood, previous), lastGood)
	if err != nil {
		return followed{}, err
	}
	s.noteUnread(digest, found.Unread)
	if len(found.Files) == 0 {
		return followed{}, nil
	}
	copied := documents.Imports{Description: digest, Files: map[string]string{}}
	for location, file := range found.Files {
		copied.Files[location] = file.Text
	}
	doc := copied.Document()
	if doc.Digest != last {
		s.docs[doc.Digest] = doc
	}
	return followed{digest: doc.Digest, fault: staleCopy(found.Unread)}, nil
}

// unlessSameMeaning gives the file that is read today, or the stored one if they differ only by noise.
func unlessSameMeaning(today, stored imports.Source, previous documents.Imports) imports.Source {
	return func(ctx context.Context, location string) (imports.File, error) {
		file, err := today(ctx, location)
		if err != nil || file.Text == previous.Files[location] {
			return file, err
		}
		old, err := stored(ctx, location)
		if err == nil && old.Fingerprint == file.Fingerprint {
			return old, nil
		}
		return file, nil
	}
}

// locations gives what a description itself imports. An earlier release did not store that, so it is then parsed once more.
func (s *shelf) locations(ctx context.Context, digest catalog.Digest) ([]string, error) {
	doc, known := s.docs[digest]
	if !known || doc.Locations != nil {
		return doc.Locations, nil
	}
	body, err := s.bodyIfStored(ctx, digest)
	if err != nil {
		return nil, err
	}
	again, _ := s.h.read(body, never) // what cannot be parsed imports nothing
	doc.Locations = append([]string{}, again.Locations...)
	s.docs[digest] = doc
	s.reread[digest] = true
	return doc.Locations, nil
}

// noteUnread keeps with a description the imports that could not be read, for the catalogue's list of them.
func (s *shelf) noteUnread(digest catalog.Digest, unread []documents.Unread) {
	doc, known := s.docs[digest]
	if !known || doc.Unread != nil && slices.Equal(doc.Unread, unread) {
		return
	}
	doc.Unread = unread
	s.docs[digest] = doc
	if doc.Body == nil {
		s.reread[digest] = true
	}
}

// staleCopy gives the fault of the mapped files for which the last good copy stands in. A file that
// no prefix covers any more is no failure, since the administrator has chosen not to read it.
func staleCopy(unread []documents.Unread) *faults.Fault {
	var causes []string
	for _, file := range unread {
		if file.Kept && file.Reason != schemas.ErrUnmapped.Error() {
			causes = append(causes, fmt.Sprintf("%.200s cannot be read: %s", file.Location, file.Reason))
		}
	}
	if len(causes) == 0 {
		return nil
	}
	return &faults.Fault{
		Class: faults.Permanent, Blame: faults.BlameUnknown,
		Cause:  "the last good copy of an imported file is used, since " + strings.Join(causes[:min(len(causes), 3)], "; "),
		Remedy: "check the folder or the address that --schemas names for it",
	}
}
