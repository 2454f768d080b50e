// Package mail writes a watch's letters as e-mail, in plain text and HTML, and hands them to a mail server.
// Package delivery decides what is sent and when.
//
// Neither the server's credentials, nor an address, nor a mail's text is logged.
package mail

import (
	"context"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/xrcat/xrcat/internal/publish/delivery"
)

// timeout bounds each step of a talk with the mail server.
const timeout = 30 * time.Second

// Options are the settings. Mail is off if they have neither a server nor a tray.
type Options struct {
	// Server is a URL that ParseServer has given.
	Server *url.URL
	From   *netmail.Address
	// Tray, if set, takes the mails in place of a server.
	Tray *Tray
}

// Enabled reports whether mails have somewhere to go.
func (o Options) Enabled() bool { return o.Server != nil || o.Tray != nil }

var defaultPorts = map[string]string{"smtp": "25", "smtps": "465"}

// ParseServer reads smtp://[USER:PASSWORD@]HOST[:PORT], or the same with smtps. Its errors never quote the text.
func ParseServer(text string) (*url.URL, error) {
	refusal := errors.New("want smtp://HOST[:PORT] or smtps://HOST[:PORT], with any USER:PASSWORD@ percent-encoded")
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, refusal
	}
	if u.Port() == "" {
		u.Host = net.JoinHostPort(u.Hostname(), defaultPorts[u.Scheme])
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil || port == 0 {
		return nil, refusal
	}
	return u, nil
}

// addressForm is what every mail server takes: ASCII, and no quoting.
var addressForm = regexp.MustCompile("^[A-Za-z0-9.!#$&'*+/=?^_`{|}~-]{1,64}@[A-Za-z0-9.-]{1,189}$")

// ParseAddress reads one e-mail address, and drops a name that is given with it.
func ParseAddress(text string) (string, error) {
	parsed, err := netmail.ParseAddress(strings.TrimSpace(text))
	if err != nil || !addressForm.MatchString(parsed.Address) {
		return "", errors.New("want one address in ASCII, such as team@example.org")
	}
	return parsed.Address, nil
}

// A Sender sends letters as e-mail.
type Sender struct{ options Options }

// NewSender makes one. It connects only when there is something to send.
func NewSender(options Options) *Sender { return &Sender{options} }

// Send is part of delivery.Sender.
func (s *Sender) Send(ctx context.Context, letter delivery.Letter) error {
	if !s.options.Enabled() {
		return &delivery.Failure{Text: "xrcat has no mail server: its administrator must set --smtp", ServerDown: true}
	}
	mail, err := compose(letter)
	if err != nil {
		return err
	}
	if s.options.Tray != nil {
		s.options.Tray.add(mail)
		return nil
	}
	// The library heeds ctx only while it dials, and xrcat must not wait for a silent server in order to stop.
	done := make(chan error, 1)
	go func() { done <- s.submit(ctx, s.message(mail)) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Sender) message(mail Mail) *gomail.Msg {
	_, domain, _ := strings.Cut(s.options.From.Address, "@")
	m := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	m.FromMailAddress(s.options.From)
	m.ToMailAddress(&netmail.Address{Address: mail.To})
	m.Subject(mail.Subject)
	m.SetDate()
	m.SetMessageIDWithValue(mail.ID + "@" + domain)
	m.SetGenHeader("Auto-Submitted", "auto-generated")
	m.SetGenHeader(gomail.HeaderContentLang, mail.Language)
	m.SetListUnsubscribe(mail.Unsubscribe)
	m.SetListUnsubscribePost()
	m.SetBodyString(gomail.TypeTextPlain, mail.Text)
	m.AddAlternativeString(gomail.TypeTextHTML, mail.HTML)
	return m
}

func (s *Sender) submit(ctx context.Context, message *gomail.Msg) error {
	client, err := s.connect(ctx)
	if err != nil {
		return &delivery.Failure{Text: fmt.Sprintf("the mail server cannot be used: %.300s", err), ServerDown: true}
	}
	defer client.Close()
	err = client.Send(message)
	if message.IsDelivered() {
		return nil
	}
	return failureOf(err)
}

func (s *Sender) connect(ctx context.Context) (*gomail.Client, error) {
	server := s.options.Server
	port, _ := strconv.Atoi(server.Port()) // ParseServer has checked it
	options := []gomail.Option{gomail.WithPort(port), gomail.WithTimeout(timeout), gomail.WithTLSPolicy(gomail.TLSOpportunistic)}
	if server.Scheme == "smtps" {
		options = append(options, gomail.WithSSL())
	}
	if server.User != nil {
		password, _ := server.User.Password()
		// The library sends a password in the clear only to a server on this machine.
		options = append(options, gomail.WithUsername(server.User.Username()), gomail.WithPassword(password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin))
	}
	client, err := gomail.NewClient(server.Hostname(), options...)
	if err != nil {
		return nil, err
	}
	return client, client.DialWithContext(ctx)
}

// failureOf tells a mail that the server refused from a server that fails. The server's own words can hold the address, and are left out.
func failureOf(err error) *delivery.Failure {
	refusal, ok := errors.AsType[*gomail.SendError](err)
	if !ok || refusal.ErrorCode() == 0 {
		return &delivery.Failure{Text: "the mail server broke off the connection", ServerDown: true}
	}
	const closing = 421
	text := fmt.Sprintf("the mail server answered %d %s", refusal.ErrorCode(), refusal.EnhancedStatusCode())
	return &delivery.Failure{
		Text:       strings.TrimSpace(text) + " while " + refusal.Reason.String(),
		ServerDown: refusal.Reason == gomail.ErrSMTPMailFrom || refusal.ErrorCode() == closing,
	}
}
