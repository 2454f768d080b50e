package mail

import (
	"slices"
	"sync"
)

// traySize is how many mails a tray keeps.
const traySize = 50

// A Tray keeps the latest mails in memory, so that the demo can show them without sending anything.
type Tray struct {
	mu    sync.Mutex
	mails []Mail
}

func (t *Tray) add(mail Mail) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.mails = slices.Insert(t.mails, 0, mail)
	t.mails = t.mails[:min(len(t.mails), traySize)]
}

// Mails gives them newest first.
func (t *Tray) Mails() []Mail {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.mails)
}
