package persistence

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/access"
	"github.com/xrcat/xrcat/internal/heritage"
	"github.com/xrcat/xrcat/internal/ops"
)

// ExternalDescription gives the latest text of the description that an external id names, or
// ops.ErrNotFound. An imported id that never had a text gives a document without one.
func (s *Store) ExternalDescription(ctx context.Context, kind catalog.ServiceType, id string) (ops.Document, error) {
	var row externalIDRow
	err := s.read(ctx).Where("type = ? AND id = ?", kind, id).Where(covered(ctx, access.Descriptions, "service")).Take(&row).Error
	imported := err == nil
	if errors.Is(err, gorm.ErrRecordNotFound) {
		row.Service, err = s.derivedFrom(ctx, kind, id)
	}
	var latest []changeRow
	if err == nil {
		err = s.read(ctx).Select("description, data").Where("id = ? AND type = ? AND description || '' <> ''", row.Service, kind).
			Order("seq DESC").Limit(1).Find(&latest).Error
	}
	var data nodeData
	if len(latest) > 0 {
		row.Digest, err = latest[0].Description, json.Unmarshal([]byte(latest[0].Data), &data)
	}
	if err == nil && !imported && heritage.DeriveID(row.Service, kind, data.DescriptionCreated) != id {
		err = ops.ErrNotFound
	}
	if err != nil || row.Digest == "" {
		return ops.Document{}, failed("find an external id", err)
	}
	// The caller may see this service's descriptions, though no log entry may name an imported one.
	return s.Description(access.With(ctx, access.Administrator()), row.Digest)
}

// derivedFrom finds the service of a derived id. It is among those logged in the id's
// millisecond, unless the description took the place of an imported one of another type.
func (s *Store) derivedFrom(ctx context.Context, kind catalog.ServiceType, id string) (catalog.ID, error) {
	created, ok := heritage.DerivedAt(id)
	if !ok {
		return "", ops.ErrNotFound
	}
	for _, db := range []*gorm.DB{
		s.read(ctx).Table("changes").Where(within("time", heritage.Window{Start: created, End: created.Add(time.Millisecond)})),
		s.read(ctx).Table("records").Where("kind = 'service'"),
	} {
		var services []catalog.ID
		if err := db.Where(covered(ctx, access.Descriptions, "id")).Pluck("id", &services).Error; err != nil {
			return "", err
		}
		if i := slices.IndexFunc(services, func(service catalog.ID) bool { return heritage.DeriveID(service, kind, created) == id }); i >= 0 {
			return services[i], nil
		}
	}
	return "", ops.ErrNotFound
}

// errorBatch is the rows of the error log that are held at a time.
const errorBatch = 1000

func (s *Store) selectErrors(ctx context.Context, q heritage.ErrorQuery) *gorm.DB {
	db := s.read(ctx).Model(&errorRow{}).Where(within("last_seen", q.Window)).Where(covered(ctx, access.Operations, "subject"))
	if q.Under != "" {
		calls := []catalog.Call{importedCall, catalog.ListSOAP, catalog.ListREST, catalog.GetWSDL, catalog.GetOpenAPI}
		db = db.Where(under("subject", q.Under)).Where("call IN ?", calls)
	}
	return db
}

// CountErrors counts the rows of the error log that q selects, whatever its offset and limit.
func (s *Store) CountErrors(ctx context.Context, q heritage.ErrorQuery) (rows int64, err error) {
	err = s.selectErrors(ctx, q).Count(&rows).Error
	return rows, failed("count errors", err)
}

// Errors streams the error log. No connection is held while yield runs, so it may be slow.
func (s *Store) Errors(ctx context.Context, q heritage.ErrorQuery, yield func(heritage.Logged) error) error {
	var last errorRow
	for sent := int64(0); q.Limit == 0 || sent < q.Limit; sent += errorBatch {
		db := s.selectErrors(ctx, q).Order("last_seen, id").Limit(errorBatch)
		if q.Limit > 0 {
			db = db.Limit(int(min(q.Limit-sent, errorBatch)))
		}
		if sent == 0 {
			db = db.Offset(int(q.Offset))
		} else {
			db = db.Where("last_seen >= ? AND (last_seen > ? OR id > ?)", last.LastSeen, last.LastSeen, last.ID)
		}
		var rows []errorRow
		if err := db.Find(&rows).Error; err != nil {
			return failed("read errors", err)
		}
		for _, last = range rows {
			question := ops.Question{Source: catalog.Source{Call: last.Call, Subject: last.Subject}, Server: last.Server}
			err := yield(heritage.Logged{ID: last.ID, Created: last.LastSeen.time(), Question: question, Cause: last.Fault.Cause, Imported: last.Fault.Imported})
			if err != nil {
				return err
			}
		}
		if len(rows) < errorBatch {
			break
		}
	}
	return nil
}
