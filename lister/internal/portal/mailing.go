package portal

import (
	"context"
	"errors"
	"net/http"

	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// trayPath is where the demo shows the mails that it does not send.
const trayPath = "/mail"

// mountMailing adds the pages that mails link to. They are open, since the token in the link proves that one has the mail.
// Opening a link only asks, because mail scanners open links too. The answer to the POST is no redirect, as RFC 8058 requires.
func (p *portal) mountMailing() {
	p.page("GET "+mail.ConfirmPath+"{token}", web.Open, p.askMailbox("mail.confirm", "mailing.confirm_question"))
	p.page("GET "+mail.UnsubscribePath+"{token}", web.Open, p.askMailbox("mail.unsubscribe", "mailing.unsubscribe_question"))
	p.page("POST "+mail.ConfirmPath+"{token}", web.Open, func(ctx context.Context, v *visit) (screen, error) {
		err := p.Watches.Confirm(ctx, v.r.PathValue("token"))
		if errors.Is(err, errkind.ErrNotFound) {
			return v.mailingEnded(http.StatusNotFound), nil
		}
		return screen{title: v.T("mailing.confirmed"), body: heading(v.T("mailing.confirmed"), v.T("mailing.confirmed_help"))}, err
	})
	p.page("POST "+mail.UnsubscribePath+"{token}", web.Open, func(ctx context.Context, v *visit) (screen, error) {
		err := p.Watches.Unsubscribe(ctx, v.r.PathValue("token"))
		if err != nil && !errors.Is(err, errkind.ErrNotFound) { // asking twice is no error
			return screen{}, err
		}
		return v.mailingEnded(http.StatusOK), nil
	})
	if p.Watches.Mail.Tray != nil {
		p.page("GET "+trayPath, web.Open, func(_ context.Context, v *visit) (screen, error) {
			return screen{title: v.T("mailing.tray"), section: trayPath, body: trayPage(p.Watches.Mail.Tray.Mails())}, nil
		})
	}
}

// askMailbox makes a page with a question and the one button that answers it. Both are ids of messages.
func (p *portal) askMailbox(answer, question string) page {
	return func(ctx context.Context, v *visit) (screen, error) {
		mailing, err := p.Watches.Mailing(ctx, v.r.PathValue("token"))
		if errors.Is(err, errkind.ErrNotFound) {
			return v.mailingEnded(http.StatusNotFound), nil
		}
		asked := v.T(question, "Owner", mailing.Owner, "Address", mailing.Address)
		return screen{title: v.T(answer), body: mailingQuestion(v.T(answer), asked, v.to(v.r.URL.EscapedPath()))}, err
	}
}

func (v *visit) mailingEnded(status int) screen {
	return screen{title: v.T("mailing.ended"), status: status, body: heading(v.T("mailing.ended"), v.T("mailing.ended_help"))}
}
