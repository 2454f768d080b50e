package web

import (
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/xrcat/xrcat/internal/model/access"
)

const (
	// keptBytes and keptReplies bound the Shared replies that are kept.
	keptBytes   = 24 << 20
	keptReplies = 512
	// keptFor divides the day so that no reply is kept over midnight in any time zone.
	keptFor = 15 * time.Minute
)

// sharedReplies keeps the latest reply to each question.
type sharedReplies struct {
	mu        sync.Mutex
	questions *simplelru.LRU[questionKey, *question]
}

type questionKey [sha256.Size]byte

// A question is a request that many may make. They take turns at it, so one makes the reply and the others find it made.
type question struct {
	askers *queue
	// size is guarded by the mutex of sharedReplies, and the rest by the turn of askers.
	size  int
	reply *heldReply
	// state is what the reply was made from, and checked the last time that state was found to be current.
	state   state
	checked time.Time
}

// A state stands for everything that a Shared reply may depend on, apart from its request.
type state struct {
	revision int64
	period   time.Time
}

func newSharedReplies() *sharedReplies {
	questions, _ := simplelru.NewLRU[questionKey, *question](keptReplies, nil) // the size is positive
	return &sharedReplies{questions: questions}
}

// share gives the kept reply to a request if it is still right, and otherwise has it made. It gives nil as run does.
func (s *Site) share(maker *replyMaker, body []byte) (*heldReply, error) {
	ctx := maker.request.Context()
	arrived := time.Now()
	q := s.traffic.shared.find(keyOf(maker.request, body))
	asking := turn{queue: q.askers}
	if err := asking.take(ctx); err != nil {
		return nil, err
	}
	defer asking.release()
	if q.reply != nil && q.checked.After(arrived) {
		return q.reply, nil
	}

	checked := time.Now()
	revision, err := s.Store.Revision(ctx)
	if err != nil {
		// The handler knows how its own clients expect to hear that the database is down.
		asking.release()
		return maker.run()
	}
	current := state{revision, s.Store.Now().Truncate(keptFor)}
	if q.reply != nil && q.state == current {
		q.checked = checked
		return q.reply, nil
	}

	maker.beforeStreaming = asking.release
	reply, err := maker.run()
	if reply != nil && reply.status == http.StatusOK && reply.header.Get("Set-Cookie") == "" && ctx.Err() == nil {
		q.reply, q.state, q.checked = reply, current, checked
		s.traffic.shared.weigh(q, cap(reply.body))
	}
	return reply, err
}

// keyOf hashes all that a handler can learn of a request and its caller.
func keyOf(r *http.Request, body []byte) questionKey {
	asked := struct {
		Method, Host, URL        string
		TLS                      bool
		Accept, Language, Cookie []string
		Body                     []byte
		Grant                    access.Grant
	}{
		Method: r.Method, Host: r.Host, URL: r.URL.String(), TLS: r.TLS != nil,
		Accept: r.Header["Accept"], Language: r.Header["Accept-Language"], Cookie: r.Header["Cookie"],
		Body: body, Grant: access.From(r.Context()),
	}
	text, _ := json.Marshal(asked) // these types always marshal
	return sha256.Sum256(text)
}

func (s *sharedReplies) find(key questionKey) *question {
	s.mu.Lock()
	defer s.mu.Unlock()
	q, known := s.questions.Get(key)
	if !known {
		q = &question{askers: newQueue(1, ordinaryQueue)}
		s.questions.Add(key, q)
	}
	return q
}

// weigh notes the size of a question's reply, and forgets the questions least recently asked until the rest fit.
func (s *sharedReplies) weigh(q *question, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q.size = size
	total := 0
	for _, kept := range s.questions.Values() {
		total += kept.size
	}
	for total > keptBytes {
		_, oldest, _ := s.questions.RemoveOldest()
		total -= oldest.size
	}
}
