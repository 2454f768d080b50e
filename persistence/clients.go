package persistence

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
)

// clientsRevision is the setting that changes whenever a client does.
const clientsRevision = "clients"

type clientRow struct {
	Name       string `gorm:"primaryKey"`
	Created    micros
	Profile    access.Profile     `gorm:"serializer:json"`
	Person     access.Person      `gorm:"serializer:json"`
	Tokens     []storedToken      `gorm:"serializer:json"`
	Agreements []access.Agreement `gorm:"serializer:json"`
}

func (clientRow) TableName() string { return "clients" }

// storedToken is access.Token with nothing left out of its JSON.
type storedToken struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Hash    string    `json:"hash"`
}

func (r clientRow) client() access.Client {
	return access.Client{
		Name: r.Name, Profile: r.Profile, Person: r.Person, Created: r.Created.time(), Agreements: r.Agreements,
		Tokens: convert(r.Tokens, func(t storedToken) access.Token { return access.Token(t) }),
	}
}

func findClients(db *gorm.DB) ([]access.Client, error) {
	var rows []clientRow
	err := db.Find(&rows).Error
	slices.SortFunc(rows, func(a, b clientRow) int { return strings.Compare(a.Name, b.Name) })
	return convert(rows, clientRow.client), err
}

// Clients gives the registered clients by name, to the administrator alone.
func (s *Store) Clients(ctx context.Context) ([]access.Client, error) {
	clients, err := findClients(s.read(ctx).Where("?", access.From(ctx).Admin))
	return clients, failed("read the clients", err)
}

// Client gives one of them, or errkind.ErrNotFound.
func (s *Store) Client(ctx context.Context, name string) (access.Client, error) {
	var row clientRow
	err := s.read(ctx).Where("? AND name = ?", access.From(ctx).Admin, access.TidyName(name)).Take(&row).Error
	return row.client(), failed(fmt.Sprintf("client %q", name), err)
}

// AddClient registers a client, with any tokens and agreements that it has been given.
// It refuses with access.ErrInvalid or access.ErrTaken.
func (s *Store) AddClient(ctx context.Context, client access.Client) (saved access.Client, err error) {
	err = s.writeClients(ctx, client.Name, func(w *writer, all []access.Client, i int) error {
		if i >= 0 {
			return fmt.Errorf("a client named %s is %w: choose another name", all[i].Name, access.ErrTaken)
		}
		client.Created = w.now
		saved, err = w.saveClient(client, all)
		return err
	})
	return saved, err
}

// EditClient changes a client, unless edit fails. It refuses as AddClient does, or with errkind.ErrNotFound.
func (s *Store) EditClient(ctx context.Context, name string, edit func(*access.Client) error) (saved access.Client, err error) {
	err = s.writeClients(ctx, name, func(w *writer, all []access.Client, i int) error {
		if i < 0 {
			return fmt.Errorf("client %q: %w", name, errkind.ErrNotFound)
		}
		client := all[i]
		if err := edit(&client); err != nil {
			return err
		}
		client.Name = all[i].Name
		saved, err = w.saveClient(client, slices.Delete(all, i, i+1))
		return err
	})
	return saved, err
}

// RemoveClient forgets a client with its tokens and agreements, or gives errkind.ErrNotFound.
func (s *Store) RemoveClient(ctx context.Context, name string) error {
	return s.writeClients(ctx, name, func(w *writer, all []access.Client, i int) error {
		if i < 0 {
			return fmt.Errorf("client %q: %w", name, errkind.ErrNotFound)
		}
		if err := w.forgetWatcher(all[i].Name); err != nil {
			return err
		}
		return w.Delete(&clientRow{Name: all[i].Name}).Error
	})
}

// writeClients gives do every client and the place of the named one, or -1, and then has rosters read anew.
func (s *Store) writeClients(ctx context.Context, name string, do func(w *writer, all []access.Client, i int) error) error {
	if ctx.Value(transactionKey{}) == nil { // Audited does this after its commit
		defer s.roster.outdate()
	}
	name = access.TidyName(name)
	return s.write(ctx, func(w *writer) error {
		all, err := findClients(w.DB)
		if err != nil {
			return err
		}
		if err := do(w, all, slices.IndexFunc(all, func(c access.Client) bool { return c.Name == name })); err != nil {
			return err
		}
		return w.clientsChanged()
	})
}

func (w *writer) saveClient(c access.Client, others []access.Client) (access.Client, error) {
	if err := c.Tidy(); err != nil {
		return c, err
	}
	for _, other := range others {
		if err := c.Clash(other); err != nil {
			return c, err
		}
	}
	row := clientRow{
		Name: c.Name, Created: microsOf(c.Created), Profile: c.Profile, Person: c.Person,
		Agreements: append([]access.Agreement{}, c.Agreements...),
		Tokens:     convert(c.Tokens, func(t access.Token) storedToken { return storedToken(t) }),
	}
	return row.client(), upsert(w.DB, []clientRow{row})
}

// A heldRoster spares most requests a query.
type heldRoster struct {
	mu       sync.Mutex
	last     *access.Roster
	revision string
	// checked is a time at which last still held.
	checked time.Time
}

func (h *heldRoster) outdate() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.checked = time.Time{}
}

// Roster gives the clients for identifying callers. It shows every change made through this
// Store, and those of other processes that are older than maxAge. With an error it gives the
// last one read, if there is one.
func (s *Store) Roster(ctx context.Context, maxAge time.Duration) (*access.Roster, error) {
	oldest, h := time.Now().Add(-maxAge), &s.roster
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.checked.After(oldest) {
		return h.last, nil
	}
	now := time.Now()
	revision, err := setting[string](s.read(ctx), clientsRevision)
	if err == nil && (h.last == nil || revision != h.revision) {
		var clients []access.Client
		clients, err = findClients(s.read(ctx))
		if err == nil {
			h.last, h.revision = access.NewRoster(clients), revision
		}
	}
	if err == nil {
		h.checked = now
	}
	return h.last, failed("read the clients", err)
}

// clientsChanged makes every process read the clients again.
func (w *writer) clientsChanged() error {
	return upsert(w.DB, []settingRow[string]{{clientsRevision, fmt.Sprint(rand.Int64())}})
}
