package estonia

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/xrcat/xrcat/internal/model/snapshots"
)

// The largest files that are read. A national ecosystem's snapshot has about 3 MB.
const (
	maxSnapshot    = 256 << 20
	maxDescription = 32 << 20
)

// A Source is the collector's folders, one for each instance.
type Source struct{ folders []*folder }

// A folder is one output_path of the collector. No path in a snapshot can lead out of it.
type folder struct {
	root *os.Root
	// label is put before its files' names in the report. It is empty if the folder is the only one.
	label string
	// names are those of its snapshots, sorted.
	names []string
	// latest is the time of its last snapshot.
	latest time.Time
	reader snapshotReader
}

// Open opens an instance's folder, or a folder that holds those of several instances.
func Open(dir string) (*Source, error) {
	source := &Source{}
	entries, err := source.add(dir, "")
	if err != nil || len(source.folders) > 0 {
		return source, err
	}
	for _, entry := range entries {
		inner := filepath.Join(dir, entry.Name())
		info, err := os.Stat(inner) // it follows a link to a folder
		if err != nil || !info.IsDir() || entry.Name() == "lost+found" {
			continue
		}
		if _, err := source.add(inner, entry.Name()+"/"); err != nil {
			source.Close()
			return nil, err
		}
	}
	if len(source.folders) == 0 {
		return nil, fmt.Errorf("%s holds no index_YYYYMMDDhhmmss.json: give the output_path of Estonia's collector", dir)
	}
	return source, nil
}

// add takes a folder in if it has snapshots, and gives its entries.
func (s *Source) add(dir, label string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{label: label}
	hasIndex := false
	for _, entry := range entries {
		hasIndex = hasIndex || entry.Name() == latestCopy
		if snapshots.Moments(entry.Name(), time.UTC) != nil {
			f.names = append(f.names, entry.Name())
		}
	}
	if len(f.names) == 0 && !hasIndex {
		return entries, nil
	}
	f.root, err = os.OpenRoot(dir)
	if err == nil {
		s.folders = append(s.folders, f)
	}
	return entries, err
}

// Close lets go of the folders.
func (s *Source) Close() {
	for _, f := range s.folders {
		_ = f.root.Close() // it was only read
	}
}

// latestCopy is the collector's copy of its latest snapshot.
const latestCopy = "index.json"

// content reads an ordinary file of up to limit bytes.
func (f *folder) content(name string, limit int64) ([]byte, error) {
	info, err := f.root.Stat(name)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathError.Err // callers name the file
	}
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is no ordinary file")
	case info.Size() > limit:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return f.root.ReadFile(name)
}

// read gives the subsystems of a snapshot.
func (f *folder) read(name string, report *Report) ([]*snapshots.Subsystem, error) {
	text, err := f.content(name, maxSnapshot)
	if err != nil {
		return nil, err
	}
	subsystems, odd, err := f.reader.read(text)
	for _, problem := range odd {
		report.noteOnce(skipped, problem, "", "%s, first in %s%s", problem, f.label, name)
	}
	return subsystems, err
}

// decode reads one of the small files beside the snapshots. The import needs none of them, so one that cannot be read is passed over.
func (f *folder) decode(name string, into any) {
	text, err := f.content(name, maxSnapshot)
	if err == nil {
		_ = json.Unmarshal(withoutBOM(text), into)
	}
}

// modified gives the time at which a file was last written, or zero.
func (f *folder) modified(name string) time.Time {
	info, err := f.root.Stat(name)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
