package xroad

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// maxDirectory bounds the zip's table of contents, which is held in memory. A real one
// lists two files an instance.
const maxDirectory = 1 << 20

// Conf is what our server's global configuration says about who is hosted where.
type Conf struct {
	// Instance is the server's own, and Instances are all that it holds, sorted.
	Instance  string
	Instances []string
	// Servers are sorted by ID, and have Address and Clients. An owner is among the clients only if listed.
	Servers []catalog.Record
	// Odd counts the entries and references that were skipped as unusable.
	Odd int
}

// GlobalConf fetches the global configuration. One unreadable instance fails it all.
func (c *Client) GlobalConf(ctx context.Context) (Conf, error) {
	req := request{call: catalog.GlobalConf, path: "/verificationconf", header: http.Header{}}
	return do(ctx, c, req, func(r *reply) (Conf, error) { return parseConf(r, c.cfg.MaxList) })
}

func parseConf(r *reply, limit int64) (Conf, error) {
	if r.first() != 'P' {
		return Conf{}, r.unexpected()
	}
	source := &limitedReaderAt{r, maxDirectory}
	archive, err := zip.NewReader(source, r.size)
	if err != nil {
		return Conf{}, err
	}
	source.left = math.MaxInt64
	// The sizes that the archive states can be trusted, since archive/zip fails a file that is longer.
	room := uint64(limit)
	for _, file := range archive.File {
		if file.UncompressedSize64 > room {
			return Conf{}, errTooLarge
		}
		room -= file.UncompressedSize64
	}
	var conf Conf
	for _, file := range archive.File {
		if err := conf.read(r, file); err != nil {
			return Conf{}, fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	if !slices.Contains(conf.Instances, conf.Instance) {
		return Conf{}, fmt.Errorf("the server's own instance is missing: %w", errNotAsked)
	}
	slices.Sort(conf.Instances)
	conf.Instances = slices.Compact(conf.Instances)
	conf.Servers = merged(conf.Servers)
	return conf, nil
}

func (c *Conf) read(r *reply, file *zip.File) error {
	own := file.Name == "verificationconf/instance-identifier"
	shared, _ := path.Match("verificationconf/*/shared-params.xml", file.Name)
	if !own && !shared {
		return nil
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if own {
		text, err := io.ReadAll(io.LimitReader(content, 4096))
		c.Instance = strings.TrimSpace(strings.TrimPrefix(string(text), bom))
		return err
	}
	params, err := parseSharedParams(r.ctx, content, r.maxDepth)
	if err != nil {
		return err
	}
	c.Instances = append(c.Instances, params.Instance)
	c.Odd += params.Odd
	for _, server := range params.Servers {
		record := catalog.Record{ID: server.ID.ID(), Server: catalog.Server{Address: server.Address}}
		for _, client := range server.Clients {
			record.Clients = append(record.Clients, client.ID())
		}
		c.Servers = append(c.Servers, record)
	}
	return nil
}

// A limitedReaderAt fails once more than left bytes have been asked for.
type limitedReaderAt struct {
	source io.ReaderAt
	left   int64
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	r.left -= int64(len(p))
	if r.left < 0 {
		return 0, errHugeValue
	}
	return r.source.ReadAt(p, offset)
}
