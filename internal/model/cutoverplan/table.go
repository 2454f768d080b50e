// Package cutoverplan says which system answers each client of X-Road Catalog during a staged
// cut-over, when each last moved, and how the two systems' answers have compared. It does no I/O.
package cutoverplan

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
)

// A Route says whose answer a client gets.
type Route string

// The routes. Shadow is the old system's answer, with ours computed beside it and compared.
const (
	Old    Route = "old"
	Shadow Route = "shadow"
	New    Route = "new"
)

// A Client names a row: a member, a subsystem, an address, a network or Default.
type Client string

// Default is the row of every caller that no other row covers.
const Default Client = "default"

// The table is read at every call, so it is kept small.
const (
	maxRows  = 500
	maxEdits = 2 * maxRows
)

// ErrInvalid is the cause of every refused client, route or edit.
var ErrInvalid = errkind.New(errkind.ErrInvalid, "cannot route")

// ParseRoute reads a route in any letter case.
func ParseRoute(text string) (Route, error) {
	route := Route(strings.ToLower(strings.TrimSpace(text)))
	if route != Old && route != Shadow && route != New {
		return "", fmt.Errorf("%w to %.40q: want old, shadow or new", ErrInvalid, text)
	}
	return route, nil
}

// ParseClient gives a client's one written form.
func ParseClient(text string) (Client, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, string(Default)) {
		return Default, nil
	}
	address, err := netip.ParseAddr(text)
	if err == nil {
		return Caller{Address: address}.Name(), nil
	}
	network, err := netip.ParsePrefix(text)
	if err == nil && !network.Addr().Is4In6() {
		if network.IsSingleIP() {
			return Client(network.Addr().String()), nil
		}
		return Client(network.Masked().String()), nil
	}
	id := ParseID(text)
	if id != "" {
		return Client(id), nil
	}
	return "", fmt.Errorf("%w %.80q: want INSTANCE/CLASS/MEMBER[/SUBSYSTEM], an IP address, "+
		"a network such as 10.1.0.0/16, or default", ErrInvalid, text)
}

// ParseID gives the member or subsystem that text names, or nothing.
func ParseID(text string) catalog.ID {
	id, err := catalog.ParseID(text)
	if err != nil || id.Kind() != catalog.KindMember && id.Kind() != catalog.KindSubsystem {
		return ""
	}
	return id
}

// A Caller is where a call comes from. Its address counts only if it has no identifier.
type Caller struct {
	ID      catalog.ID
	Address netip.Addr
}

// Name is what the report calls it.
func (c Caller) Name() Client {
	switch {
	case c.ID != "":
		return Client(c.ID)
	case c.Address.IsValid():
		return Client(c.Address.Unmap().WithZone("").String())
	}
	return Default
}

// closeness is negative if the row does not cover the caller, and otherwise greater the narrower the row is.
func (c Client) closeness(caller Caller) int {
	switch {
	case c == Default:
		return 0
	case c == caller.Name():
		return 1000
	case caller.ID != "":
		if catalog.ID(c) == caller.ID.Parent() {
			return 1
		}
	default:
		network, err := netip.ParsePrefix(string(c))
		if err == nil && network.Contains(caller.Address.Unmap().WithZone("")) {
			return 1 + network.Bits()
		}
	}
	return -1
}

// A Row routes a client.
type Row struct {
	Client Client    `json:"client"`
	Route  Route     `json:"route" enum:"old,shadow,new"`
	Since  time.Time `json:"since,omitzero"`
}

// A Table is the routing table. It is stored as a list of edits, because an edit of any row that covers a client can
// move that client.
type Table struct {
	// Edits are oldest first. One without a route deletes its row.
	Edits []Row `json:"edits"`
	// Forgotten is the time up to which old edits have been dropped. Any client may have moved at that time.
	Forgotten time.Time `json:"forgotten,omitzero"`
}

func (t Table) current() map[Client]Row {
	rows := map[Client]Row{}
	for _, edit := range t.Edits {
		rows[edit.Client] = edit
		if edit.Route == "" {
			delete(rows, edit.Client)
		}
	}
	return rows
}

// Rows lists the table. The default row is always there, and last.
func (t Table) Rows() []Row {
	rows := t.current()
	last := cmp.Or(rows[Default], Row{Client: Default, Route: Old})
	delete(rows, Default)
	return append(slices.SortedFunc(maps.Values(rows), func(a, b Row) int { return cmp.Compare(a.Client, b.Client) }), last)
}

// RouteOf gives the route of a client's own row. It is empty if there is no such row.
func (t Table) RouteOf(client Client) Route {
	if client == Default {
		return cmp.Or(t.current()[Default].Route, Old)
	}
	return t.current()[client].Route
}

// Set routes a client. Both are checked as a person typed them.
func (t *Table) Set(client, route string, now time.Time) error {
	name, err := ParseClient(client)
	if err != nil {
		return err
	}
	to, err := ParseRoute(route)
	if err != nil {
		return err
	}
	rows := t.current()
	row, ok := rows[name]
	switch {
	case !ok && name != Default && len(rows) >= maxRows:
		return fmt.Errorf("%w more than %d clients: route a member or a network instead, or change the default", ErrInvalid, maxRows)
	case row.Route != to:
		t.add(Row{name, to, now})
	}
	return nil
}

// Unset deletes a row, so that the next wider one applies.
func (t *Table) Unset(client string, now time.Time) error {
	name, err := ParseClient(client)
	if err != nil {
		return err
	}
	if _, ok := t.current()[name]; ok {
		t.add(Row{Client: name, Since: now})
	} else if name != Default {
		return fmt.Errorf("the row of %s: %w", name, errkind.ErrNotFound)
	}
	return nil
}

func (t *Table) add(edit Row) {
	t.Edits = append(t.Edits, edit)
	if len(t.Edits) > maxEdits {
		rows := t.current()
		t.Edits = slices.DeleteFunc(t.Edits, func(e Row) bool { return rows[e.Client] != e })
		t.Forgotten = edit.Since
	}
}

// A Match is what the table says of a caller.
type Match struct {
	// Row is the narrowest row that covers it.
	Row   Client
	Route Route
	// Moved is when it last passed from one system's answers to the other's, if ever.
	Moved time.Time
}

// Match routes a caller. It replays the edits, to learn when the caller last moved.
func (t Table) Match(caller Caller) Match {
	match := Match{Row: Default, Route: Old, Moved: t.Forgotten}
	covering := map[int]Row{} // by closeness
	for _, edit := range t.Edits {
		closeness := edit.Client.closeness(caller)
		if closeness < 0 {
			continue
		}
		covering[closeness] = edit
		if edit.Route == "" {
			delete(covering, closeness)
		}
		row := Row{Client: Default, Route: Old}
		if len(covering) > 0 {
			row = covering[slices.Max(slices.Collect(maps.Keys(covering)))]
		}
		if (row.Route == New) != (match.Route == New) && edit.Since.After(match.Moved) {
			match.Moved = edit.Since
		}
		match.Row, match.Route = row.Client, row.Route
	}
	return match
}
