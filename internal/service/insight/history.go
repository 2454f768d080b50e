package insight

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// History gives up to limit of a record's entries, newest first, from before a seq or, with 0,
// from the latest. A record that there never was is errkind.ErrNotFound.
func (in *Insight) History(ctx context.Context, id catalog.ID, before int64, limit int) ([]Explained, error) {
	changes, err := in.entries(ctx, id, before, limit)
	history := make([]Explained, len(changes))
	for i := 0; err == nil && i < len(changes); i++ {
		var findings verdict.Findings
		findings, err = in.Explain(ctx, changes[i])
		history[i] = Explained{Change: changes[i], Report: findings.Report()}
	}
	return history, err
}

func (in *Insight) entries(ctx context.Context, id catalog.ID, before int64, limit int) (changes []catalog.Change, err error) {
	if id != "" { // which as a filter selects everything
		changes, err = in.store.Latest(ctx, before, queries.History(id), limit)
	}
	if err == nil && len(changes) == 0 && before == 0 {
		err = fmt.Errorf("%s: %w", id, errkind.ErrNotFound)
	}
	return changes, err
}

// A Version is a stretch of time in which a service had one type, description and set of endpoints.
type Version struct {
	Seq         int64               `json:"seq" doc:"The entry of the log that began it"`
	Since       time.Time           `json:"since"`
	Until       time.Time           `json:"until,omitzero" doc:"When it was replaced or removed; absent for the present one"`
	Type        catalog.ServiceType `json:"type,omitempty" enum:"SOAP,OPENAPI,REST,UNKNOWN"`
	Description catalog.Digest      `json:"description,omitempty"`
	Imports     catalog.Digest      `json:"imports,omitempty"`
	Breaking    bool                `json:"breaking" doc:"Whether it broke clients of the version before"`
	Level       catalog.Level       `json:"level" enum:"breaking,warning,info,none" doc:"That of the entry that began it"`

	record catalog.Record
}

// Versions lists all of a service's versions, newest first.
func (in *Insight) Versions(ctx context.Context, id catalog.ID) ([]Version, error) {
	if id.Kind() != catalog.KindService {
		return nil, fmt.Errorf("service %s: %w", id, errkind.ErrNotFound)
	}
	changes, err := in.entries(ctx, id, 0, 1<<30)
	var versions []Version
	for _, c := range slices.Backward(changes) {
		n := len(versions)
		if n > 0 && versions[n-1].Until.IsZero() {
			if c.Data.Active() && len(catalog.Differences(versions[n-1].record, c.Data)) == 0 {
				continue // only its annotations changed
			}
			versions[n-1].Until = c.Time
		}
		if c.Data.Active() {
			versions = append(versions, Version{
				Seq: c.Seq, Since: c.Time, Type: c.Data.Type, Description: c.Data.Description, Imports: c.Data.Imports,
				Breaking: c.Breaking, Level: c.Level, record: c.Data,
			})
		}
	}
	slices.Reverse(versions)
	return versions, err
}

// AsOf gives versions as they were known at a time, or all for the zero time.
func AsOf(versions []Version, at time.Time) []Version {
	if at.IsZero() {
		return versions
	}
	known := slices.DeleteFunc(slices.Clone(versions), func(v Version) bool { return v.Since.After(at) })
	if len(known) > 0 && known[0].Until.After(at) {
		known[0].Until = time.Time{}
	}
	return known
}

// A Verdict is what going from one version of a service to another means for its clients.
type Verdict struct {
	ID       catalog.ID    `json:"id"`
	From     Version       `json:"from"`
	To       Version       `json:"to"`
	Breaking bool          `json:"breaking"`
	Level    catalog.Level `json:"level" enum:"breaking,warning,info,none"`
	verdict.Report
}

// Between judges two versions of a service, in either order. Each is named by its seq or its
// description's digest. An empty to is the latest, and an empty from the one before to.
func (in *Insight) Between(ctx context.Context, id catalog.ID, from, to string) (Verdict, error) {
	versions, err := in.Versions(ctx, id)
	if err != nil {
		return Verdict{}, err
	}
	find := func(name string, otherwise int) (int, error) {
		i := slices.IndexFunc(versions, func(v Version) bool {
			return name == strconv.FormatInt(v.Seq, 10) || name == string(v.Description)
		})
		if name == "" {
			i = min(otherwise, len(versions)-1)
		}
		if i < 0 {
			return 0, fmt.Errorf("version %q of %s: %w; give the seq or the description of one of its versions",
				name, id, errkind.ErrNotFound)
		}
		return i, nil
	}
	later, err := find(to, 0)
	if err != nil {
		return Verdict{}, err
	}
	earlier, err := find(from, later+1)
	if err != nil {
		return Verdict{}, err
	}
	findings, err := in.judgeFully(ctx, verdict.Transition{Old: versions[earlier].record, New: versions[later].record})
	return Verdict{id, versions[earlier], versions[later], findings.Breaking(), findings.Level(), findings.Report()}, err
}
