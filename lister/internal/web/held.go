package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"net/http"
	"sync"

	"github.com/klauspost/compress/gzip"
)

const (
	// maxPlain is the longest body that is held as it is. A longer one is held compressed, at about a tenth of its size.
	maxPlain = 64 << 10
	// maxHeld is the most that is held of one reply. The rest is streamed.
	maxHeld = 4 << 20
)

// A heldReply is a handler's reply in memory. It does not change once it is made, so callers can share it.
type heldReply struct {
	status int
	header http.Header
	body   []byte
	// compressed is true if body is gzip. length is the body's length without compression.
	compressed bool
	length     int
}

// writePlain writes the body without compression.
func (h *heldReply) writePlain(to io.Writer) error {
	if !h.compressed {
		_, err := to.Write(h.body)
		return err
	}
	plain, err := gzip.NewReader(bytes.NewReader(h.body))
	if err != nil {
		return err
	}
	_, err = io.Copy(to, plain)
	return err
}

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return compressor
}}

// A replyMaker runs a handler in its turn, and is the http.ResponseWriter that holds the reply.
type replyMaker struct {
	traffic *traffic
	client  http.ResponseWriter
	request *http.Request
	handler http.Handler
	turn
	// beforeStreaming, if set, is called when the reply proves too long to hold.
	beforeStreaming func()

	reply      heldReply
	buffer     bytes.Buffer
	compressor *gzip.Writer
	digest     hash.Hash
	// stream is set once the reply is being streamed, and streamErr once it cannot go on.
	stream    *delivery
	streamErr error
}

// run gives the handler's reply. It gives nil for a reply that was too long to hold, and has been streamed.
func (m *replyMaker) run() (*heldReply, error) {
	if err := m.take(m.request.Context()); err != nil {
		return nil, err
	}
	defer func() { // a handler that fails in mid-reply panics
		m.release()
		if m.stream != nil {
			m.stream.end()
		}
	}()
	m.reply.header = http.Header{}
	m.digest = sha256.New()
	m.handler.ServeHTTP(m, m.request)
	if m.stream != nil {
		return nil, nil
	}
	reply := m.finish()
	if reply.status == http.StatusOK && isRead(m.request) && reply.header.Get("ETag") == "" {
		reply.header.Set("ETag", ETagOf(m.digest))
	}
	return reply, nil
}

// ETagOf makes an entity tag of a hash. The tag is weak, since it stands for the reply with and without compression.
func ETagOf(content hash.Hash) string { return fmt.Sprintf(`W/"%x"`, content.Sum(nil)[:16]) }

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func (m *replyMaker) Header() http.Header { return m.reply.header }

func (m *replyMaker) WriteHeader(status int) { m.reply.status = cmp.Or(m.reply.status, status) }

func (m *replyMaker) Write(p []byte) (int, error) {
	if m.stream != nil {
		m.outOfTurn(func() error {
			_, err := m.stream.Write(p)
			return err
		})
	} else {
		m.hold(p)
		// A reply that comes in one piece is in memory already, so streaming it would save nothing.
		onePiece := m.reply.length == len(p)
		if m.buffer.Len() > maxHeld && !onePiece {
			m.beginStream()
		}
	}
	if m.streamErr != nil {
		return 0, m.streamErr
	}
	return len(p), nil
}

// hold adds to the body. Writing to memory cannot fail.
func (m *replyMaker) hold(p []byte) {
	m.digest.Write(p)
	m.reply.length += len(p)
	if m.reply.length <= maxPlain {
		m.buffer.Write(p)
		return
	}
	if m.compressor == nil {
		beginning := m.buffer.Bytes()
		m.buffer = bytes.Buffer{}
		m.compressor = compressors.Get().(*gzip.Writer)
		m.compressor.Reset(&m.buffer)
		_, _ = m.compressor.Write(beginning)
	}
	_, _ = m.compressor.Write(p)
}

// finish gives what has been written so far as a reply.
func (m *replyMaker) finish() *heldReply {
	reply := m.reply
	reply.status = cmp.Or(reply.status, http.StatusOK)
	if m.compressor != nil {
		_ = m.compressor.Close()
		m.compressor.Reset(nil)
		compressors.Put(m.compressor)
		m.compressor = nil
		reply.compressed = true
	}
	reply.body = m.buffer.Bytes()
	m.buffer = bytes.Buffer{}
	return &reply
}

// beginStream sends what is held, and has the rest follow as it is written.
func (m *replyMaker) beginStream() {
	beginning := m.finish()
	if m.beforeStreaming != nil {
		m.beforeStreaming()
	}
	m.stream = m.traffic.outbox.begin(m.client, nil)
	m.outOfTurn(func() error {
		copyHeader(m.client, m.request, beginning)
		if notModified(m.client, m.request, beginning) {
			m.client.WriteHeader(http.StatusNotModified)
			return http.ErrBodyNotAllowed
		}
		m.client.WriteHeader(beginning.status)
		return beginning.writePlain(m.stream)
	})
}

// outOfTurn lets others work while a stream waits for its client.
func (m *replyMaker) outOfTurn(write func() error) {
	if m.streamErr != nil {
		return
	}
	m.release()
	m.streamErr = write()
	if m.streamErr == nil {
		m.streamErr = m.retake(m.request.Context())
	}
}
