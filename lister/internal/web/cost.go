package web

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
)

// A Cost says how a route's replies are made when many callers come at once.
//
// Unless the cost is Direct, the handler writes into memory, and the client is served from there when the
// handler has returned. So a slow client holds neither the database nor a turn, and the reply gets an ETag.
type Cost int

const (
	// Ordinary replies read a page or a record. They take turns, so that a crowd leaves room for the feed.
	Ordinary Cost = iota
	// Unqueued replies never wait for a turn. They are the feed, and routes that spend their time waiting.
	Unqueued
	// Heavy replies read the whole catalogue or compare descriptions. Few are made at a time.
	Heavy
	// Shared replies are Heavy, and are kept for everyone who asks the same until the database changes.
	// They may depend only on the request, the grant, the database and the date.
	Shared
	// Direct handlers write to the client themselves.
	Direct
)

// Unqueued gives the rule with that cost.
func (r Rule) Unqueued() Rule { return r.Costing(Unqueued) }

// Heavy gives the rule with that cost.
func (r Rule) Heavy() Rule { return r.Costing(Heavy) }

// Shared gives the rule with that cost.
func (r Rule) Shared() Rule { return r.Costing(Shared) }

// Costing gives the rule with a cost.
func (r Rule) Costing(cost Cost) Rule {
	r.Cost = cost
	return r
}

// costOf chooses a cost for a route whose rule names none.
func costOf(pattern string, rule Rule) Cost {
	switch {
	case rule.Cost != Ordinary:
		return rule.Cost
	case isQuiet(pattern), !strings.HasPrefix(pattern, "GET "):
		return Direct
	case rule.Open: // such a route reads no records
		return Unqueued
	}
	return Ordinary
}

// Crowd holds the limits that keep the lister working under many callers. A zero field has its default.
type Crowd struct {
	// MaxHeavy is how many heavy replies are made at a time for anonymous callers. Registered clients
	// have as many turns of their own, and so has the administrator.
	MaxHeavy int
	// HeavyQueue is how many requests may wait for those turns.
	HeavyQueue int
	// StallTimeout is how long a client may leave its reply unread.
	StallTimeout time.Duration
	// AnonymousRateLimit is the requests a minute that one address may make without registering. By default there is no limit.
	AnonymousRateLimit int
	// TrustedProxies are the addresses whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
}

const (
	// ordinaryTurns is well below the store's connections for callers, so the feed always finds one.
	ordinaryTurns = 6
	ordinaryQueue = 1000
)

// traffic is the state behind Answer.
type traffic struct {
	ordinary                             *queue
	anonymous, registered, administrator *queue
	shared                               *sharedReplies
	outbox                               outbox
	stallTimeout                         time.Duration
}

func newTraffic(limits Crowd) *traffic {
	halfTheProcessors := min(max(runtime.GOMAXPROCS(0)/2, 1), 4)
	turns := cmp.Or(limits.MaxHeavy, halfTheProcessors)
	length := cmp.Or(limits.HeavyQueue, 64)
	return &traffic{
		ordinary:      newQueue(ordinaryTurns, ordinaryQueue),
		anonymous:     newQueue(turns, length),
		registered:    newQueue(turns, length),
		administrator: newQueue(turns, length),
		shared:        newSharedReplies(),
		outbox:        outbox{room: outboxBytes},
		stallTimeout:  cmp.Or(limits.StallTimeout, 30*time.Second),
	}
}

// queueFor gives the queue that a request waits in, or nil if it need not wait.
func (t *traffic) queueFor(cost Cost, grant access.Grant) *queue {
	switch {
	case cost == Unqueued, cost == Ordinary && grant.Admin:
		return nil
	case cost == Ordinary:
		return t.ordinary
	case grant.Admin:
		return t.administrator
	case grant.Client != "":
		return t.registered
	}
	return t.anonymous
}

// Answer makes and sends a handler's replies at a cost. Handle does this for every route. A Direct route calls
// it when the cost depends on the request. If refuse is nil, a refusal is a problem document.
func (s *Site) Answer(cost Cost, refuse Refusal, handler http.Handler) http.Handler {
	if cost == Direct {
		return handler
	}
	if refuse == nil {
		refuse = func(w http.ResponseWriter, _ *http.Request, status int, reason string) {
			WriteProblem(w, status, reason)
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The body is read first, so that a client who sends it slowly holds no turn.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			refuseBody(w, r, refuse, err)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))

		maker := &replyMaker{traffic: s.traffic, client: w, request: r, handler: handler}
		maker.queue = s.traffic.queueFor(cost, access.From(r.Context()))
		var made *heldReply
		if cost == Shared {
			made, err = s.share(maker, body)
		} else {
			made, err = maker.run()
		}
		switch {
		case errors.Is(err, errBusy):
			w.Header().Set("Retry-After", strconv.Itoa(retryAfterSeconds))
			refuse(w, r, http.StatusServiceUnavailable, err.Error())
		case err != nil:
			problem := s.Problem(r.Context(), err)
			refuse(w, r, problem.GetStatus(), problem.Error())
		case made != nil: // otherwise the reply was too long to hold, and has been sent
			s.traffic.send(w, r, made)
		}
	})
}

func refuseBody(w http.ResponseWriter, r *http.Request, refuse Refusal, err error) {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, r, http.StatusRequestEntityTooLarge, "the request is too large: see --max-request")
		return
	}
	refuse(w, r, http.StatusBadRequest, "the request's body was cut short: send it again")
}
