package watchstate

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/errkind"
)

// The limits on the mails that ask for confirmation, which anyone with the scope can have sent to a stranger.
const (
	// MaxAsksOfAddress is how often one owner may ask one address within AskMemory.
	MaxAsksOfAddress = 3
	AskMemory        = 30 * 24 * time.Hour
	// MaxAsksADay is how often one owner may ask in 24 hours, whatever the address.
	MaxAsksADay = 10
)

// An AddressBook is what is known of the addresses that one owner has given, by their lower-case form.
type AddressBook map[string]Address

// An Address is one entry of it. Its JSON is part of the database's format.
type Address struct {
	Confirmed bool `json:"confirmed,omitempty"`
	// Asked are the times of the mails that asked for confirmation.
	Asked []time.Time `json:"asked,omitempty"`
}

// Confirmed reports whether the address has agreed to this owner's mails.
func (b AddressBook) Confirmed(address string) bool { return b[strings.ToLower(address)].Confirmed }

// SetConfirmed notes that the address has agreed, or has taken that back.
func (b AddressBook) SetConfirmed(address string, confirmed bool) {
	key := strings.ToLower(address)
	b[key] = Address{Confirmed: confirmed, Asked: b[key].Asked}
}

// Ask counts a mail that asks the address to confirm, or refuses it if a limit is reached.
func (b AddressBook) Ask(address string, now time.Time) error {
	b.forgetOld(now)
	today := 0
	for _, entry := range b {
		for _, asked := range entry.Asked {
			if now.Sub(asked) < 24*time.Hour {
				today++
			}
		}
	}
	key := strings.ToLower(address)
	entry := b[key]
	switch {
	case len(entry.Asked) >= MaxAsksOfAddress:
		return errkind.New(errkind.ErrConflict,
			"email: this address has been asked to confirm %d times in 30 days, which is the limit: use another", MaxAsksOfAddress)
	case today >= MaxAsksADay:
		return errkind.New(errkind.ErrConflict,
			"email: you have had %d addresses asked to confirm in 24 hours, which is the limit: use a confirmed one, or wait", MaxAsksADay)
	}
	entry.Asked = append(entry.Asked, now)
	b[key] = entry
	return nil
}

// forgetOld drops the asks that no longer count, and the addresses of which nothing else is known.
func (b AddressBook) forgetOld(now time.Time) {
	for key, entry := range b {
		entry.Asked = slices.DeleteFunc(entry.Asked, func(asked time.Time) bool { return now.Sub(asked) >= AskMemory })
		b[key] = entry
	}
	maps.DeleteFunc(b, func(_ string, entry Address) bool { return !entry.Confirmed && len(entry.Asked) == 0 })
}
