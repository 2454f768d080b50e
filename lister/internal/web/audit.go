package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
)

// auditWithin is how long the record of an act may take, whether or not its caller still waits.
const auditWithin = time.Minute

// objectFields are the parameters by which a form or a query names what it changes. No other is recorded.
var objectFields = []string{"id", "client", "name", "pool", "under", "scope"}

// isAudited tells the routes whose changes are recorded. What a replicator sends a mirror is in the change log.
func isAudited(pattern string, rule Rule) bool {
	return rule.Admin || slices.Contains(rule.Scopes, access.Annotate) ||
		strings.Contains(pattern, " /admin/") && !slices.Contains(rule.Scopes, access.Replicate)
}

// audit records a change before its reply is sent.
func (e *exchange) audit() {
	object, declined := e.call.Outcome()
	if declined {
		return
	}
	r := e.request
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), auditWithin)
	defer cancel()
	act := access.Act{
		Who: cmp.Or(e.client, access.Nobody), From: addressOf(r).String(), What: strings.ReplaceAll(r.Pattern, "...}", "}"),
		Object: cmp.Or(object, objectOf(r)), Request: e.id,
	}
	if err := e.site.Store.RecordAct(ctx, act); err != nil {
		e.site.Log.ErrorContext(ctx, "a change was made, but could not be recorded", "id", e.id, "what", act.What, "object", act.Object, "error", err)
	}
}

func objectOf(r *http.Request) string {
	var parts []string
	for part := range strings.SplitSeq(r.Pattern, "/") {
		if strings.HasPrefix(part, "{") {
			parts = append(parts, r.PathValue(strings.Trim(part, "{.}")))
		}
	}
	query := r.URL.Query()
	for _, name := range objectFields {
		if value := cmp.Or(r.PostForm.Get(name), query.Get(name)); value != "" {
			parts = append(parts, value)
		}
	}
	return strings.Join(parts, " ")
}

// touchedByReply takes the id in a reply for the object of the change, as that of something new.
func touchedByReply[O any](ctx context.Context, output *O) {
	var reply struct{ Body struct{ ID json.RawMessage } }
	if text, err := json.Marshal(output); err == nil && json.Unmarshal(text, &reply) == nil && reply.Body.ID != nil {
		access.Touched(ctx, strings.Trim(string(reply.Body.ID), `"`))
	}
}
