package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/delivery"
)

const (
	maxReply      = 64 << 10
	maxRetryAfter = 24 * time.Hour
)

// An Attempt is how one delivery went.
type Attempt struct {
	Delivered bool   `json:"delivered"`
	Status    int    `json:"status,omitempty" doc:"The receiver's HTTP status, if it answered"`
	Error     string `json:"error,omitempty"`

	retryAfter time.Duration
}

// A Sender posts signed messages, to the addresses that the guard allows.
type Sender struct {
	options   Options
	now       func() time.Time
	userAgent string
	transport *http.Transport
}

// NewSender makes one. now is the clock by which secrets end, and version is xrcat's own.
func NewSender(options Options, now func() time.Time, version string) *Sender {
	options.Timeout = cmp.Or(options.Timeout, 20*time.Second)
	return &Sender{options: options, now: now, userAgent: "xrcat/" + version, transport: guardedTransport(options.AllowPrivate)}
}

// Close ends the connections that are kept for later deliveries.
func (s *Sender) Close() { s.transport.CloseIdleConnections() }

// Send is part of delivery.Sender.
func (s *Sender) Send(ctx context.Context, letter delivery.Letter) error {
	notice := letter.Notices[0]
	attempt := s.post(ctx, letter.Hook, idOf(notice), bodyOf(letter, notice))
	if attempt.Delivered {
		return nil
	}
	return &delivery.Failure{Text: attempt.Error, RetryAfter: attempt.retryAfter, Gone: attempt.Status == http.StatusGone}
}

func (s *Sender) post(ctx context.Context, h webhookstate.Hook, id string, body any) Attempt {
	ctx, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	request, err := s.request(ctx, h, id, body)
	if err != nil {
		return Attempt{Error: "the request cannot be made: create the webhook anew"}
	}
	// Unlike a client, a transport follows no redirect and puts no URL in its errors.
	response, err := s.transport.RoundTrip(request)
	switch {
	case err != nil && ctx.Err() != nil:
		return Attempt{Error: fmt.Sprintf("no answer within %s", s.options.Timeout)}
	case err != nil:
		// What follows a quotation mark is the receiver's own bytes, which may echo the request.
		cause, _, _ := strings.Cut(err.Error(), ` "`)
		return Attempt{Error: fmt.Sprintf("%.300s", cause)}
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReply) // only so that the connection can be used again
	status := response.StatusCode
	if status/100 == 2 {
		return Attempt{Delivered: true, Status: status}
	}
	text := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", status, http.StatusText(status)))
	if status/100 == 3 {
		text += ": redirects are not followed, so make a webhook for the final URL"
	}
	wait := faults.ParseRetryAfter(response.Header.Get("Retry-After"), time.Now())
	return Attempt{Status: status, Error: text, retryAfter: min(wait, maxRetryAfter)}
}

func (s *Sender) request(ctx context.Context, h webhookstate.Hook, id string, value any) (*http.Request, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	user := request.URL.User
	if user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	var signatures []string
	for _, secret := range signing(h.Secrets, s.now()) {
		mac := hmac.New(sha256.New, secret.Key)
		fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", s.userAgent)
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", strings.Join(signatures, " "))
	return request, nil
}
