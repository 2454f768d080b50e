package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/faults"
)

const (
	maxDetail = 500
	waitItOut = "What is stored is kept, and the next run asks again. If this lasts, tell the registry's operator."
)

// A refusal is a fault together with the reply that caused it, for the registries whose error replies must be read. It
// never leaves this package: see plain.
type refusal struct {
	*faults.Fault
	status int
	body   []byte
}

// plain strips the reply from an error, since the reply might repeat the API key.
func plain(err error) error {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.Fault
	}
	return err
}

// fault makes a transient fault. cause is put after the registry's name, and detail is the other side's own text.
func (c *client) fault(cause, detail string) *faults.Fault {
	if c.key != "" {
		detail = strings.ReplaceAll(detail, c.key, "[key]")
	}
	detail = strings.ToValidUTF8(detail[:min(len(detail), maxDetail)], "")
	return &faults.Fault{
		Class: faults.Transient, Blame: faults.BlameRegistry, Cause: c.title + " " + cause, Remedy: waitItOut,
		Detail: strings.Join(strings.FieldsFunc(detail, func(r rune) bool { return r <= ' ' }), " "),
	}
}

func (c *client) invalid(cause, detail string) *faults.Fault {
	fault := c.fault(cause, detail)
	fault.Reason = faults.InvalidReply
	fault.Remedy = fmt.Sprintf("What is stored is kept. If this lasts, check the address in --registry %s, and any proxy on the way.", c.name)
	return fault
}

// setup is a fault that every request would meet until a setting is changed.
func (c *client) setup(cause, detail, remedy string) *faults.Fault {
	fault := c.fault(cause, detail)
	fault.Class, fault.Blame, fault.Reason, fault.Remedy = faults.Ours, faults.BlameUs, faults.Setup, remedy
	return fault
}

func (c *client) misaddressed(cause, detail string) *faults.Fault {
	return c.setup(cause, detail, fmt.Sprintf("Check the address in --registry %s=URL. It replaces %s.", c.name, realAddresses[c.name]))
}

// refused explains a status other than success.
func (c *client) refused(status int, body []byte, retryAfter time.Duration) *faults.Fault {
	code, detail := fmt.Sprintf(" (HTTP %d)", status), string(body)
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	fault := c.fault("failed to answer"+code, detail)
	switch {
	case status == http.StatusTooManyRequests:
		fault.Cause, fault.Remedy = c.title+" asked us to slow down"+code, "Lower --registry-rate if this happens often."
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
	case denied && c.key != "":
		fault = c.setup("refused the API key"+code, detail, "Set --ptv-key to a key that DVV has issued for this address.")
	case denied || status == http.StatusProxyAuthRequired:
		fault = c.setup("refused us access"+code, detail,
			fmt.Sprintf("Check the address in --registry %s, and that no proxy or firewall blocks it.", c.name))
	case status == http.StatusNotFound || status == http.StatusGone || status == http.StatusMethodNotAllowed:
		fault = c.misaddressed("is not at the address that was asked"+code, detail)
	default:
		fault.Class, fault.Cause = faults.Permanent, c.title+" refused the request"+code
	}
	fault.RetryAfter = retryAfter
	return fault
}

// unreachable explains a request that got no reply.
func (c *client) unreachable(ctx context.Context, err error) *faults.Fault {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // without the address, whose query can hold a secret
	}
	if ctx.Err() != nil {
		return c.timedOut()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return c.setup("showed a certificate that cannot be verified", err.Error(),
			"Check the address. If a proxy signs the traffic, add its authority to the system's certificates or to SSL_CERT_FILE.")
	}
	fault := c.fault("could not be reached", err.Error())
	fault.Remedy = fmt.Sprintf("Check the address in --registry %s, and that this host may reach it. A proxy is named by HTTPS_PROXY.", c.name)
	return fault
}

// unreadable explains a reply that could not be read to its end.
func (c *client) unreadable(ctx context.Context, err error) error {
	if _, ours := errors.AsType[*faults.Fault](err); ours || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return c.timedOut()
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		fault := c.invalid(fmt.Sprintf("sent more than the limit of %d MiB", tooLarge.Limit>>20), "")
		fault.Class = faults.Permanent
		return fault
	}
	return c.invalid("sent something cut off or damaged", err.Error())
}

func (c *client) timedOut() *faults.Fault {
	fault := c.fault(fmt.Sprintf("did not answer in full within %v", c.timeout), "")
	fault.Reason, fault.Remedy = faults.TimedOut, "What is stored is kept. If the registry is always this slow, raise --timeout."
	return fault
}
