package persistence

import (
	"context"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

const controlSetting = "control"

type settingRow[T any] struct {
	Name  string `gorm:"primaryKey"`
	Value T      `gorm:"serializer:json"`
}

func (settingRow[T]) TableName() string { return "settings" }

// setting reads a stored value, which is zero until it is first written.
func setting[T any](db *gorm.DB, name string) (T, error) {
	var row settingRow[T]
	err := db.Where("name = ?", name).Find(&row).Error
	return row.Value, err
}

// editSetting reads a stored value, lets edit change it, and writes it back. If edit fails, nothing is written.
func editSetting[T any](ctx context.Context, s *Store, name string, edit func(*T) error) (value T, err error) {
	err = s.write(ctx, func(w *writer) error {
		value, err = setting[T](w.DB, name)
		if err != nil {
			return err
		}
		if err := edit(&value); err != nil {
			return err
		}
		return upsert(w.DB, []settingRow[T]{{name, value}})
	})
	return value, err
}

// Control returns the administrators' standing orders, such as tuning, a pause and requested runs.
func (s *Store) Control(ctx context.Context) (runstate.Control, error) {
	control, err := setting[runstate.Control](s.read(ctx), controlSetting)
	return control, failed("read the administrator's orders", err)
}

// EditControl lets edit change the standing orders. If edit fails, nothing is stored.
func (s *Store) EditControl(ctx context.Context, edit func(*runstate.Control) error) (runstate.Control, error) {
	return editSetting(ctx, s, controlSetting, edit)
}
