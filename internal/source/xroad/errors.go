package xroad

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

const (
	maxErrorBody = 256 << 10
	maxDetail    = 1000 // characters
	maxCode      = 200
)

// What can be wrong with a reply that arrived.
var (
	errEmpty     = errors.New("it is empty")
	errWebPage   = errors.New("it is a web page")
	errNotAsked  = errors.New("it is some other document")
	errTooLarge  = errors.New("it is over the size limit")
	errTooDeep   = errors.New("it is nested deeper than --max-depth")
	errHugeValue = errors.New("it holds a single value of several megabytes")
)

type (
	// A refusal is X-Road's own fault, in either protocol.
	refusal struct {
		Code      string `json:"type"`
		Message   string `json:"message"`
		Reference string `json:"detail"`
	}
	// A statusError is an HTTP error that did not come from X-Road's own handling.
	statusError struct {
		status     int
		retryAfter time.Duration
	}
	// A brokenError is an exchange that ended before any reply.
	brokenError struct{ error }
	// A cutOffError is a reply that ended early.
	cutOffError struct{ error }
)

func (r *refusal) Error() string     { return r.Code + ": " + r.Message }
func (e *statusError) Error() string { return "HTTP status " + strconv.Itoa(e.status) }
func (e *brokenError) Unwrap() error { return e.error }

// refusal reads the present element as a SOAP fault or as a REST error in XML.
func (w *walker) refusal() *refusal {
	var r refusal
	for field := range w.children {
		switch field.Name.Local {
		case "faultcode", "type":
			r.Code = strings.TrimSpace(w.text())
		case "faultstring", "message":
			r.Message = w.text()
		case "detail":
			for range w.children {
				r.Reference = w.text()
			}
		}
	}
	return &r
}

// unexpected returns the error for a reply that is not what was asked for: the fault in it, if it is one. It is never
// nil.
func (r *reply) unexpected() error {
	return cmp.Or(walk(r.ctx, r.open(), r.maxDepth, (*walker).refused), errNotAsked)
}

// readError reads a reply that has an error status or X-Road's error header.
func readError(ctx context.Context, resp *http.Response, maxDepth int) error {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	if err != nil {
		return &cutOffError{err} // the missing text could change what the code means
	}
	code := resp.Header.Get("X-Road-Error")
	r := &reply{ReaderAt: bytes.NewReader(body), size: int64(len(body)), contentType: resp.Header.Get("Content-Type")}
	message, err := r.envelope()
	if err == nil {
		err = walk(ctx, message, maxDepth, func(w *walker, root xml.Name) {
			if root.Local == "error" && code != "" {
				w.fail(w.refusal())
			}
			w.refused(root)
		})
	}
	found, _ := errors.AsType[*refusal](err)
	if code != "" {
		if found == nil {
			found = new(refusal)
			_ = json.Unmarshal(body, found) // without a message, the code still says much
		}
		found.Code = code
	}
	if found != nil {
		return found
	}
	return &statusError{resp.StatusCode, faults.ParseRetryAfter(resp.Header.Get("Retry-After"), time.Now())}
}

// busy reports whether the status asks us to come back later. A 503 without a time is an outage.
func (e *statusError) busy() bool {
	return e.status == http.StatusTooManyRequests || e.status == http.StatusServiceUnavailable && e.retryAfter > 0
}

// explain turns whatever went wrong in a call into a fault.
func (c *Client) explain(call catalog.Call, err error) *faults.Fault {
	var (
		fault   *faults.Fault
		refused *refusal
		clock   *clockError
	)
	switch {
	case errors.As(err, &refused):
		return classify(call, c.cfg.Client.Member, refused)
	case errors.As(err, &clock):
		fault = clock.fault()
	case errors.As(err, new(*brokenError)):
		fault = connectionFault(err)
	case errors.As(err, new(*fs.PathError)):
		fault = &faults.Fault{
			Class: faults.Ours, Blame: faults.BlameUs, Cause: "a large reply could not be kept in a temporary file",
			Remedy: "Make room in the temporary directory, or point TMPDIR at one that xrcat can write.",
		}
	default:
		fault = c.replyFault(call, err)
	}
	fault.Detail = foreign(err.Error(), maxDetail)
	return fault
}

func timedOut(call catalog.Call) *faults.Fault {
	fault := &faults.Fault{
		Class: faults.Transient, Blame: faults.BlameProvider, Reason: faults.TimedOut,
		Cause:  "the call timed out before the whole answer came",
		Remedy: "The provider should check that its Security Server and description host answer. If they are only slow, raise --timeout.",
	}
	if isLocal(call) {
		fault.Blame, fault.Remedy = faults.BlameUs, "Check --server and the load on our Security Server, or raise --timeout."
	}
	return fault
}

func connectionFault(err error) *faults.Fault {
	fault := &faults.Fault{Class: faults.Ours, Blame: faults.BlameUs, Reason: faults.Setup}
	var op *net.OpError
	switch {
	case errors.Is(err, errWrongPin):
		fault.Cause = "our Security Server's certificate does not match the pin"
		fault.Remedy = "If the certificate was replaced, set --server-pin to the new one's SHA-256. Otherwise check --server."
	case errors.As(err, new(x509.HostnameError)):
		fault.Cause = "our Security Server's certificate is for another host name"
		fault.Remedy = "Set --server-name to a name in the certificate, or use --server-pin instead of --server-ca."
	case errors.As(err, new(*tls.CertificateVerificationError)):
		fault.Cause = "our Security Server's certificate is not trusted, or has expired"
		fault.Remedy = "Give the server's present internal TLS certificate as --server-ca, or its SHA-256 as --server-pin."
	case errors.As(err, new(tls.RecordHeaderError)):
		fault.Cause = "our Security Server does not speak TLS on that port"
		fault.Remedy = "Check the scheme and port in --server: HTTPS is usually on 8443 or 443."
	case errors.As(err, &op) && op.Op == "remote error":
		fault.Cause = "our Security Server refused the TLS connection"
		fault.Remedy = "Check --client-cert and --client-key, and that the server offers TLS 1.2 or later."
	case errors.As(err, new(*connectError)):
		fault.Class, fault.Cause = faults.Transient, "our Security Server could not be reached"
		fault.Remedy = "Check the host and port in --server, that the server is running, and that no firewall is in the way. " +
			"A server whose connector-host is 127.0.0.1, as Estonia's package sets it, refuses every other machine."
	default:
		fault = &faults.Fault{
			Class: faults.Transient, Blame: faults.BlameUnknown, Cause: "the connection to our Security Server broke before an answer came",
			Remedy: "If this lasts, check the scheme and port in --server, the server's proxy log, and any load balancer before it.",
		}
	}
	return fault
}

func (c *Client) replyFault(call catalog.Call, err error) *faults.Fault {
	fault := &faults.Fault{
		Class: faults.Transient, Blame: faults.BlameUnknown, Reason: faults.InvalidReply,
		Remedy: "If this lasts, look for a proxy or load balancer that answers in place of a Security Server or the description host.",
	}
	flag, limit, sender := "--max-description", c.cfg.MaxDescription, faults.BlameProvider
	if isLocal(call) {
		flag, limit, sender = "--max-list", c.cfg.MaxList, faults.BlameUs
		fault.Blame = faults.BlameUs
		fault.Remedy = "Check that --server is the Security Server's address for information systems, and that nothing answers in its place."
	}
	overLimit := func(cause, remedy string) {
		fault.Class, fault.Blame, fault.Cause, fault.Remedy = faults.Permanent, sender, cause, remedy
	}
	var status *statusError
	switch {
	case errors.Is(err, errTooLarge):
		overLimit(fmt.Sprintf("the reply is larger than the limit of %s (%s)", sizeText(limit), flag),
			"If it is meant to be that large, raise "+flag+".")
	case errors.Is(err, errTooDeep):
		overLimit(fmt.Sprintf("the reply is nested deeper than the limit of %d (--max-depth)", c.cfg.MaxDepth),
			"If it is meant to be that deep, raise --max-depth.")
	case errors.Is(err, errHugeValue):
		overLimit("the reply holds a single entry too large to be real", "Whoever runs the server that answered should check what it sends.")
	case errors.As(err, &status) && status.busy():
		fault.Blame, fault.Reason, fault.RetryAfter = faults.BlameUs, faults.Busy, status.retryAfter
		fault.Cause = fmt.Sprintf("our Security Server, or a load balancer before it, is too busy (HTTP status %d)", status.status)
		fault.Remedy = "Lower --max-rate or --max-calls, collect at a quieter hour, or raise --busy-wait."
	case errors.As(err, &status):
		fault.Cause = fmt.Sprintf("the reply has HTTP status %d and is no X-Road message", status.status)
		if status.status/100 == 3 {
			fault.Remedy = "Redirects are never followed: set --server to the Security Server's own address."
		}
	case errors.Is(err, errEmpty):
		fault.Cause = "the reply is empty"
	case errors.Is(err, errWebPage):
		fault.Cause = "the reply is a web page, not what was asked for"
	case errors.Is(err, errNotAsked):
		fault.Cause = "the reply is not what was asked for"
	default:
		fault.Cause = "the reply is cut off or malformed"
	}
	return fault
}

func sizeText(size int64) string {
	if size%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", size>>20)
	}
	return fmt.Sprintf("%d bytes", size)
}

// foreign makes text from another system safe to store and print: valid UTF-8, on one line, and at most limit
// characters.
func foreign(text string, limit int) string {
	var kept []rune
	for _, r := range text {
		if len(kept) == limit {
			kept[limit-1] = '…'
			break
		}
		if unicode.IsControl(r) {
			r = ' '
		}
		kept = append(kept, r)
	}
	return strings.TrimSpace(string(kept))
}
