package feeds

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// WatchPath is the parameter that names a watch.
type WatchPath struct {
	Asked
	ID string `path:"watch"`
}

// SpecBody is a watch's spec. It is JSON whatever its Content-Type, since curl -d calls it a form.
type SpecBody struct {
	RawBody []byte `contentType:"application/json"`
}

type createWatchInput struct {
	Asked
	SpecBody
}

type changeWatchInput struct {
	WatchPath
	SpecBody
}

type listWatchesInput struct {
	Asked
	web.Paging
}

type resumeWatchInput struct {
	WatchPath
	Skip int64 `query:"skip" minimum:"1" doc:"The number of a message to give up first, from webhook_status.next"`
}

func (f *feeds) mountWatches() {
	const all, one = "/v1/watches", "/v1/watches/{watch}"
	rule := web.Needs(access.Watch)
	operation := func(id, method, path, summary string) huma.Operation {
		return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, Tags: []string{"Watches"}}
	}
	schema := f.API.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[watch.Spec](), true, "")
	withSpec := func(op huma.Operation) huma.Operation {
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
		op.SkipValidateBody = true
		return op
	}
	create := withSpec(operation("create-watch", http.MethodPost, all, "Add a watch"))
	create.DefaultStatus = http.StatusCreated
	confidential(f.Site, rule, create, f.createWatch)
	confidential(f.Site, rule, operation("list-watches", http.MethodGet, all, "List your watches"), f.listWatches)
	confidential(f.Site, rule, operation("get-watch", http.MethodGet, one, "Show a watch and its deliveries"), f.showing(f.Watches.Get))
	confidential(f.Site, rule, withSpec(operation("change-watch", http.MethodPatch, one, "Change the keys that are given")), f.changeWatch(true))
	confidential(f.Site, rule, withSpec(operation("replace-watch", http.MethodPut, one, "Replace a watch's spec")), f.changeWatch(false))
	web.Register(f.Site, rule, operation("delete-watch", http.MethodDelete, one, "Delete a watch"),
		func(ctx context.Context, in *WatchPath) (*struct{}, error) {
			return nil, f.Desk.DeleteWatch(ctx, in.ID)
		})

	post := func(id, path, summary string) huma.Operation {
		return operation(id, http.MethodPost, one+path, summary)
	}
	confidential(f.Site, rule, post("rotate-watch-feed", "/feed/rotate", "Give the feed a new address"), f.showing(f.Desk.RotateWatchFeed))
	confidential(f.Site, rule, post("ask-to-confirm", "/email/ask", "Ask the address again to confirm"), f.showing(f.Desk.AskToConfirm))
	confidential(f.Site, rule, post("test-watch-webhook", "/webhook/test", "Send a test delivery now"),
		func(ctx context.Context, in *WatchPath) (webhook.Attempt, error) {
			return f.Desk.TestWatchWebhook(ctx, in.ID)
		})
	confidential(f.Site, rule, post("rotate-watch-webhook", "/webhook/rotate", "Get a new secret; the old one also signs for a day"),
		func(ctx context.Context, in *WatchPath) (watch.Issued, error) {
			issued, err := f.Desk.RotateWatchWebhook(ctx, in.ID)
			issued.Status = f.linked(in.Asked, issued.Status)
			return issued, err
		})
	confidential(f.Site, rule, post("resume-watch-webhook", "/webhook/resume", "Try again now, or give up the message that keeps failing"),
		func(ctx context.Context, in *resumeWatchInput) (watch.Status, error) {
			status, err := f.Desk.ResumeWatchWebhook(ctx, in.ID, in.Skip)
			return f.linked(in.Asked, status), err
		})
	publish(f.Site, web.Open, "get-watch-feed", watch.FeedPath("{watch}"), atomType, "Follow a watch in a feed reader", f.watchFeed)
}

// linked makes the address of a watch's feed absolute.
func (f *feeds) linked(asked Asked, status watch.Status) watch.Status {
	status.Feed = string(f.origin(asked)) + status.Feed
	return status
}

// showing makes a handler of an operation that gives a watch.
func (f *feeds) showing(do func(context.Context, string) (watch.Status, error)) func(context.Context, *WatchPath) (watch.Status, error) {
	return func(ctx context.Context, in *WatchPath) (watch.Status, error) {
		status, err := do(ctx, in.ID)
		return f.linked(in.Asked, status), err
	}
}

func (f *feeds) createWatch(ctx context.Context, in *createWatchInput) (watch.Issued, error) {
	spec, err := in.over(watch.Spec{})
	if err != nil {
		return watch.Issued{}, err
	}
	issued, err := f.Desk.AddWatch(ctx, spec)
	issued.Status = f.linked(in.Asked, issued.Status)
	return issued, err
}

// changeWatch makes the handler of PATCH, for which the keys that are left out keep their values, or else of PUT.
func (f *feeds) changeWatch(keep bool) func(context.Context, *changeWatchInput) (watch.Issued, error) {
	return func(ctx context.Context, in *changeWatchInput) (watch.Issued, error) {
		issued, err := f.Desk.ChangeWatch(ctx, in.ID, func(present watch.Spec) (watch.Spec, error) {
			if !keep {
				present = watch.Spec{}
			}
			return in.over(present)
		})
		issued.Status = f.linked(in.Asked, issued.Status)
		return issued, err
	}
}

// A watchList has a name of its own, since the OpenAPI document would give it that of the list of webhooks.
type watchList web.List[watch.Status]

func (f *feeds) listWatches(ctx context.Context, in *listWatchesInput) (page watchList, err error) {
	list, err := f.Watches.List(ctx)
	if err != nil {
		return page, err
	}
	last := slices.IndexFunc(list, func(w watch.Status) bool { return w.ID == in.After })
	if in.After != "" && last < 0 {
		return page, web.ErrBadAfter
	}
	page = watchList(web.PageOf(list[last+1:], in.Limit, func(w watch.Status) string { return w.ID }))
	for i, status := range page.Items {
		page.Items[i] = f.linked(in.Asked, status)
	}
	return page, nil
}

// readOnlyKeys are passed over, so that what GET gave can be edited and sent back.
var readOnlyKeys = []string{"id", "created", "feed", "webhook_status", "email_status", "unknown", "secret"}

// over lays the body's keys over a spec. A null clears its key.
func (b SpecBody) over(base watch.Spec) (spec watch.Spec, err error) {
	var given, merged map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(b.RawBody, []byte("\uFEFF")), &given) != nil || given == nil {
		return spec, huma.Error400BadRequest(`want a JSON object, such as {"ids":["ZZ/GOV/0042/land/getParcel:v2"]}`)
	}
	text, _ := json.Marshal(base) // plain data, both ways
	_ = json.Unmarshal(text, &merged)
	for key, value := range given {
		merged[strings.ToLower(key)] = value
	}
	maps.DeleteFunc(merged, func(key string, _ json.RawMessage) bool { return slices.Contains(readOnlyKeys, key) })
	text, _ = json.Marshal(merged)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&spec)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		key := strings.TrimPrefix(mismatch.Field, "Terms.")
		return spec, web.Bad(key, errors.New("want a list of strings for ids, under, used_by and alerts, and a string for the other keys"))
	}
	if err != nil {
		key := strings.TrimPrefix(err.Error(), "json: unknown field ")
		return spec, web.Bad(key, errors.New("want name, ids, under, used_by, level, alerts, webhook, format, email, digest or language"))
	}
	return spec, nil
}
