package apptest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// A Response is the lister's answer.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Do sends a request to the lister. headers are names and values in turn.
func (s *Story) Do(method, path, body string, headers ...string) Response {
	s.T.Helper()
	request, err := http.NewRequestWithContext(s.T.Context(), method, s.URL+path, strings.NewReader(body))
	s.Must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	s.Must(err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	s.Must(err)
	return Response{response.StatusCode, response.Header, string(reply)}
}

// Admin sends JSON as the administrator.
func (s *Story) Admin(method, path, body string) Response {
	s.T.Helper()
	return s.Do(method, path, body, "Authorization", "Bearer "+AdminToken, "Content-Type", "application/json")
}

// Register adds a client with its agreements, and gives a token of its own.
func (s *Story) Register(name string, agreements ...access.Terms) (token string) {
	s.T.Helper()
	client := access.Client{Name: name}
	for _, terms := range agreements {
		_, err := client.Agree(terms, s.Store.Now())
		s.Must(err)
	}
	token, _ = client.IssueToken(s.Store.Now())
	_, err := s.Store.AddClient(testdb.Admin(s.T), client)
	s.Must(err)
	return token
}

// As makes a GET with a token.
func (s *Story) As(token, path string) Response {
	s.T.Helper()
	return s.Do(http.MethodGet, path, "", "Authorization", "Bearer "+token)
}

// Get decodes the JSON of a route that must answer 200 to an anonymous caller.
func Get[T any](s *Story, path string) T {
	s.T.Helper()
	return Decode[T](s, s.Do(http.MethodGet, path, ""))
}

// Decode reads the JSON of a response that must be a success.
func Decode[T any](s *Story, response Response) (value T) {
	s.T.Helper()
	if response.Status/100 != 2 {
		s.T.Fatalf("status %d: %s", response.Status, response.Body)
	}
	s.Must(json.Unmarshal([]byte(response.Body), &value))
	return value
}
