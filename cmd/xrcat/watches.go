package main

import (
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"os"
	"strconv"

	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/lister"
)

type watchFlags struct {
	SMTP     string   `group:"Watches" name:"smtp" secret:"" placeholder:"URL" help:"Mail server, as smtp://[USER:PASSWORD@]HOST[:PORT] (with STARTTLS where offered) or smtps://. Without one, no mail is sent."`
	MailFrom string   `group:"Watches" placeholder:"ADDRESS" help:"Sender of mails, such as \"X-Road catalogue <catalog@example.org>\"."`
	Preview  []string `group:"Watches" placeholder:"TEST=PROD" help:"Says that one instance is another's test environment, whose breaks warn those who watch production. Repeatable."`
}

func (f watchFlags) apply(config *lister.Config) (err error) {
	config.Previews, err = watchstate.ParsePreviews(f.Preview)
	if err != nil {
		return fmt.Errorf("--preview: %w", err)
	}
	switch {
	case f.SMTP == "" && f.MailFrom == "":
		return nil
	case f.SMTP == "":
		return errors.New("--mail-from needs --smtp, such as smtp://mail.example.org:587")
	case f.MailFrom == "":
		return errors.New("--smtp needs --mail-from, such as catalog@example.org")
	}
	config.Feeds.Mail.Server, err = mail.ParseServer(f.SMTP)
	if err != nil {
		return fmt.Errorf("--smtp: %w", err)
	}
	config.Feeds.Mail.From, err = netmail.ParseAddress(f.MailFrom)
	if err != nil {
		return errors.New(`--mail-from: want an address, such as catalog@example.org or "X-Road catalogue <catalog@example.org>"`)
	}
	return nil
}

// linkToListener tells the lister what to link to in webhooks and mails, for want of a public URL.
func (s *service) linkToListener(address net.Addr) {
	listening := address.(*net.TCPAddr)
	host := listening.IP.String()
	if name, err := os.Hostname(); err == nil && listening.IP.IsUnspecified() {
		host = name
	}
	scheme := "http://"
	if s.tls != nil {
		scheme = "https://"
	}
	s.lister.Feeds.ListenURL = scheme + net.JoinHostPort(host, strconv.Itoa(listening.Port))
	if s.lister.Feeds.Mail.Server != nil && s.lister.PublicURL == "" {
		s.log.Warn("mails link to the address that xrcat listens on: set --public-url if readers cannot reach it", "url", s.lister.Feeds.ListenURL)
	}
}
