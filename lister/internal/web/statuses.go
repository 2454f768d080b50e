package web

import (
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
)

// undeclaredStatus is logged when an operation answers with a status that the OpenAPI document does not give it.
// Tests fail on it. The remedy is to add the status to ownStatuses.
const undeclaredStatus = "the OpenAPI document does not declare this status"

// ownStatuses holds, by an operation's id, the statuses that do not follow from its form.
var ownStatuses = map[string][]int{
	"get-changes": {404, 410}, "get-admin-mirror-changes": {409, 410},
	"get-members": {410}, "get-subsystems": {410}, "get-services": {410}, "get-servers": {410}, "get-organizations": {410},
	"get-overview-by-id": {502, 504}, "get-detail": {502, 504},
	"add-client": {409}, "set-client": {409}, "put-annotations": {409, 412}, "post-redaction": {409}, "skip-webhook": {409, 410},
	"create-watch": {409}, "change-watch": {409}, "replace-watch": {409}, "ask-to-confirm": {409}, "get-watch-feed": {403},
	"test-watch-webhook": {409}, "rotate-watch-webhook": {409}, "resume-watch-webhook": {409}, "get-changes-atom": {404},
	"post-mirror-records": {409}, "post-mirror-descriptions": {409},
}

// meanings describe each status in the OpenAPI document.
var meanings = map[int]string{
	http.StatusNotModified:           "It has not changed since the ETag in If-None-Match",
	http.StatusBadRequest:            "The query or the body cannot be read",
	http.StatusUnauthorized:          "A token is needed, or the one that was sent is wrong or revoked",
	http.StatusForbidden:             "The caller lacks the right",
	http.StatusNotFound:              "There is no such thing that the caller may see, or /admin is off",
	http.StatusRequestTimeout:        "The body came too slowly",
	http.StatusConflict:              "The present state does not allow it",
	http.StatusGone:                  "The cursor no longer holds: read again from the start",
	http.StatusPreconditionFailed:    "It has changed since the ETag in If-Match",
	http.StatusRequestEntityTooLarge: "The body is too large",
	http.StatusUnsupportedMediaType:  "The body is not of a type that this operation reads",
	http.StatusUnprocessableEntity:   "A parameter or a value is wrong or unknown",
	http.StatusTooManyRequests:       "The caller is past a limit: see Retry-After",
	http.StatusInternalServerError:   "A fault in xrcat, whose log has the cause",
	http.StatusBadGateway:            "The provider failed, or gave an answer that cannot be read",
	http.StatusServiceUnavailable:    "It cannot be answered just now, as when the database is down",
	http.StatusGatewayTimeout:        "The provider did not answer in time",
}

// declareStatuses adds to an operation every status that it can give: its own, and those that
// follow from its rule, its method, its parameters and its body.
func (s *Site) declareStatuses(op *huma.Operation, rule Rule) {
	statuses := append([]int{
		http.StatusBadRequest, http.StatusUnauthorized, http.StatusUnprocessableEntity, http.StatusTooManyRequests,
		http.StatusInternalServerError, http.StatusServiceUnavailable,
	}, ownStatuses[op.OperationID]...)
	if op.Method == http.MethodGet {
		statuses = append(statuses, http.StatusNotModified)
	}
	if len(rule.Scopes) > 0 || op.Method != http.MethodGet { // a change can also be refused as sent from another site
		statuses = append(statuses, http.StatusForbidden)
	}
	if rule.Admin || slices.ContainsFunc(op.Parameters, func(p *huma.Param) bool { return p.In == "path" }) {
		statuses = append(statuses, http.StatusNotFound)
	}
	if op.RequestBody != nil {
		statuses = append(statuses, http.StatusRequestTimeout, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType)
	}
	problem := s.API.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[huma.ErrorModel](), true, "")
	for _, status := range statuses {
		response := &huma.Response{Description: meanings[status]}
		if status != http.StatusNotModified {
			response.Content = map[string]*huma.MediaType{"application/problem+json": {Schema: problem}}
		}
		op.Responses[strconv.Itoa(status)] = response
	}
}

// checkDeclared keeps the document true to what an operation has just answered.
func (s *Site) checkDeclared(r *http.Request, status int) {
	op := s.operations[r.Pattern]
	if op != nil && status != 0 && op.Responses[strconv.Itoa(status)] == nil {
		s.Log.WarnContext(r.Context(), undeclaredStatus, "route", r.Pattern, "status", status)
	}
}
