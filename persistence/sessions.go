package persistence

import (
	"context"

	"github.com/xrcat/xrcat/internal/model/access"
)

type sessionRow struct {
	Key           string `gorm:"primaryKey"`
	Client, Proof string
	Expires       micros
}

func (sessionRow) TableName() string { return "sessions" }

// AddSession stores a session, and forgets those that have expired.
func (s *Store) AddSession(ctx context.Context, session access.Session) error {
	return failed("begin a session", s.write(ctx, func(w *writer) error {
		if err := w.Where("expires <= ?", microsOf(w.now)).Delete(&sessionRow{}).Error; err != nil {
			return err
		}
		return w.Create(&sessionRow{session.Key, session.Client, session.Proof, microsOf(session.Expires)}).Error
	}))
}

// Session finds a session by its key. It is zero if there is none, or if it has expired.
func (s *Store) Session(ctx context.Context, key string) (access.Session, error) {
	var row sessionRow
	err := s.read(ctx).Where("key = ? AND expires > ?", key, microsOf(s.Now())).Find(&row).Error
	return access.Session{Key: row.Key, Client: row.Client, Proof: row.Proof, Expires: row.Expires.time()}, failed("read a session", err)
}

// EndSession forgets a session, if there is one.
func (s *Store) EndSession(ctx context.Context, key string) error {
	return failed("end a session", s.write(ctx, func(w *writer) error { return w.Where("key = ?", key).Delete(&sessionRow{}).Error }))
}
