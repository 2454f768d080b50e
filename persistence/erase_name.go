package persistence

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

// A textColumn is a place where people's own words are stored.
type textColumn struct {
	table, column string
	// keys are the members that hold such words, if the column is JSON.
	keys []string
}

// peoplesText lists the columns that a redacted name is erased from, besides the log, the notices and the
// cut-over's examples, which have code of their own. A test fails for any new text column until it is sorted.
var peoplesText = []textColumn{
	{table: "acts", column: "who"},
	{table: "acts", column: "person"},
	{table: "acts", column: "object"},
	{table: "acts", column: "changes", keys: []string{"from", "to"}},
	{table: "clients", column: "profile", keys: []string{"note"}},
	{table: "clients", column: "person", keys: []string{"name", "email"}},
	{table: "failures", column: "fault", keys: []string{"detail"}},
	{table: "redactions", column: "act", keys: []string{"reason"}},
	{table: "replication_items", column: "entry", keys: []string{"error"}},
	{table: "runs", column: "error"},
	{table: "watches", column: "name"},
	{table: "webhooks", column: "name"},
}

// eraseName erases a name from everything but the log. It counts the places, and gives the records whose history may hold it.
func (w *writer) eraseName(ban *redaction.Ban) (suspects []catalog.ID, erased int, err error) {
	for _, place := range peoplesText {
		n, err := w.eraseFrom(place, ban.Phrase.In)
		if err != nil {
			return nil, 0, fmt.Errorf("erase from %s.%s: %w", place.table, place.column, err)
		}
		erased += n
	}
	notices, err := w.eraseNotices(w.DB, ban.Phrase.In)
	if err != nil {
		return nil, 0, err
	}
	if err := errors.Join(w.eraseExamples(ban.Phrase.In), w.clientsChanged()); err != nil {
		return nil, 0, err
	}
	suspects, err = w.mayHoldName(ban)
	return suspects, erased + notices, err
}

// mayHoldName lists the records of the name's bearer, and all that people have ever written on.
func (w *writer) mayHoldName(ban *redaction.Ban) (ids []catalog.ID, err error) {
	err = w.Model(&changeRow{}).Where("author <> '' OR data LIKE ?", `%"annotations":%`).Distinct().Pluck("id", &ids).Error
	if err != nil {
		return nil, err
	}
	named := []catalog.Kind{catalog.KindMember, catalog.KindSubsystem, catalog.KindOrganization}
	err = scanRecords(selectRecords(w.DB, queries.Query{Removed: true}).Where("r.kind IN ?", named), func(r catalog.Record) error {
		if ban.Reaches(r) {
			ids = append(ids, r.ID)
		}
		return nil
	})
	return ids, err
}

// eraseFrom blanks the secret texts of a column, and counts the distinct values that it changed.
func (w *writer) eraseFrom(place textColumn, secret func(string) bool) (int, error) {
	blanked := map[string]string{}
	var stored string
	values := w.Table(place.table).Distinct(place.column).Where(place.column + " <> ''")
	err := eachRow(values, func() {
		text, had := place.blank(stored, secret)
		if had {
			blanked[stored] = text
		}
	}, &stored)
	if err != nil {
		return 0, err
	}
	for old, text := range blanked {
		if err := w.Table(place.table).Where(place.column+" = ?", old).Update(place.column, text).Error; err != nil {
			return 0, err
		}
	}
	return len(blanked), nil
}

// blank gives a column's value without its secret texts. Identifiers are never changed.
func (c textColumn) blank(stored string, secret func(string) bool) (blanked string, had bool) {
	if c.keys == nil {
		id, _ := catalog.ParseID(stored)
		return redaction.Placeholder, secret(stored) && id.Kind() == ""
	}
	decoder := json.NewDecoder(strings.NewReader(stored))
	decoder.UseNumber() // a float would round large numbers
	var document any
	if decoder.Decode(&document) != nil || !c.blankMembers(document, secret) {
		return stored, false
	}
	text, _ := json.Marshal(document) // it has just been JSON
	return string(text), true
}

func (c textColumn) blankMembers(value any, secret func(string) bool) (had bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			had = c.blankMembers(item, secret) || had
		}
	case map[string]any:
		for key, member := range value {
			text, isText := member.(string)
			if isText && slices.Contains(c.keys, key) && secret(text) {
				value[key] = redaction.Placeholder
				had = true
			}
			had = c.blankMembers(member, secret) || had
		}
	}
	return had
}

// eraseExamples blanks the cut-over's examples that are secret, or were cut short and so may be.
func (w *writer) eraseExamples(secret func(string) bool) error {
	var rows []tallyRow
	if err := w.Find(&rows).Error; err != nil {
		return err
	}
	return upsert(w.DB, slices.DeleteFunc(rows, func(row tallyRow) bool {
		return !blankExamples(row.Tally.Examples, func(text string) bool { return secret(text) || strings.HasSuffix(text, "…") })
	}))
}

func blankExamples(examples []cutoverplan.Example, secret func(string) bool) (had bool) {
	for i := range examples {
		for _, text := range []*string{&examples[i].Path, &examples[i].Old, &examples[i].New} {
			if secret(*text) {
				*text = redaction.Placeholder
				had = true
			}
		}
	}
	return had
}
