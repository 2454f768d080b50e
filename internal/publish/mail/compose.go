package mail

import (
	_ "embed"
	"fmt"
	htmltemplate "html/template"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/delivery"
)

// The portal's pages that a mail links to. Each is followed by the mailbox's token.
const (
	ConfirmPath     = "/mail/confirm/"
	UnsubscribePath = "/mail/unsubscribe/"
)

// maxSubject is in characters. It keeps a long identifier or name from making a header that servers refuse.
const maxSubject = 200

// A Mail is a letter in words.
type Mail struct {
	// ID is the same for each attempt to send the same messages.
	ID          string
	Time        time.Time
	To, Subject string
	Language    string
	Text, HTML  string
	// Unsubscribe is the link that ends these mails.
	Unsubscribe string
}

// Token is what a mailbox's links show in order to act for it.
func Token(h webhookstate.Hook) string { return h.Watch + "." + h.Mailbox.Key }

// tokenIn ends a link that opens in the mail's language.
func tokenIn(language *i18n.Language, h webhookstate.Hook) string {
	return Token(h) + "?lang=" + language.Code()
}

// content is what both templates are filled with.
type content struct {
	Language, Subject, Intro string
	Passages                 []delivery.Passage
	// Proof labels a passage's link, and More counts what is left out.
	Proof, More string
	Links       []link
}

type link struct{ Label, URL string }

var (
	//go:embed mail.txt
	textSource string
	//go:embed mail.html
	htmlSource string

	textTemplate = template.Must(template.New("text").Parse(textSource))
	htmlTemplate = htmltemplate.Must(htmltemplate.New("html").Parse(htmlSource))
)

func compose(letter delivery.Letter) (Mail, error) {
	first, last := letter.Notices[0], letter.Notices[len(letter.Notices)-1]
	unsubscribe := letter.Origin + UnsubscribePath + tokenIn(letter.Language, letter.Hook)
	write := news
	if first.Kind == webhookstate.Confirm {
		write = question
	}
	c := write(letter)
	c.Language = letter.Language.Code()
	c.Links = append(c.Links, link{letter.Language.T("mail.unsubscribe"), unsubscribe})
	var text, html strings.Builder
	if err := textTemplate.Execute(&text, c); err != nil {
		return Mail{}, err
	}
	if err := htmlTemplate.Execute(&html, c); err != nil {
		return Mail{}, err
	}
	return Mail{
		ID: fmt.Sprintf("%s.%d.%d.%x", letter.Hook.ID, first.Number, last.Number, first.Queued.UnixMicro()), Time: last.Queued,
		To: letter.Hook.Mailbox.Address, Subject: subjectLine(c.Subject), Language: c.Language,
		Text: text.String(), HTML: html.String(), Unsubscribe: unsubscribe,
	}, nil
}

// subjectLine cuts a subject to length. It breaks up "=?", which a mail reader would take for the start of encoded text.
func subjectLine(text string) string {
	return fmt.Sprintf("%.*s", maxSubject, strings.ReplaceAll(text, "=?", "= ?"))
}

// question asks a mailbox to confirm. It holds none of the client's own words, so it cannot carry a message to a stranger.
func question(letter delivery.Letter) content {
	t := letter.Language
	return content{
		Subject: t.T("mail.confirm_subject"),
		Intro:   t.T("mail.confirm_intro", "Owner", letter.Watch.Owner),
		Links:   []link{{t.T("mail.confirm"), letter.Origin + ConfirmPath + tokenIn(t, letter.Hook)}},
	}
}

// news tells of a letter's notices. The first grave one is the subject.
func news(letter delivery.Letter) content {
	t := letter.Language
	c := content{
		Intro: t.T("mail.intro", "Name", letter.Watch.Name), Proof: t.T("mail.proof"),
		Links: []link{{t.T("mail.manage"), letter.Origin + "/watches/" + letter.Watch.ID}},
	}
	for _, notice := range letter.Notices {
		c.Passages = append(c.Passages, letter.Words(notice))
	}
	lead := max(0, slices.IndexFunc(c.Passages, func(p delivery.Passage) bool { return p.Grave }))
	c.Subject = c.Passages[lead].Headline
	others := len(c.Passages) - 1 + letter.More
	if others > 0 {
		c.Subject = t.N("mail.subject_more", others, "Headline", c.Subject)
	}
	if letter.More > 0 {
		c.More = t.N("mail.more", letter.More)
	}
	return c
}
