package xrcatapi

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/mirror"
	"github.com/xrcat/xrcat/internal/publish/replicator"
)

const (
	// carriers is how many goroutines fetch and upload descriptions at a time, so that neither end waits for the other.
	carriers = 4
	// maxUpload is the size at which an archive is sent. It is below 1 MiB, a common limit of proxies.
	maxUpload = 900 << 10
)

// carry uploads the descriptions that the parcels are missing, each once. If one cannot be fetched, the parcels that
// need it get an error.
func (e *End) carry(ctx context.Context, parcels []*parcel, from replicator.Blobs) error {
	waiting := map[catalog.Digest][]*parcel{}
	for _, p := range parcels {
		waiting[p.missing] = append(waiting[p.missing], p)
	}
	queue := make(chan []*parcel, len(waiting))
	for _, sharing := range waiting {
		queue <- sharing
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	for range min(carriers, len(waiting)) {
		group.Go(func() error {
			var c crate
			for sharing := range queue {
				body, err := from.Blob(ctx, string(sharing[0].missing))
				switch {
				case errors.Is(err, replicator.ErrNoBlob):
					giveUp(sharing, err)
					continue
				case err != nil:
					return fmt.Errorf("fetch a description from the other end: %w", err)
				case c.Len()+len(body) > maxUpload:
					if err := e.ship(ctx, &c); err != nil {
						return err
					}
				}
				if len(body) > mirror.MaxDescription {
					giveUp(sharing, errors.New("a mirror takes at most 32 MiB"))
				} else if err := c.add(sharing, body); err != nil {
					return err
				}
			}
			return e.ship(ctx, &c)
		})
	}
	return group.Wait()
}

func giveUp(parcels []*parcel, cause error) {
	for _, p := range parcels {
		p.undeliverable = true
		p.result.Err = fmt.Errorf("description %s: %w", p.missing, cause)
	}
}

// A crate is a tar archive of descriptions, with the parcels that wait for them.
type crate struct {
	bytes.Buffer
	archive *tar.Writer
	parcels []*parcel
}

// extension tells the end what kind of document the missing one is.
func (p *parcel) extension() string {
	record := p.write.Record
	switch {
	case record != nil && record.Imports == p.missing:
		return ".imports"
	case record != nil && record.Type == catalog.SOAP:
		return ".wsdl"
	}
	return ".openapi"
}

func (c *crate) add(sharing []*parcel, body []byte) error {
	if c.archive == nil {
		c.archive = tar.NewWriter(c)
	}
	name := string(sharing[0].missing) + sharing[0].extension()
	c.parcels = append(c.parcels, sharing...)
	if err := c.archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(body))}); err != nil {
		return err
	}
	_, err := c.archive.Write(body)
	return err
}

// ship uploads a crate and empties it. If it is too large, only its own parcels fail.
func (e *End) ship(ctx context.Context, c *crate) error {
	if c.archive == nil {
		return nil
	}
	err := c.archive.Close()
	if err == nil {
		_, err = e.send(ctx, "/admin/mirror/descriptions", "application/x-tar", c.Bytes())
	}
	if tooLarge(err) {
		giveUp(c.parcels, err)
		err = nil
	}
	*c = crate{}
	return err
}
