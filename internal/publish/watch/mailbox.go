package watch

import (
	"context"
	"errors"
	"strings"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/publish/delivery"
	"github.com/xrcat/xrcat/internal/publish/mail"
)

// setMailbox gives a watch an address. A client's is asked to confirm, unless it has done so or has just been asked for another watch.
func (s *Service) setMailbox(grant access.Grant, text string, draft *watchstate.Draft) error {
	if strings.TrimSpace(text) == "" {
		draft.Mail = nil
		return nil
	}
	address, err := mail.ParseAddress(text)
	if err != nil {
		return delivery.Refuse("email", err)
	}
	if hasAddress(draft.Watch, address) {
		return nil
	}
	if !s.Mail.Enabled() {
		return delivery.Refuse("email", errors.New("this catalogue sends no mail until its administrator sets --smtp: use a webhook or the feed"))
	}
	confirmed := grant.Admin || draft.Addresses.Confirmed(address)
	draft.SetMailbox(address, confirmed, s.Store.Now())
	if confirmed || draft.Awaits(address) {
		return nil
	}
	draft.AskToConfirm = true
	return draft.Addresses.Ask(address, s.Store.Now())
}

func hasAddress(w watchstate.Watch, address string) bool {
	return w.Mail != nil && strings.EqualFold(w.Mail.Mailbox.Address, address)
}

// AskAgain has another mail sent that asks a watch's address to confirm, within the limits.
func (s *Service) AskAgain(ctx context.Context, id string) (Status, error) {
	return s.edit(ctx, id, func(draft *watchstate.Draft) error {
		if draft.Mail == nil || draft.Mail.Mailbox.Confirmed {
			return errkind.New(errkind.ErrConflict, "this watch has no address that waits to be confirmed")
		}
		draft.AskToConfirm = true
		return draft.Addresses.Ask(draft.Mail.Mailbox.Address, s.Store.Now())
	})
}

// A Mailing is what the holder of a mail's link may know of the watch behind it.
type Mailing struct {
	Owner, Address string
	Confirmed      bool
}

// Mailing says what a token from a mail stands for. It gives errkind.ErrNotFound once those mails have ended.
func (s *Service) Mailing(ctx context.Context, token string) (Mailing, error) {
	w, err := s.findByToken(ctx, token)
	if err != nil {
		return Mailing{}, err
	}
	return Mailing{Owner: w.Owner, Address: w.Mail.Mailbox.Address, Confirmed: w.Mail.Mailbox.Confirmed}, nil
}

func (s *Service) findByToken(ctx context.Context, token string) (watchstate.Watch, error) {
	id, _, _ := strings.Cut(token, ".")
	w, err := s.findAny(ctx, id)
	if err == nil && (w.Mail == nil || !sameKey(token, mail.Token(*w.Mail))) {
		err = notFound(id)
	}
	return w, err
}

// Confirm starts the mails of all the watches that the token's owner keeps for its address.
func (s *Service) Confirm(ctx context.Context, token string) error {
	w, err := s.findByToken(ctx, token)
	if err != nil {
		return err
	}
	defer s.Webhooks.Wake()
	ctx = asOwner(ctx, w.Owner)
	address := w.Mail.Mailbox.Address
	all, err := s.Store.Watches(ctx)
	if err != nil {
		return err
	}
	for _, other := range all {
		if !hasAddress(other, address) || other.Mail.Mailbox.Confirmed {
			continue
		}
		_, err := s.Store.EditWatch(ctx, other.ID, func(draft *watchstate.Draft) error {
			if hasAddress(draft.Watch, address) { // its owner may have changed it since it was read
				draft.Mail.Mailbox.Confirmed = true
				draft.Addresses.SetConfirmed(address, true)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Unsubscribe takes the address off the token's watch. The owner cannot give it to any watch again without its confirmation.
func (s *Service) Unsubscribe(ctx context.Context, token string) error {
	w, err := s.findByToken(ctx, token)
	if err != nil {
		return err
	}
	defer s.Webhooks.Wake()
	_, err = s.Store.EditWatch(asOwner(ctx, w.Owner), w.ID, func(draft *watchstate.Draft) error {
		draft.Addresses.SetConfirmed(w.Mail.Mailbox.Address, false)
		if hasAddress(draft.Watch, w.Mail.Mailbox.Address) {
			draft.Mail = nil
		}
		return nil
	})
	return err
}
