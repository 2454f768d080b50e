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

// editSetting changes a stored value, unless edit fails.
func editSetting[T any](ctx context.Context, s *Store, name string, edit func(*T) error) (value T, err error) {
	err = s.write(ctx, func(w *writer) error {
		if value, err = setting[T](w.DB, name); err != nil {
			return err
		}
		if err := edit(&value); err != nil {
			return err
		}
		return upsert(w.DB, []settingRow[T]{{name, value}})
	})
	return value, err
}

// Control gives what administrators have asked for.
func (s *Store) Control(ctx context.Context) (runstate.Control, error) {
	control, err := setting[runstate.Control](s.read(ctx), controlSetting)
	return control, failed("read the administrator's orders", err)
}

// EditControl changes it, unless edit fails.
func (s *Store) EditControl(ctx context.Context, edit func(*runstate.Control) error) (runstate.Control, error) {
	return editSetting(ctx, s, controlSetting, edit)
}
