package persistence

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type memberRow struct {
	Member runstate.Member `gorm:"serializer:json"`
}

const databaseNow = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"

// Join adds a member to the cluster. It replaces any earlier member at the same address.
func (s *Store) Join(ctx context.Context, m runstate.Member) error {
	if !s.engine.types().Postgres {
		return errors.New("a cluster needs PostgreSQL")
	}
	member, _ := json.Marshal(m) // plain data
	return failed("join the cluster", s.writer.WithContext(ctx).Exec(
		"WITH earlier AS (DELETE FROM cluster_members WHERE address = ?) INSERT INTO cluster_members VALUES (?, ?, "+databaseNow+", ?)",
		m.Address, m.ID, m.Address, string(member)).Error)
}

// Heartbeat renews a membership, or returns errkind.ErrNotFound if the member has been dropped. If lapse is above zero,
// it also drops the members that have been silent for that long.
func (s *Store) Heartbeat(ctx context.Context, m runstate.Member, lapse time.Duration) error {
	member, _ := json.Marshal(m) // plain data
	db := s.writer.WithContext(ctx).Exec("UPDATE cluster_members SET seen = "+databaseNow+", member = ? WHERE id = ?", string(member), m.ID)
	switch {
	case db.Error == nil && db.RowsAffected == 0:
		return errkind.ErrNotFound
	case db.Error == nil && lapse > 0:
		db = s.writer.WithContext(ctx).Exec("DELETE FROM cluster_members WHERE seen < "+databaseNow+" - ?", lapse.Microseconds())
	}
	return failed("renew the membership", db.Error)
}

// Leave takes a member out of the cluster.
func (s *Store) Leave(ctx context.Context, id string) error {
	return failed("leave the cluster", s.writer.WithContext(ctx).Exec("DELETE FROM cluster_members WHERE id = ?", id).Error)
}

// Members lists the cluster's members by address. It leaves out those that have been silent for a minute, whose rows
// stay when no member is left to drop them.
func (s *Store) Members(ctx context.Context) ([]runstate.Member, error) {
	var rows []memberRow
	if !s.engine.types().Postgres {
		return []runstate.Member{}, nil
	}
	err := s.read(ctx).Table("cluster_members").Select("member").
		Where("seen > "+databaseNow+" - ?", time.Minute.Microseconds()).Order("address").Find(&rows).Error
	members := convert(rows, func(r memberRow) runstate.Member { return r.Member })
	runstate.MarkConflicts(members)
	return members, failed("read the cluster's members", err)
}
