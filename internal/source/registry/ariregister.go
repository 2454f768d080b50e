package registry

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
)

const (
	dailyFile   = "ettevotja_rekvisiidid__lihtandmed.csv.zip"
	maxDownload = 256 << 20
	maxUnpacked = 1 << 30
	zipMagic    = "PK\x03\x04"
)

// ariregister is the daily file of Estonia's e-Business Register.
type ariregister struct {
	*client
	file        *url.URL
	soleTraders bool
}

func newAriregister(c Config, base *url.URL) *ariregister {
	if !hasExtension(base.Path, ".zip") && !hasExtension(base.Path, ".csv") {
		base = base.JoinPath(dailyFile)
	}
	return &ariregister{newClient(c, "Estonia's e-Business Register"), base, c.SoleTraders}
}

func hasExtension(name, extension string) bool { return strings.EqualFold(path.Ext(name), extension) }

func (*ariregister) Name() catalog.Call       { return concerns.Ariregister }
func (*ariregister) Companies() bool          { return true }
func (*ariregister) Accepts(code string) bool { return isRegistryCode(code) }
func (*ariregister) Batch() int               { return 0 }

func (a *ariregister) Lookup(ctx context.Context, q Question) (Answer, error) {
	codes := accepted(a, q.Codes)
	if len(codes) == 0 {
		return Answer{}, nil
	}
	// A ZIP must be read from its end, so the download goes to a file instead of into memory.
	file, err := os.CreateTemp("", "xrcat-ariregister-*")
	if err != nil {
		return Answer{}, a.noRoom(err)
	}
	// Unlink the open file where the system allows it, so that even a killed process leaves nothing behind.
	if os.Remove(file.Name()) != nil {
		defer os.Remove(file.Name())
	}
	defer file.Close()
	answer, size, err := a.download(ctx, file, codes, q.Version)
	if err != nil || answer.Unchanged {
		return answer, plain(err)
	}
	answer.Records, err = a.read(ctx, file, size, codes)
	switch {
	case ctx.Err() != nil:
		return Answer{}, ctx.Err()
	case err != nil:
		return Answer{}, a.unreadable(ctx, err)
	}
	return answer, nil
}

// download fetches the file, unless the last answer was read from the same one. That answer holds only for the same
// codes and settings, so the version includes a hash of them.
func (a *ariregister) download(ctx context.Context, to io.Writer, codes []string, lastVersion string) (answer Answer, size int64, err error) {
	question := fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, a.file, a.soleTraders, codes)))
	header := http.Header{}
	last, _ := url.ParseQuery(lastVersion) // a version that cannot be read counts as none
	if last.Get("question") == question {
		for name, value := range map[string]string{"If-None-Match": last.Get("etag"), "If-Modified-Since": last.Get("modified")} {
			if value != "" {
				header.Set(name, value)
			}
		}
	}
	err = a.get(ctx, a.file, header, func(response *http.Response) (err error) {
		etag, modified := response.Header.Get("ETag"), response.Header.Get("Last-Modified")
		if etag+modified != "" {
			answer.Version = url.Values{"question": {question}, "etag": {etag}, "modified": {modified}}.Encode()
		}
		switch {
		case response.StatusCode == http.StatusNotModified && len(header) > 0, etag != "" && answer.Version == lastVersion:
			answer = Answer{Version: lastVersion, Unchanged: true}
			return nil
		case response.StatusCode != http.StatusOK:
			return a.invalid("did not send the whole file", response.Status)
		case response.ContentLength > maxDownload:
			return &http.MaxBytesError{Limit: maxDownload}
		}
		size, err = io.Copy(to, http.MaxBytesReader(nil, response.Body, maxDownload))
		if _, ours := errors.AsType[*fs.PathError](err); ours {
			return a.noRoom(err)
		}
		return err
	})
	if err != nil {
		return Answer{}, 0, err
	}
	return answer, size, nil
}

func (a *ariregister) noRoom(err error) error {
	return a.setup("has a file that could not be saved for reading", err.Error(),
		"Give xrcat a temporary directory that it may write to, with 256 MiB free. TMPDIR names it.")
}

// read finds the codes' rows in the file, which may be zipped or not.
func (a *ariregister) read(ctx context.Context, file io.ReaderAt, size int64, codes []string) ([]catalog.Record, error) {
	if !holds(file, 0, zipMagic) {
		records, err := a.rows(ctx, io.NewSectionReader(file, 0, size), codes)
		// A bare CSV has no checksum. The only sign that it was cut off is a last line without a line break.
		if err == nil && len(records) < len(codes) && !holds(file, size-1, "\n") {
			return nil, a.invalid("sent a file that stops in the middle of a line", "")
		}
		return records, err
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, err
	}
	tables := slices.DeleteFunc(archive.File, func(f *zip.File) bool {
		return !hasExtension(f.Name, ".csv") || strings.HasPrefix(f.Name, "__MACOSX/")
	})
	switch {
	case len(tables) != 1:
		return nil, a.invalid("sent a ZIP that does not hold exactly one CSV file", "")
	case tables[0].UncompressedSize64 > maxUnpacked:
		return nil, &http.MaxBytesError{Limit: maxUnpacked} // and archive/zip reads no more than is declared
	}
	table, err := tables[0].Open()
	if err != nil {
		return nil, err
	}
	defer table.Close()
	return a.rows(ctx, table, codes)
}

func holds(file io.ReaderAt, offset int64, text string) bool {
	found := make([]byte, len(text))
	n, _ := file.ReadAt(found, offset) // a short read matches nothing
	return string(found[:n]) == text
}

// check looks at the beginning of the file.
func (a *ariregister) check(ctx context.Context) error {
	return a.get(ctx, a.file, http.Header{"Range": {"bytes=0-4095"}}, func(response *http.Response) error {
		start, err := io.ReadAll(io.LimitReader(response.Body, 4096))
		if err == nil && !bytes.HasPrefix(start, []byte(zipMagic)) && !bytes.Contains(bytes.ToLower(start), []byte(codeColumn)) {
			return a.invalid("sent something other than its daily file", "")
		}
		return err
	})
}
