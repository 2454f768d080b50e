package schemas

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// restAfterSilence is how long a site that gave no answer is left alone, so that a run does not wait for it once for each file.
const restAfterSilence = time.Minute

var errSilent = errors.New("its server did not answer")

// A site gives the files below a URL. It follows no redirect, since that could lead anywhere.
type site struct {
	base   *url.URL
	client *http.Client
	config Config

	mu       sync.Mutex
	timedOut time.Time
}

func newSite(target string, config Config) (*site, error) {
	base, err := url.Parse(target)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("want a folder, or a URL that begins with http:// or https://")
	}
	client := &http.Client{
		Timeout:       config.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &site{base: base, client: client, config: config}, nil
}

// address gives the URL of a location's rest. The rest can add to the base's path and query, and change nothing else.
func (s *site) address(rest string) (string, error) {
	address := *s.base
	if address.RawQuery != "" || address.ForceQuery {
		address.RawQuery += url.QueryEscape(rest)
		return address.String(), nil
	}
	rest, address.RawQuery, _ = strings.Cut(rest, "?")
	below, err := pathBelow(rest)
	// Some servers decode a path twice, or take "..;" for "..".
	if err != nil || strings.Contains(below, "%") || strings.Contains(below, "..;") {
		return "", ErrOutside
	}
	if below != "" {
		address.Path = strings.TrimSuffix(address.Path, "/") + "/" + below
	}
	return address.String(), nil
}

func (s *site) read(ctx context.Context, rest string) ([]byte, error) {
	address, err := s.address(rest)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("it makes no valid URL")
	}
	request.Header.Set("User-Agent", s.config.UserAgent)
	if s.resting() {
		return nil, errSilent
	}
	response, err := s.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() && ctx.Err() == nil {
		s.rest()
		return nil, errSilent
	}
	if err != nil {
		return nil, errors.New("no connection could be made to its server, or its certificate is not trusted")
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode/100 == 3:
		return nil, errors.New("its server answered with a redirect, which is never followed: map the prefix to the final address")
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("its server answered with status %d", response.StatusCode)
	}
	return readAtMost(response.Body, s.config.MaxSize)
}

func (s *site) resting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.timedOut) < restAfterSilence
}

func (s *site) rest() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timedOut = time.Now()
}
