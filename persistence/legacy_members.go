package persistence

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// Past either bound, one pass over the catalogue is cheaper than picking members out.
const (
	maxWindowEntries = 5000
	maxWindowMembers = 100
)

// MemberTrees gives members whole, as X-Road Catalog kept them and in the order of their
// keys: all, or with a window those in which something changed last within it. It waits for
// commits in progress first, and the trees come from one query.
func (s *Store) MemberTrees(ctx context.Context, window *legacydata.Window) ([]*legacydata.Node, error) {
	if window != nil {
		if err := s.Settle(ctx); err != nil {
			return nil, err
		}
	}
	seal, err := s.Imported(ctx)
	if err != nil {
		return nil, err
	}
	db := s.read(ctx).Where(visible(ctx, "r"))
	// The log cannot tell which imported stamps lie in a window, since an import may move an entry's time.
	if window != nil && (seal.Time.IsZero() || window.Start.After(seal.Latest)) {
		members, few, err := s.membersIn(ctx, *window)
		if err != nil || few && len(members) == 0 {
			return nil, failed("read the log", err)
		}
		if few {
			db = db.Where(under("r.id", members...))
		}
	}
	nodes, err := scanNodes(db, seal)
	if err != nil {
		return nil, failed("read members", err)
	}
	members := grow(nodes)
	if window != nil {
		members = slices.DeleteFunc(members, func(n *legacydata.Node) bool { return !n.ChangedIn(*window) })
	}
	return members, nil
}

// membersIn gives the members that have log entries in a window, if they are few.
func (s *Store) membersIn(ctx context.Context, w legacydata.Window) (members []catalog.ID, few bool, err error) {
	var ids []catalog.ID
	err = s.read(ctx).Table("changes c").Where(within("c.time", w)).Where(visible(ctx, "c")).Limit(maxWindowEntries).Pluck("c.id", &ids).Error
	for _, id := range ids {
		if kind := id.Kind(); kind != catalog.KindServer && kind != catalog.KindOrganization {
			members = append(members, id.Member().ID())
		}
	}
	slices.Sort(members)
	members = slices.Compact(members)
	return members, len(ids) < maxWindowEntries && len(members) <= maxWindowMembers, err
}

// nodeData is the part of a record's JSON that a node needs.
type nodeData struct {
	Name               string              `json:"name"`
	Type               catalog.ServiceType `json:"type"`
	Description        catalog.Digest      `json:"description"`
	DescriptionCreated time.Time           `json:"description_created"`
	DescriptionChanged time.Time           `json:"description_changed"`
	Redacted           []struct{}          `json:"redacted"`
	catalog.Stamps
}

// described is true also once the text is redacted. Clients drop their copy only for a
// description that has changed and comes back empty.
func (d nodeData) described() bool {
	return d.Description != "" || len(d.Redacted) > 0 && !d.DescriptionCreated.IsZero()
}

// failingFetch joins to each record (r) whose description cannot be fetched when it last could (f).
func failingFetch(db *gorm.DB) *gorm.DB {
	return db.Joins(`LEFT JOIN (SELECT subject, max(last_success) AS last_success FROM failures
		WHERE open AND server = '' AND call IN (?, ?) GROUP BY subject) f ON f.subject = r.id`, catalog.GetWSDL, catalog.GetOpenAPI)
}

func scanNodes(db *gorm.DB, seal legacydata.Import) ([]*legacydata.Node, error) {
	// A quiet entry is one that would not have moved the record's own stamp in X-Road Catalog.
	quiet := func(t string) string {
		return "(" + t + ".op = 'changed' AND " + t + ".kind <> 'member' AND " + t + ".seq > @import AND (" +
			t + ".fields IN ('description', 'name', 'redacted', 'description,redacted') OR " + t + ".author <> '' OR " + t + ".fields LIKE 'annotations%'))"
	}
	rows, err := db.Table("records r").Select(`r.id, c.data, coalesce(a.time, 0), f.last_success,
		CASE WHEN `+quiet("c")+` THEN (SELECT h.data FROM changes h WHERE h.id = r.id AND NOT `+quiet("h")+` ORDER BY h.seq DESC LIMIT 1) END,
		e.id, coalesce(e.created, 0), coalesce(e.changed, 0), coalesce(e.fetched, 0), coalesce(e.removed, 0)`, sql.Named("import", seal.Seq)).
		Joins("JOIN changes c ON c.seq = r.seq").
		Joins("LEFT JOIN answers a ON a.subject = r.subject AND a.call = r.call").
		Joins("LEFT JOIN external_ids e ON e.service = r.id AND e.type = c.type AND e.listed").Scopes(failingFetch).
		Where("r.kind <> 'server' AND r.kind <> 'organization'").Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var nodes []*legacydata.Node
	for rows.Next() {
		var (
			id                                          string
			text, earlier                               sql.RawBytes
			external                                    sql.NullString
			lastSuccess                                 sql.NullInt64
			answered, created, changed, fetched, ending int64
			data                                        nodeData
		)
		if err := rows.Scan(&id, &text, &answered, &lastSuccess, &earlier, &external, &created, &changed, &fetched, &ending); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &data); err != nil {
			return nil, err
		}
		if data.Active() {
			data.Fetched = legacydata.Later(data.Fetched, micros(answered).time())
		}
		node := &legacydata.Node{ID: catalog.ID(id), Name: data.Name, Type: data.Type, Stamps: data.Stamps}
		if earlier != nil {
			var stamps catalog.Stamps
			if err := json.Unmarshal(earlier, &stamps); err != nil {
				return nil, err
			}
			node.Changed = stamps.Changed
		}
		fresh := data.Fetched
		if lastSuccess.Valid {
			fresh = legacydata.Later(micros(lastSuccess.Int64).time(), data.DescriptionCreated)
		}
		switch {
		case external.Valid:
			stamps := catalog.Stamps{Created: micros(created).time(), Changed: micros(changed).time(), Fetched: micros(fetched).time(), Removed: micros(ending).time()}
			if data.described() && fresh.After(seal.Time) {
				stamps.Fetched, stamps.Removed = fresh, time.Time{}
			}
			if data.described() && data.DescriptionChanged.After(seal.Time) {
				stamps.Changed = data.DescriptionChanged
			}
			node.Description = &legacydata.Description{ExternalID: external.String, Stamps: stamps}
		case data.described():
			node.Description = &legacydata.Description{
				ExternalID: legacydata.DeriveID(node.ID, data.Type, data.DescriptionCreated),
				Stamps:     catalog.Stamps{Created: data.DescriptionCreated, Changed: data.DescriptionChanged, Fetched: fresh},
			}
		}
		nodes = append(nodes, node)
	}
	return nodes, rows.Err()
}

// grow hangs nodes under their parents. It sorts by parts, since in the order of identifiers
// member 1-2 comes between member 1 and its subsystems.
func grow(nodes []*legacydata.Node) (members []*legacydata.Node) {
	type keyed struct {
		key  [6]string
		node *legacydata.Node
	}
	sorted := convert(nodes, func(n *legacydata.Node) *keyed {
		id := n.ID.Service()
		member := id.Subsystem.Member
		return &keyed{[6]string{member.Instance, member.Class, member.Code, id.Subsystem.Code, id.Code, id.Version}, n}
	})
	slices.SortFunc(sorted, func(a, b *keyed) int { return slices.Compare(a.key[:], b.key[:]) })
	parents := map[catalog.ID]*legacydata.Node{}
	for _, k := range sorted {
		if above := k.node.ID.Parent(); above == "" {
			members = append(members, k.node)
		} else if parent := parents[above]; parent != nil {
			parent.Children = append(parent.Children, k.node)
		}
		parents[k.node.ID] = k.node
	}
	return members
}

// LastFetched says how fresh each of X-Road Catalog's tables would be.
func (s *Store) LastFetched(ctx context.Context) (legacydata.Fetched, error) {
	seal, err := s.Imported(ctx)
	if err != nil {
		return nil, err
	}
	var rows []struct {
		Kind             catalog.Kind
		Call             catalog.Call
		Type             catalog.ServiceType
		Described        bool
		Answered, Logged micros
		// LastSuccess is set for those whose description cannot be fetched.
		LastSuccess *micros
	}
	err = s.read(ctx).Table("records r").Select(`r.kind, r.call, c.type, c.description <> '' AS described, f.last_success,
		max(CASE WHEN r.active AND a.time > ? THEN a.time ELSE 0 END) AS answered,
		max(CASE WHEN c.seq > ? AND c.author = '' THEN c.time ELSE 0 END) AS logged`, microsOf(seal.Time), seal.Seq).
		Joins("JOIN changes c ON c.seq = r.seq").Joins("LEFT JOIN answers a ON a.subject = r.subject AND a.call = r.call").
		Scopes(failingFetch).Where(visible(ctx, "r")).Group("1, 2, 3, 4, 5").Scan(&rows).Error
	fetched := legacydata.Fetched{}
	if seal.Fetched != nil && access.From(ctx).Whole(access.Catalog) {
		fetched = seal.Fetched
	}
	for _, row := range rows {
		at := max(row.Answered, row.Logged).time()
		if fetched.Note(legacydata.TableOf(row.Kind, row.Call), at); row.LastSuccess != nil {
			at = row.LastSuccess.time()
		}
		if row.Described && at.After(seal.Time) {
			fetched.Note(legacydata.Table(row.Type), at)
		}
	}
	return fetched, failed("read when records were fetched", err)
}

// Pasts gives what each record was after each of its log entries, oldest first.
func (s *Store) Pasts(ctx context.Context, ids []catalog.ID) (map[catalog.ID][]catalog.Record, error) {
	versions := map[catalog.ID][]catalog.Record{}
	err := inBatches(ids, func(batch []catalog.ID) error {
		entries, err := scanChanges(ctx, s.selectChanges(ctx, queries.Filter{}).Where("c.id IN ?", batch).Order("c.id, c.seq"))
		for _, e := range entries {
			versions[e.ID] = append(versions[e.ID], e.Data)
		}
		return err
	})
	return versions, failed("read the log", err)
}

func within(column string, w legacydata.Window) clause.Expr {
	return gorm.Expr(column+" >= ? AND "+column+" < ?", w.Start.UnixMicro(), w.End.UnixMicro())
}
