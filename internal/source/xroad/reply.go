package xroad

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"sync"
)

const (
	// maxInMemory is the size above which a reply goes to a temporary file, so that many huge ones cannot fill the
	// memory.
	maxInMemory = 3 << 20
	// maxValue bounds what a decoder buffers: one XML token or one entry of a JSON list.
	maxValue = 4 << 20
	// maxSpace is how much of a run of white space is kept. No identifier can be as long.
	maxSpace = 1024

	bom = "\uFEFF"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A reply is a whole body, in memory or in a temporary file.
type reply struct {
	io.ReaderAt
	size        int64
	contentType string
	ctx         context.Context
	maxDepth    int
	close       func()
}

// spool reads a body of at most limit bytes.
func spool(ctx context.Context, resp *http.Response, limit int64, maxDepth int) (*reply, error) {
	body := io.LimitReader(resp.Body, limit+1)
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	size, err := buffer.ReadFrom(io.LimitReader(body, maxInMemory))
	r := &reply{
		ReaderAt: bytes.NewReader(buffer.Bytes()), size: size, contentType: resp.Header.Get("Content-Type"),
		ctx: ctx, maxDepth: maxDepth, close: func() { buffers.Put(buffer) },
	}
	if err == nil && size == maxInMemory {
		err = r.moveToFile(io.MultiReader(buffer, body))
	}
	switch {
	case errors.As(err, new(*fs.PathError)): // the temporary file, not the network
	case err != nil:
		err = &cutOffError{err}
	case r.size > limit:
		err = errTooLarge
	default:
		return r, nil
	}
	r.close()
	return nil, err
}

func (r *reply) moveToFile(body io.Reader) error {
	file, err := os.CreateTemp("", "xrcat-reply-")
	if err != nil {
		return err
	}
	// Unlink the file at once where the system allows it, so that a crash leaves nothing behind.
	unlinked := os.Remove(file.Name()) == nil
	r.size, err = io.Copy(file, body)
	r.close()
	r.ReaderAt, r.close = file, func() {
		_ = file.Close()
		if !unlinked {
			_ = os.Remove(file.Name())
		}
	}
	return err
}

// open reads the body from its start, past any byte order mark.
func (r *reply) open() io.Reader {
	var head [len(bom)]byte
	var start int64
	if _, err := r.ReadAt(head[:], 0); err == nil && string(head[:]) == bom {
		start = int64(len(bom))
	}
	return io.NewSectionReader(r, start, r.size-start)
}

// first is the first byte that is not white space, which tells the format more reliably than
// the content type does. It is zero for a blank body.
func (r *reply) first() byte {
	body, block := r.open(), make([]byte, 16)
	for {
		n, err := body.Read(block)
		if rest := bytes.TrimLeft(block[:n], " \t\r\n"); len(rest) > 0 {
			return rest[0]
		}
		if err != nil {
			return 0
		}
		if len(block) < 32<<10 {
			block = make([]byte, 4*len(block))
		}
	}
}

// A guard is a reader in front of a decoder, which limits its memory and time. It shortens runs of white space, stops
// when the context ends, and refuses a value longer than maxValue.
type guard struct {
	ctx    context.Context
	source io.Reader
	spaces int // the length of the present run of white space
	unused int // bytes passed on since the parser last took a value from the decoder
}

func (g *guard) Read(p []byte) (int, error) {
	for {
		if err := g.ctx.Err(); err != nil {
			return 0, err
		}
		if g.unused > maxValue {
			return 0, errHugeValue
		}
		n, err := g.source.Read(p)
		kept, spaces := 0, g.spaces
		for _, b := range p[:n] {
			switch {
			case b > ' ':
				spaces = 0
			case b == ' ' || b == '\n' || b == '\t' || b == '\r':
				if spaces == maxSpace {
					continue
				}
				spaces++
			default:
				// A raw control character would fail the whole document. Replace it with DEL, which the decoders
				// accept, so that only the identifier that holds it is lost.
				b, spaces = 0x7f, 0
			}
			p[kept] = b
			kept++
		}
		g.spaces = spaces
		g.unused += kept
		if kept > 0 || err != nil || len(p) == 0 {
			return kept, err
		}
	}
}
