package manage

import (
	"slices"

	"github.com/xrcat/xrcat/internal/model/access"
)

// A field is one value of an object, as the audit log shows it. An operation lists the fields
// of its object before and after, so only what is listed can reach the log.
type field struct{ name, value string }

// noteChanges adds to an act the fields that differ, came or went. An object that does not exist has no fields.
func noteChanges(act *access.Act, before, after []field) {
	find := func(fields []field, name string) (value string, found bool) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if i < 0 {
			return "", false
		}
		return fields[i].value, true
	}
	for _, old := range before {
		value, _ := find(after, old.name)
		act.Changed(old.name, old.value, value)
	}
	for _, added := range after {
		_, had := find(before, added.name)
		if !had {
			act.Changed(added.name, "", added.value)
		}
	}
}
