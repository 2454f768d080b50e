package contract

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/jsondiff"
	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/model/description"
)

func (c *apiComparison) compareRequestBodies(old, changed *Operation) {
	was := c.old.request(old, func(n *description.Node) *description.Node { return c.resolve(c.old, n) })
	is := c.changed.request(changed, func(n *description.Node) *description.Node { return c.resolve(c.changed, n) })
	switch {
	case !was.complete || !is.complete || was.bodies == nil && is.bodies == nil:
		return
	case was.bodies == nil && is.required:
		c.add(requiredBodyAdded.finding("The request had no body and must now have one."))
		return
	case was.bodies == nil:
		c.add(optionalBodyAdded.finding("The request can now have a body."))
		return
	case is.bodies == nil:
		c.add(bodyRemoved.finding("The request can no longer have a body."))
		return
	case is.required && !was.required:
		c.add(bodyNowRequired.finding("The request's body was optional and is now required. A request without one is refused."))
	case was.required && !is.required:
		c.add(bodyNowOptional.finding("The request's body was required and is now optional."))
	}
	if !c.affordMatching(was.bodies, is.bodies) {
		return
	}
	for _, body := range was.bodies {
		if _, taken := narrowestCovering(is.bodies, body.mediaType); !taken {
			c.add(requestMediaRemoved.finding("The request can no longer be sent as %s.", body.mediaType))
		}
	}
	for _, body := range is.bodies {
		if _, taken := narrowestCovering(was.bodies, body.mediaType); !taken {
			c.add(requestMediaAdded.finding("The request can now be sent as %s.", body.mediaType))
		}
	}
	c.followBodies(was.bodies, is.bodies, jsondiff.RequestBody, "the request")
}

// affordMatching charges the work of holding each media type against each other one.
func (c *apiComparison) affordMatching(old, changed []apiBody) bool {
	return c.budget.Spend(20 * len(old) * len(changed))
}

// followBodies has the schemas compared for each media type that both versions have.
func (c *apiComparison) followBodies(were, are []apiBody, place jsondiff.Place, where string) {
	type couple struct {
		old, changed *description.Node
		asJSON       bool
	}
	// Generators list one schema under half a dozen media types.
	seen := map[couple]bool{}
	for _, body := range jsonFirst(slices.Concat(were, are)) {
		was, inOld := narrowestCovering(were, body.mediaType)
		is, inNew := narrowestCovering(are, body.mediaType)
		key := couple{c.old.resolve(was.schema), c.changed.resolve(is.schema), isJSON(body.mediaType)}
		if inOld && inNew && !seen[key] {
			seen[key] = key.old != nil && key.changed != nil
			c.followBody(was, is, body.mediaType, place, where)
		}
	}
}

func (c *apiComparison) followBody(was, is apiBody, mediaType string, place jsondiff.Place, where string) {
	comparer := c.asText[place.Side()]
	if isJSON(mediaType) {
		comparer = c.asJSON[place.Side()]
	}
	old, changed := was.typeIn(comparer.Reader), is.typeIn(comparer.Reader)
	s := subject[*jsontype.Value]{pair: comparer.Pair(old, changed), place: where, mediaType: mediaType}
	if strings.Contains(mediaType, "*") {
		s.mediaType = jsonMedia
	}
	if isJSON(mediaType) {
		sent, taken := typegraph.Roles(place.Side(), old, changed)
		s.prove = func(message *jsontype.Value) (string, bool) {
			if message == nil || jsondiff.Refused(sent, taken, []*jsontype.Value{message}) == nil {
				return "", false
			}
			return message.JSON(), true
		}
	}
	if (was.schema == nil) != (is.schema == nil) && isJSON(mediaType) {
		r := schemaAdded
		if is.schema == nil {
			r = schemaRemoved
		}
		s.ruleName = func(typegraph.Rule, string) string { return string(place) + "-" + r.Name }
	}
	c.follow(s, place)
	if mediaType == formMedia {
		c.compareFieldStyles(was, is, old, changed)
	}
}

func (c *apiComparison) compareFieldStyles(was, is apiBody, old, changed *jsontype.Type) {
	were, are := old.Expand().Intended(), changed.Expand().Intended()
	if len(were) != 1 || len(are) != 1 {
		return
	}
	for _, name := range were[0].Names {
		if are[0].Declaration(name) != nil && c.budget.Spend(20+len(were[0].Names)) {
			c.compareStyles(was.field(name), is.field(name), were[0].Member(name), are[0].Member(name))
		}
	}
}

// responsesOf gives an operation's responses by their status, which can be a range such as 2XX, or DEFAULT.
func (c *apiComparison) responsesOf(o *Operation) map[string]*description.Node {
	responses := map[string]*description.Node{}
	for listed := range o.node.Get("responses").Children() {
		if c.budget.Spend(5) && !strings.HasPrefix(listed.Name, "x-") && listed.Name != "" {
			responses[strings.ToUpper(listed.Name)] = listed
		}
	}
	return responses
}

func isSuccess(status string) bool { return status[0] == '2' }

func (c *apiComparison) compareResponses(old, changed *Operation) {
	were, are := c.responsesOf(old), c.responsesOf(changed)
	var addedSuccess, keptSuccess bool
	for _, status := range slices.Sorted(maps.Keys(are)) {
		exact := cmp.Or(were[status], were[status[:1]+"XX"])
		keptSuccess = keptSuccess || isSuccess(status) && exact != nil
		switch {
		case exact != nil:
			c.compareResponse(old, changed, exact, are[status], true)
		case isSuccess(status):
			addedSuccess = true
			c.add(successAdded.finding("The operation can now answer with the status %s, which a client may not take for success.", are[status].Name))
		default:
			c.add(failureAdded.finding("The operation can now answer with the status %s.", are[status].Name))
			if were["DEFAULT"] != nil {
				c.compareResponse(old, changed, were["DEFAULT"], are[status], false)
			}
		}
	}
	for _, status := range slices.Sorted(maps.Keys(were)) {
		gone := successRemoved.finding("The operation no longer answers with the status %s.", were[status].Name)
		switch {
		case are[status] != nil:
		case are[status[:1]+"XX"] != nil:
			c.compareResponse(old, changed, were[status], are[status[:1]+"XX"], true)
		case !isSuccess(status):
			c.add(failureRemoved.finding("The operation no longer answers with the status %s.", were[status].Name))
		case keptSuccess && !addedSuccess: // every success that can still come is one that clients know
			gone.Level = Info
			c.add(gone)
		default:
			gone.Message += " A client that waits for it gets another."
			c.add(gone)
		}
	}
}

// compareResponse compares two responses. If the old one only stood in as the default, just their schemas are compared.
func (c *apiComparison) compareResponse(old, changed *Operation, oldListed, newListed *description.Node, whole bool) {
	was, is := c.resolve(c.old, oldListed), c.resolve(c.changed, newListed)
	were, are := c.old.responseBodies(old, was), c.changed.responseBodies(changed, is)
	if was == nil || is == nil || !c.affordMatching(were, are) {
		return
	}
	where := "the " + clip(newListed.Name, 20) + " response"
	c.followBodies(were, are, jsondiff.ResponseBody, where)
	if whole {
		c.compareHeaders(was, is, where)
		c.compareResponseMedia(were, are, where)
	}
}

func (c *apiComparison) compareResponseMedia(were, are []apiBody, where string) {
	for _, body := range were {
		wider, covered := narrowestCovering(are, body.mediaType)
		narrower := slices.IndexFunc(are, func(other apiBody) bool { return covers(body.mediaType, other.mediaType) })
		switch {
		case narrower >= 0 && !covered:
			c.add(responseMediaNarrowed.finding("In %s, the media type was %s and is now %s.", where, body.mediaType, are[narrower].mediaType))
		case narrower >= 0:
		case covered:
			c.add(responseMediaWidened.finding("In %s, the media type was %s and can now be any of %s.", where, body.mediaType, wider.mediaType))
		default:
			c.add(responseMediaRemoved.finding("In %s, the media type %s is gone. A client that asks for it does not get it.", where, body.mediaType))
		}
	}
	for _, body := range are {
		related := func(other apiBody) bool {
			return covers(other.mediaType, body.mediaType) || covers(body.mediaType, other.mediaType)
		}
		if !slices.ContainsFunc(were, related) {
			c.add(responseMediaAdded.finding("In %s, the media type %s is new.", where, body.mediaType))
		}
	}
}
