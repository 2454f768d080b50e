package persistence

import (
	"context"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/cutoverplan"
)

type tallyRow struct {
	Client    cutoverplan.Client `gorm:"primaryKey"`
	Operation string             `gorm:"primaryKey"`
	Tally     cutoverplan.Tally  `gorm:"serializer:json"`
}

func (tallyRow) TableName() string { return "cutover_tallies" }

// Routing gives the table of a staged cut-over.
func (s *Store) Routing(ctx context.Context) (cutoverplan.Table, error) {
	table, err := setting[cutoverplan.Table](s.read(ctx), "routing")
	return table, failed("read the cut-over's routes", err)
}

// EditRouting lets edit change the cut-over's table. If edit fails, nothing is stored.
func (s *Store) EditRouting(ctx context.Context, edit func(*cutoverplan.Table) error) (cutoverplan.Table, error) {
	return editSetting(ctx, s, "routing", edit)
}

// CutoverReport says how each client's answers have compared. Only an administrator sees any.
func (s *Store) CutoverReport(ctx context.Context) ([]cutoverplan.Standing, error) {
	table, err := s.Routing(ctx)
	if err != nil || !access.From(ctx).Admin {
		return nil, err
	}
	var rows []tallyRow
	err = s.read(ctx).Find(&rows).Error
	usages := convert(rows, func(r tallyRow) cutoverplan.Usage { return cutoverplan.Usage{Client: r.Client, Tally: r.Tally} })
	return table.Report(usages), failed("read the cut-over's report", err)
}

// CountCutover adds counts of calls and comparisons to the cut-over's report.
func (s *Store) CountCutover(ctx context.Context, usages []cutoverplan.Usage) error {
	return failed("add to the cut-over's report", s.write(ctx, func(w *writer) error {
		var clients []cutoverplan.Client
		if err := w.Model(&tallyRow{}).Distinct().Pluck("client", &clients).Error; err != nil {
			return err
		}
		bans, err := loadBans(w.DB)
		if err != nil {
			return err
		}
		known := map[cutoverplan.Client]bool{}
		for _, client := range clients {
			known[client] = true
		}
		for _, u := range usages {
			if !known[u.Client] && len(known) >= cutoverplan.MaxClients {
				u.Client = u.Row
			}
			known[u.Client] = true
			row := tallyRow{u.Client, u.Operation, cutoverplan.Tally{Operation: u.Operation}}
			if err := w.Where("client = ? AND operation = ?", u.Client, u.Operation).Find(&row).Error; err != nil {
				return err
			}
			row.Tally.Add(u.Tally)
			blankExamples(row.Tally.Examples, bans.Quoted) // the old system still has what was redacted here
			if err := upsert(w.DB, []tallyRow{row}); err != nil {
				return err
			}
		}
		return nil
	}))
}

// ResetCutoverReport deletes one client's counts, or everyone's if client is empty.
func (s *Store) ResetCutoverReport(ctx context.Context, client cutoverplan.Client) error {
	return failed("reset the cut-over's report", s.write(ctx, func(w *writer) error {
		return w.Where("client = ? OR ? = ''", client, client).Delete(&tallyRow{}).Error
	}))
}
