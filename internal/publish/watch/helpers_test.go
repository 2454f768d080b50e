package watch_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	parcel = "ZZ/GOV/2/land/getParcel:v1"
	// neighbour shares parcel's WSDL.
	neighbour = "ZZ/GOV/2/land/getOwner:v1"
	pay       = "ZZ/COM/3/bank/pay"
	site      = "https://catalog.example/x"
)

// delivering lets webhooks reach loopback, and keeps mails in a tray.
func delivering(setup *apptest.Setup) {
	setup.Lister.Feeds.Webhooks = webhook.Options{AllowPrivate: true, Timeout: time.Hour, Poll: 100 * time.Millisecond}
	setup.Lister.Feeds.Mail.Tray = &mail.Tray{}
	setup.Lister.PublicURL = site
}

// describe gives the two services of an instance's land register one WSDL, with the required fields of each one's response.
func describe(e *simulator.Ecosystem, instance, ofParcel, ofNeighbour string) {
	operation := func(name, fields string) simulator.Operation {
		op := simulator.Operation{Name: name, Version: "v1"}
		for field := range strings.FieldsSeq(fields) {
			op.Output = append(op.Output, simulator.Field{Name: field, Required: true})
		}
		return op
	}
	wsdl := simulator.WSDL("urn:land", operation("getParcel", ofParcel), operation("getOwner", ofNeighbour))
	e.Service(instance + parcel[2:]).Description = wsdl
	e.Service(instance + neighbour[2:]).Description = wsdl
}

func collect(s *apptest.Story, ofParcel, ofNeighbour string) {
	s.Sim.Edit(func(e *simulator.Ecosystem) { describe(e, "ZZ", ofParcel, ofNeighbour) })
	s.Collect()
}

// A client calls with its token.
type client struct {
	*apptest.Story
	token string
}

func register(s *apptest.Story, name string, scopes ...access.Scope) client {
	return client{s, s.Register(name, access.Terms{Scopes: scopes})}
}

func (c client) do(method, path, body string, values ...any) apptest.Response {
	c.T.Helper()
	return c.Do(method, path, fmt.Sprintf(body, values...), "Authorization", "Bearer "+c.token)
}

func (c client) watch(body string, values ...any) watch.Issued {
	c.T.Helper()
	return apptest.Decode[watch.Issued](c.Story, c.do("POST", "/v1/watches", body, values...))
}

// feed gives the records of the entries that a watch's feed has after a cursor, and the next cursor.
func (c client) feed(id, since string) (ids []string, cursor string) {
	c.T.Helper()
	page := apptest.Decode[struct {
		Changes []catalog.Change
		Cursor  string
	}](c.Story, c.do("GET", "/v1/changes?watch="+id+"&since="+since, ""))
	for _, change := range page.Changes {
		ids = append(ids, string(change.ID))
	}
	return ids, page.Cursor
}

// expect waits for a webhook's deliveries, each written as its type and its record, and checks that there were no others.
func expect(t *testing.T, in *apptest.Inbox, want ...string) (last string) {
	t.Helper()
	var got []string
	for _, last = range in.Await(len(want)) {
		var event struct {
			Type string
			Data struct{ ID string }
		}
		if err := json.Unmarshal([]byte(last), &event); err != nil {
			t.Fatal(err)
		}
		got = append(got, strings.TrimSpace(event.Type+" "+event.Data.ID))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the webhook got %q, want %q", got, want)
	}
	return last
}

func mailsTo(s *apptest.Story, address string) []mail.Mail {
	return slices.DeleteFunc(s.Lister.Feeds.Mail.Tray.Mails(), func(m mail.Mail) bool { return m.To != address })
}

// awaitMail gives an address's mail with a number, counted from 1, and checks that it has had no later one.
func awaitMail(s *apptest.Story, address string, number int) mail.Mail {
	s.T.Helper()
	apptest.Eventually(s.T, "the mail has come", func() bool { return len(mailsTo(s, address)) >= number })
	mails := mailsTo(s, address)
	if len(mails) != number {
		s.T.Fatalf("%s has %d mails, want %d; the last is\n%s", address, len(mails), number, mails[0].Text)
	}
	return mails[0]
}

// settle waits until the whole log is matched and no message waits.
func settle(s *apptest.Story) {
	s.T.Helper()
	ctx := testdb.Admin(s.T)
	apptest.Eventually(s.T, "all is delivered", func() bool {
		head, err := s.Store.Head(ctx)
		s.Must(err)
		position, err := s.Store.DeliveryPosition(ctx)
		s.Must(err)
		backlog, err := s.Store.Backlog(ctx)
		s.Must(err)
		for _, waiting := range backlog {
			if waiting {
				return false
			}
		}
		return position.Cursor == head
	})
}

// linkTo finds the link with a path in a mail's text, and gives it without the public URL.
func linkTo(text, path string) string {
	_, rest, _ := strings.Cut(text, site+path)
	token, _, _ := strings.Cut(rest, "\n")
	return path + token
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
