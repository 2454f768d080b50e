package persistence

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// Beyond either limit, reading the whole catalogue is cheaper than picking out the members that changed.
const (
	maxWindowEntries = 5000
	maxWindowMembers = 100
)

// MemberTrees gives members with all that is below them, as X-Road Catalog kept them, in the order of their keys.
// With a window, it first waits for any commit in progress, and gives only the members in which something last
// changed within the window. The trees come from one query, so they show a commit whole or not at all.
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
	members := buildTrees(nodes)
	if window != nil {
		members = slices.DeleteFunc(members, func(n *legacydata.Node) bool { return !n.ChangedIn(*window) })
	}
	return members, nil
}

// membersIn returns the members that have log entries in a window. few is false if there are too many to pick out.
func (s *Store) membersIn(ctx context.Context, w legacydata.Window) (members []catalog.ID, few bool, err error) {
	var ids []catalog.ID
	err = s.read(ctx).Table("changes c").Where(within("c.time", w)).Where(visible(ctx, "c")).
		Limit(maxWindowEntries).Pluck("c.id", &ids).Error
	for _, id := range ids {
		kind := id.Kind()
		if kind != catalog.KindServer && kind != catalog.KindOrganization {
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

// described reports whether the service has a description, or had one that was redacted. A redacted one must still be
// listed, since clients drop their copy only when a description has changed and comes back empty.
func (d nodeData) described() bool {
	return d.Description != "" || len(d.Redacted) > 0 && !d.DescriptionCreated.IsZero()
}

// failingFetch joins the time of the last good fetch (f) to each record (r) whose description cannot be fetched now.
func failingFetch(db *gorm.DB) *gorm.DB {
	return db.Joins(`LEFT JOIN (SELECT subject, max(last_success) AS last_success FROM failures
		WHERE open AND server = '' AND call IN (?, ?) GROUP BY subject) f ON f.subject = r.id`, catalog.GetWSDL, catalog.GetOpenAPI)
}

// quietEntry is the condition that an entry of the log would not have moved its record's own stamp in X-Road Catalog.
// The index changes_stamping has the same condition, which must be written alike for the index to be used.
func quietEntry(alias string) string {
	return strings.ReplaceAll(`(#.op = 'changed' AND #.kind <> 'member' AND (
		#.fields IN ('description', 'name', 'redacted', 'description,redacted') OR #.author <> '' OR #.fields LIKE 'annotations%'))`, "#", alias)
}

// stampedData is the SQL for the data of the entry that last moved a record's (r) own stamp, or NULL if that is its
// latest entry (c). Every entry of an import counts as having moved it.
var stampedData = `CASE WHEN c.seq > @import AND ` + quietEntry("c") + ` THEN (
	SELECT stamped.data FROM changes stamped WHERE stamped.seq IN (
		(SELECT h.seq FROM changes h WHERE h.id = r.id AND NOT ` + quietEntry("h") + ` ORDER BY h.seq DESC LIMIT 1),
		(SELECT h.seq FROM changes h WHERE h.id = r.id AND h.seq <= @import ORDER BY h.seq DESC LIMIT 1))
	ORDER BY stamped.seq DESC LIMIT 1) END`

// A nodeRow is what scanNodes reads of one record.
type nodeRow struct {
	id            string
	data, stamped sql.RawBytes
	answered      int64
	// lastSuccess is set if the description cannot be fetched now.
	lastSuccess sql.NullInt64
	// externalID is set if the description was imported. The four stamps are then the imported ones.
	externalID                         sql.NullString
	created, changed, fetched, removed int64
}

func scanNodes(db *gorm.DB, seal legacydata.Import) ([]*legacydata.Node, error) {
	columns := "r.id, c.data, " + stampedData + `, coalesce(a.time, 0), f.last_success,
		e.id, coalesce(e.created, 0), coalesce(e.changed, 0), coalesce(e.fetched, 0), coalesce(e.removed, 0)`
	rows, err := db.Table("records r").Select(columns, sql.Named("import", seal.Seq)).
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
		var r nodeRow
		err := rows.Scan(&r.id, &r.data, &r.stamped, &r.answered, &r.lastSuccess,
			&r.externalID, &r.created, &r.changed, &r.fetched, &r.removed)
		if err != nil {
			return nil, err
		}
		node, err := r.node(seal.Time)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return nodes, rows.Err()
}

func (r *nodeRow) node(imported time.Time) (*legacydata.Node, error) {
	var data nodeData
	if err := json.Unmarshal(r.data, &data); err != nil {
		return nil, err
	}
	if data.Active() {
		data.Fetched = legacydata.Later(data.Fetched, micros(r.answered).time())
	}
	node := &legacydata.Node{ID: catalog.ID(r.id), Name: data.Name, Type: data.Type, Stamps: data.Stamps}
	node.Description = r.description(data, imported)
	if r.stamped != nil {
		var stamps catalog.Stamps
		if err := json.Unmarshal(r.stamped, &stamps); err != nil {
			return nil, err
		}
		node.Changed = stamps.Changed
	}
	return node, nil
}

// description gives the record's description with X-Road Catalog's stamps, or nil.
func (r *nodeRow) description(data nodeData, imported time.Time) *legacydata.Description {
	fetched := data.Fetched
	if r.lastSuccess.Valid {
		fetched = legacydata.Later(micros(r.lastSuccess.Int64).time(), data.DescriptionCreated)
	}
	switch {
	case r.externalID.Valid:
		stamps := catalog.Stamps{
			Created: micros(r.created).time(), Changed: micros(r.changed).time(),
			Fetched: micros(r.fetched).time(), Removed: micros(r.removed).time(),
		}
		if data.described() && fetched.After(imported) {
			stamps.Fetched = fetched
			stamps.Removed = time.Time{}
		}
		if data.described() && data.DescriptionChanged.After(imported) {
			stamps.Changed = data.DescriptionChanged
		}
		return &legacydata.Description{ExternalID: r.externalID.String, Stamps: stamps}
	case data.described():
		return &legacydata.Description{
			ExternalID: legacydata.DeriveID(catalog.ID(r.id), data.Type, data.DescriptionCreated),
			Stamps:     catalog.Stamps{Created: data.DescriptionCreated, Changed: data.DescriptionChanged, Fetched: fetched},
		}
	}
	return nil
}

// buildTrees puts each node under its parent, and returns the members. It sorts by the parts of the identifier, because
// as plain text member 1-2 would come between member 1 and its subsystems.
func buildTrees(nodes []*legacydata.Node) (members []*legacydata.Node) {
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
		parentID := k.node.ID.Parent()
		parent, found := parents[parentID]
		if parentID == "" {
			members = append(members, k.node)
		} else if found {
			parent.Children = append(parent.Children, k.node)
		}
		parents[k.node.ID] = k.node
	}
	return members
}

// latestRemovals is how many removed records LastFetched reads.
const latestRemovals = 1000

// LastFetched returns, for each of X-Road Catalog's tables, when a row of it was last fetched.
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
		// LastSuccess is set for services whose description cannot be fetched now.
		LastSuccess *micros
	}
	// A removal counts as a fetch. An old removal cannot be the last fetch, so only the latest ones are read.
	active := s.read(ctx).Table("records r").Where("r.active").Where(visible(ctx, "r"))
	removed := s.read(ctx).Table("records r").Where("NOT r.active").Where(visible(ctx, "r")).Order("r.seq DESC").Limit(latestRemovals)
	records := s.read(ctx).Table("(? UNION ALL SELECT * FROM (?) removed) r", active, removed)
	err = records.Select(`r.kind, r.call, c.type, c.description <> '' AS described, f.last_success,
		max(CASE WHEN r.active AND a.time > ? THEN a.time ELSE 0 END) AS answered,
		max(CASE WHEN c.seq > ? AND c.author = '' THEN c.time ELSE 0 END) AS logged`, microsOf(seal.Time), seal.Seq).
		Joins("JOIN changes c ON c.seq = r.seq").Joins("LEFT JOIN answers a ON a.subject = r.subject AND a.call = r.call").
		Scopes(failingFetch).Group("1, 2, 3, 4, 5").Scan(&rows).Error
	fetched := legacydata.Fetched{}
	if seal.Fetched != nil && access.From(ctx).Whole(access.Catalog) {
		fetched = seal.Fetched
	}
	for _, row := range rows {
		at := max(row.Answered, row.Logged).time()
		fetched.Note(legacydata.TableOf(row.Kind, row.Call), at)
		if row.LastSuccess != nil {
			at = row.LastSuccess.time()
		}
		if row.Described && at.After(seal.Time) {
			fetched.Note(legacydata.Table(row.Type), at)
		}
	}
	return fetched, failed("read when records were fetched", err)
}

// Pasts returns every version of each record, oldest first.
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
