package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

const (
	maxReply      = 64 << 10
	maxRetryAfter = 24 * time.Hour
)

type message struct {
	id        string
	Type      string          `json:"type"`
	Timestamp time.Time       `json:"timestamp"`
	Data      *catalog.Change `json:"data,omitempty"`
}

// messageOf names an entry the same on every attempt. Its time tells it from one with the
// same seq in a history that a restored backup has replaced.
func messageOf(h webhookstate.Hook, c catalog.Change) message {
	return message{fmt.Sprintf("%s_%d_%x", h.ID, c.Seq, c.Time.UnixMicro()), string(c.Kind) + "." + string(c.Op), c.Time, &c}
}

// An Attempt is how one delivery went.
type Attempt struct {
	Delivered bool   `json:"delivered"`
	Status    int    `json:"status,omitempty" doc:"The receiver's HTTP status, if it answered"`
	Error     string `json:"error,omitempty"`

	retryAfter time.Duration
}

// Test sends a message of type webhook.test now. It changes neither the cursor nor the state.
func (s *Service) Test(ctx context.Context, id string) (Attempt, error) {
	h, err := s.find(ctx, id)
	if err != nil {
		return Attempt{}, err
	}
	return s.deliver(ctx, h, message{id: h.ID + "_test_" + rand.Text(), Type: "webhook.test", Timestamp: s.store.Now()}), nil
}

func (s *Service) deliver(ctx context.Context, h webhookstate.Hook, m message) Attempt {
	ctx, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	request, err := s.request(ctx, h, m)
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
	return Attempt{Status: status, Error: text, retryAfter: retryAfter(response.Header.Get("Retry-After"), time.Now())}
}

func (s *Service) request(ctx context.Context, h webhookstate.Hook, m message) (*http.Request, error) {
	body, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	var signatures []string
	for _, secret := range signing(h.Secrets, s.store.Now()) {
		mac := hmac.New(sha256.New, secret.Key)
		fmt.Fprintf(mac, "%s.%s.%s", m.id, timestamp, body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", s.userAgent)
	request.Header.Set("Webhook-Id", m.id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", strings.Join(signatures, " "))
	return request, nil
}

// retryAfter reads the header in either form, seconds or a date.
func retryAfter(header string, now time.Time) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return min(max(date.Sub(now), 0), maxRetryAfter)
	}
	seconds, _ := strconv.ParseUint(header, 10, 31) // 0 for other text, and the largest for too much
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}
