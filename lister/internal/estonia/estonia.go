// Package estonia serves the catalogue as the static files of Estonia's catalogue collector, which its
// web UI and many scripts read. Each file is made from the catalogue and its log when it is asked for.
package estonia

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/snapshots"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const folder = "GET /catalogue-data/{instance}/"

type files struct {
	*web.Site
	outlines *outlines
}

// Mount adds the routes. Like a web server, they ignore the query.
func Mount(site *web.Site) {
	f := &files{site, newOutlines(site)}
	listed := web.Needs(access.Catalog)
	site.Handle(folder+"{snapshot}", listed.Shared(), serveJSON(f, f.index))
	site.Handle(folder+"history.json", listed, serveJSON(f, f.history))
	site.Handle(folder+"filtered_history.json", listed, serveJSON(f, f.filteredHistory))
	site.Handle(folder+"status.json", listed, serveJSON(f, f.status))
	site.Handle(folder+"{link...}", web.Needs(access.Descriptions), http.HandlerFunc(f.description))
}

// serveJSON answers with a file of an instance, written as the collector writes JSON.
func serveJSON[T any](f *files, content func(r *http.Request, instance catalog.ID) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		instance, err := f.instance(r)
		if err != nil {
			f.refuse(w, r, err)
			return
		}
		value, err := content(r, instance)
		if err != nil {
			f.refuse(w, r, err)
			return
		}
		text, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			f.refuse(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text) // it goes to memory
	})
}

func (f *files) refuse(w http.ResponseWriter, r *http.Request, err error) {
	problem := f.Problem(r.Context(), err)
	web.WriteProblem(w, problem.GetStatus(), problem.Error())
}

// instance gives the instance that a request names, if the caller may see any member of it.
func (f *files) instance(r *http.Request) (catalog.ID, error) {
	code := r.PathValue("instance")
	unknown := errkind.New(errkind.ErrNotFound, "there is no instance %q in this catalogue", code)
	instance, err := catalog.ParseID(code)
	if err != nil || instance.Member().Instance != code {
		return "", unknown
	}
	members, err := f.Store.Records(r.Context(), queries.Query{Kind: catalog.KindMember, Under: instance, Removed: true, Limit: 1})
	if err == nil && len(members) == 0 {
		err = unknown
	}
	return instance, err
}

func (f *files) history(r *http.Request, instance catalog.ID) ([]snapshots.Report, error) {
	times, err := f.Store.SnapshotTimes(r.Context(), instance)
	return f.reports(times), err
}

func (f *files) filteredHistory(r *http.Request, instance catalog.ID) ([]snapshots.Report, error) {
	times, err := f.Store.SnapshotTimes(r.Context(), instance)
	return f.reports(snapshots.Thin(times, f.Timezone)), err
}

func (f *files) status(r *http.Request, instance catalog.ID) (snapshots.LastReport, error) {
	times, err := f.Store.SnapshotTimes(r.Context(), instance)
	if err != nil {
		return snapshots.LastReport{}, err
	}
	if len(times) == 0 {
		return snapshots.LastReport{}, errkind.New(errkind.ErrNotFound, "no run has collected %s yet", instance)
	}
	return snapshots.LastReport{Time: snapshots.ReportOf(times[len(times)-1], f.Timezone).Time}, nil
}

// reports lists the moments newest first. Runs that ended in the same second share a name, and are listed once.
func (f *files) reports(times []time.Time) []snapshots.Report {
	var reports []snapshots.Report
	for _, moment := range slices.Backward(times) {
		reports = append(reports, snapshots.ReportOf(moment, f.Timezone))
	}
	return slices.Compact(reports)
}

// moment gives the time that a snapshot's name asks for, which is the end of its second. It is zero for index.json.
func (f *files) moment(ctx context.Context, instance catalog.ID, name string) (time.Time, error) {
	if name == "index.json" {
		return time.Time{}, nil
	}
	moments := snapshots.Moments(name, f.Timezone)
	if len(moments) == 0 {
		return time.Time{}, errkind.New(errkind.ErrNotFound,
			"there is no such file: want index.json, index_YYYYMMDDhhmmss.json, history.json, filtered_history.json or status.json")
	}
	second := moments[0]
	if len(moments) > 1 { // autumn repeats this hour, and the name is taken for the first unless history.json has it for the second
		times, err := f.Store.SnapshotTimes(ctx, instance)
		if err != nil {
			return time.Time{}, err
		}
		if slices.ContainsFunc(times, func(t time.Time) bool { return t.Truncate(time.Second).Equal(moments[1]) }) {
			second = moments[1]
		}
	}
	return second.Add(time.Second - time.Microsecond), nil
}
