package persistence

import (
	"slices"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// otherText lists, by table, the text columns that are not in peoplesText. Each holds only identifiers, addresses, hashes
// and xrcat's own words, or else redaction has code of its own for it, which a story in package redaction tests.
var otherText = map[string]string{
	"absences":          "subsystem",
	"acts":              "origin what request action",
	"answers":           "subject call version",
	"breakers":          "key tried",
	"changes":           "kind id op fields author type description data level",
	"clients":           "name tokens agreements",
	"cluster_members":   "id address member",
	"comparisons":       "old_version new_version findings",
	"cutover_tallies":   "client operation tally",
	"descriptions":      "digest media_type fingerprint rules covers variant body imported_by locations unread",
	"external_ids":      "type id service digest",
	"failures":          "call subject server",
	"holds":             "subject call reason records token",
	"instances":         "instance environment",
	"links":             "path subsystem digest",
	"notices":           "id digest notice",
	"records":           "id kind call subject type",
	"redactions":        "ban",
	"replication_items": "pair item",
	"replication_pairs": "pair left_position right_position",
	"runs":              "status scope measures began_by environment instances server fallback",
	"search_postings":   "digest posting",
	"search_records":    "id kind type description folded",
	"search_terms":      "place text folded",
	"sessions":          "key client proof",
	"settings":          "name value",
	"snapshots":         "instance",
	"usage_cursors":     "server",
	"usage_series":      "service consumer operation",
	"usage_spans":       "server asker sight",
	"webhooks":          "id url filters secrets progress watch owner format mailbox",
	"watches":           "id owner feed_key terms",
	"address_books":     "owner addresses",
	"outbox":            "hook kind subject detail level",
	"told":              "hook kind subject detail",
}

func TestRedactionKnowsEveryTextColumn(t *testing.T) {
	s := mustOpen(t, testdb.SQLite(t))
	reading, err := beginCopying(t.Context(), s.reader, s.engine, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reading.close()
	tables, err := reading.columns(t.Context())
	if err != nil || len(tables) == 0 {
		t.Fatalf("%d tables, %v", len(tables), err)
	}
	for table, columns := range tables {
		for _, c := range columns {
			isText := slices.Contains([]string{"text", "blob"}, strings.ToLower(c.sqlType))
			erased := slices.ContainsFunc(peoplesText, func(p textColumn) bool { return p.table == table && p.column == c.name })
			if isText && !erased && !slices.Contains(strings.Fields(otherText[table]), c.name) {
				t.Errorf("%s.%s: add it to peoplesText if it can hold a person's name, or else to otherText", table, c.name)
			}
		}
	}
}
