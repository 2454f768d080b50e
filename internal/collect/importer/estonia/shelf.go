package estonia

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/indexer"
	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/snapshots"
)

// heldBytes is how much text is gathered before it is stored.
const heldBytes = 4 << 20

// A shelf reads each description's file once, and stores each distinct text once. It keeps no text in memory for long.
type shelf struct {
	importer.Options
	sink   snapshots.Sink
	report *Report
	// files holds each file under its path, and under each link that has led to it.
	files  map[place]*descriptionFile
	texts  map[catalog.Digest]*text
	links  []snapshots.Link
	linked map[string]bool
	held   []documents.Document
	size   int
}

// A place is a path or a link in a folder.
type place struct {
	folder *folder
	path   string
	isLink bool
}

// A text is what is remembered of a description's bytes.
type text struct {
	digest      catalog.Digest
	fingerprint string
	soap        bool
	// invalid says why it is no description.
	invalid error
	// source is where it can be read again.
	source place
}

type descriptionFile struct {
	*text
	path string
	// missing says why the file cannot be read. There is then no text.
	missing error
	// These are known only of a file whose link is escaped. They tell whether its name was used for another before it.
	modified   time.Time
	operations map[string]bool
}

func newShelf(sink snapshots.Sink, options importer.Options, report *Report) *shelf {
	return &shelf{
		Options: options, sink: sink, report: report,
		files: map[place]*descriptionFile{}, texts: map[catalog.Digest]*text{}, linked: map[string]bool{},
	}
}

// open gives the file that a snapshot's link leads to. Its error is the database's.
func (s *shelf) open(f *folder, link string) (*descriptionFile, error) {
	key := place{f, link, true}
	if file := s.files[key]; file != nil {
		return file, nil
	}
	file, err := s.load(f, f.resolve(link))
	if err != nil {
		return nil, err
	}
	s.files[key] = file
	if file.path != link && file.missing == nil && file.invalid == nil {
		file.modified, file.operations = f.modified(file.path), s.operations(file)
	}
	return file, nil
}

// resolve gives a link's path on disk. Over the years the collector has percent-encoded nothing, the whole path, and only the file's name.
func (f *folder) resolve(link string) string {
	dir, name := path.Split(link)
	decodedDir, dirErr := url.PathUnescape(dir)
	decodedName, nameErr := url.PathUnescape(name)
	candidates := []string{dir + decodedName, decodedDir + decodedName}
	switch {
	case nameErr != nil:
		return link
	case dirErr != nil:
		candidates = candidates[:1]
	}
	for _, candidate := range candidates {
		if !f.modified(candidate).IsZero() {
			return candidate
		}
	}
	return link
}

// operations gives a WSDL's operations by their codes, and an OpenAPI document's as operationsOf does.
func (s *shelf) operations(file *descriptionFile) map[string]bool {
	body, _ := file.source.folder.content(file.source.path, maxDescription) // it has just been read and parsed
	parsed, err := s.Reader.Read(body)
	if err != nil {
		return nil
	}
	if parsed.Format == description.OpenAPI {
		return operationsOf(snapshots.Endpoints(parsed))
	}
	codes := map[string]bool{}
	for _, operation := range parsed.Covers {
		codes[operation.Code] = true
	}
	return codes
}

// load stores a file's text, and notes its path so that the links to it keep working.
func (s *shelf) load(f *folder, name string) (*descriptionFile, error) {
	key := place{folder: f, path: name}
	if file := s.files[key]; file != nil {
		return file, nil
	}
	file := &descriptionFile{path: name}
	s.files[key] = file
	subsystem, published := subsystemOf(name)
	if !published {
		file.missing = errors.New("the collector writes no description under such a name")
		return file, nil
	}
	var body []byte
	body, file.missing = f.content(name, maxDescription)
	if file.missing != nil {
		return file, nil //nolint:nilerr // the import goes on, and reports the file where a snapshot links to it
	}
	digest := catalog.DigestOf(body)
	if !s.linked[name] { // two folders can be of one instance
		s.linked[name] = true
		s.links = append(s.links, snapshots.Link{Path: name, Subsystem: subsystem, Digest: digest})
	}
	file.text = s.texts[digest]
	if file.text != nil {
		return file, nil
	}
	doc, invalid := indexer.Read(s.Reader, body)
	if invalid != nil { // its link is served all the same
		doc = documents.Document{Digest: digest, MediaType: mediaTypes[path.Ext(name)], Fingerprint: string(digest), Covers: []string{}, Body: body}
	}
	file.text = &text{digest: digest, fingerprint: doc.Fingerprint, soap: doc.MediaType == "text/xml", invalid: invalid, source: key}
	s.texts[digest] = file.text
	s.held = append(s.held, doc)
	s.size += len(body)
	if s.size < heldBytes {
		return file, nil
	}
	return file, s.flush()
}

var mediaTypes = map[string]string{".wsdl": "text/xml", ".json": "application/json", ".yaml": "application/yaml"}

// maxPath keeps a path within what a PostgreSQL index entry can hold.
const maxPath = 2000

// subsystemOf gives the subsystem that a path lies under, if the path can be that of a description.
func subsystemOf(name string) (subsystem catalog.ID, ok bool) {
	parts := strings.Split(name, "/")
	if len(parts) < 5 || !fs.ValidPath(name) || len(name) > maxPath || mediaTypes[path.Ext(name)] == "" {
		return "", false
	}
	return catalog.SubsystemID{Member: catalog.MemberID{Instance: parts[0], Class: parts[1], Code: parts[2]}, Code: parts[3]}.ID(), true
}

func (s *shelf) flush() error {
	held := s.held
	s.held, s.size = nil, 0
	return s.sink.Documents(held)
}

// body reads a description again, to compare it. It is a [grading.Bodies].
func (s *shelf) body(_ context.Context, digest catalog.Digest) ([]byte, error) {
	source := s.texts[digest].source
	body, err := source.folder.content(source.path, maxDescription)
	if err != nil || catalog.DigestOf(body) != digest {
		return nil, fmt.Errorf("%s changed during the import: stop the collector, and import again", printable(source.folder.label+source.path))
	}
	return body, nil
}

// descriptionName matches the names that the collector gives to descriptions.
var descriptionName = regexp.MustCompile(`^\d+\.wsdl$|_\d+\.(json|yaml)$`)

// keepTheRest stores the descriptions that no snapshot links to. One that has since been cleaned away may have published them.
func (s *shelf) keepTheRest(ctx context.Context, f *folder) error {
	var names []string
	_ = fs.WalkDir(f.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error { // it goes on after any error
		if err != nil {
			s.report.note(missingFile, "", "%s: %v", printable(f.label+name), errors.Unwrap(err))
		} else if !entry.IsDir() && descriptionName.MatchString(entry.Name()) && s.files[place{folder: f, path: name}] == nil {
			names = append(names, name)
		}
		return nil
	})
	for i, name := range names {
		if _, err := s.load(f, name); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		s.Progress("other files", i+1, len(names))
	}
	return nil
}
