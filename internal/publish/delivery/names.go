package delivery

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
)

const maxName = 200

// Refuse says which value of a webhook or a watch is wrong. It is nil if err is.
func Refuse(field string, err error) error {
	if err == nil {
		return nil
	}
	return errkind.New(errkind.ErrInvalid, "%s: %w", field, err)
}

// CheckName refuses what cannot be the name of a webhook or a watch.
func CheckName(name string) error {
	if !utf8.ValidString(name) || utf8.RuneCountInString(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
		return Refuse("name", fmt.Errorf("want one line of at most %d characters", maxName))
	}
	return nil
}

// Records finds records, as far as the context's grant may see.
type Records interface {
	Records(ctx context.Context, q queries.Query) ([]catalog.Record, error)
}

// Known reports whether the catalogue has, or has had, a record at or below id. With "" it asks for any record.
func Known(ctx context.Context, store Records, id catalog.ID) (bool, error) {
	records, err := store.Records(ctx, queries.Query{Under: id, Removed: true, Limit: 1})
	return len(records) > 0, err
}

// CheckCanMatch refuses an identifier that no entry of the log can ever lie under, such as a member's name.
// One that is only absent passes, since a member or a service can be waited for.
func CheckCanMatch(ctx context.Context, store Records, field string, id catalog.ID) error {
	known, err := Known(ctx, store, id)
	if err != nil || known {
		return err
	}
	const want = "want an identifier such as INSTANCE/CLASS/MEMBER, as its page shows it"
	if strings.ContainsFunc(string(id), notInIdentifiers) {
		return Refuse(field, fmt.Errorf("%q can never match, since it is a name or a pattern: %s", id, want))
	}
	instance := id[:strings.IndexAny(string(id)+"/", "/:")]
	knownInstance, err := Known(ctx, store, instance)
	if err != nil || knownInstance || slices.Contains(registries, instance) {
		return err
	}
	collected, err := Known(ctx, store, "")
	if err != nil || !collected { // before the first run, nothing tells a wrong instance from a right one
		return err
	}
	return Refuse(field, fmt.Errorf("%q can never match, since the catalogue has no instance %q: %s", id, instance, want))
}

// registries begin the identifiers of organisations.
var registries = []catalog.ID{"ytj", "ptv", "ariregister"}

func notInIdentifiers(r rune) bool { return unicode.IsSpace(r) || r == '*' }
