package persistence

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/legacydata"
)

// ExternalDescription gives the latest text of the description that an external id names, or
// errkind.ErrNotFound. If that was redacted, or an imported id never had one, the document is empty.
func (s *Store) ExternalDescription(ctx context.Context, kind catalog.ServiceType, id string) (documents.Document, error) {
	var row externalIDRow
	err := s.read(ctx).Where("type = ? AND id = ?", kind, id).Where(covered(ctx, access.Descriptions, "service")).Take(&row).Error
	imported := err == nil
	if errors.Is(err, gorm.ErrRecordNotFound) {
		row.Service, err = s.derivedFrom(ctx, kind, id)
	}
	var latest []changeRow
	if err == nil {
		err = s.read(ctx).Select("description, data").Where("id = ? AND type = ?", row.Service, kind).
			Where(`description || '' <> '' OR data LIKE '%"redacted":%'`).
			Order("seq DESC").Limit(1).Find(&latest).Error
	}
	var data nodeData
	if len(latest) > 0 {
		row.Digest = latest[0].Description
		err = json.Unmarshal([]byte(latest[0].Data), &data)
	}
	if err == nil && !imported && legacydata.DeriveID(row.Service, kind, data.DescriptionCreated) != id {
		err = errkind.ErrNotFound
	}
	if err != nil || row.Digest == "" {
		return documents.Document{}, failed("find an external id", err)
	}
	// The caller may see this service's descriptions, though no log entry may name an imported one.
	return s.Description(access.AsAdministrator(ctx), row.Digest)
}

// derivedFrom finds the service of a derived id. It is among those logged in the id's
// millisecond, unless the description took the place of an imported one of another type.
func (s *Store) derivedFrom(ctx context.Context, kind catalog.ServiceType, id string) (catalog.ID, error) {
	created, ok := legacydata.DerivedAt(id)
	if !ok {
		return "", errkind.ErrNotFound
	}
	for _, db := range []*gorm.DB{
		s.read(ctx).Table("changes").Where(within("time", legacydata.Window{Start: created, End: created.Add(time.Millisecond)})),
		s.read(ctx).Table("records").Where("kind = 'service'"),
	} {
		var services []catalog.ID
		if err := db.Where(covered(ctx, access.Descriptions, "id")).Pluck("id", &services).Error; err != nil {
			return "", err
		}
		for _, service := range services {
			if legacydata.DeriveID(service, kind, created) == id {
				return service, nil
			}
		}
	}
	return "", errkind.ErrNotFound
}
