package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/xrcat/xrcat/internal/collect/harvest"
)

// jobTakerName is the actor on every member that takes jobs. A message to it is a job as JSON,
// or null for a greeting. Its answer is the reply as a line of JSON, and then the body as it is.
const jobTakerName = "hands"

// A wireReply is a reply with the one part of its fault that the fault's own JSON leaves out.
type wireReply struct {
	harvest.Reply
	RetryAfter time.Duration `json:"RetryAfter,omitempty"`
}

func (n *Node) serve(c actor.Context) {
	message, ok := c.Message().(*wrapperspb.BytesValue)
	var job *harvest.Job
	if !ok || json.Unmarshal(message.GetValue(), &job) != nil || n.conflictsWith(c.Sender().GetAddress()) {
		return
	}
	root, sender := c.ActorSystem().Root, c.Sender()
	go func() {
		var reply wireReply
		if job != nil {
			ctx, cancel := context.WithTimeout(context.Background(), n.config.Timeout+2*time.Minute)
			defer cancel()
			reply.Reply = n.collector.Do(ctx, *job)
			n.jobs.Add(1)
		}
		if reply.Fault != nil {
			reply.RetryAfter = reply.Fault.RetryAfter
		}
		body := reply.Body
		reply.Body = nil
		head, _ := json.Marshal(reply) // plain data
		root.Send(sender, wrapperspb.Bytes(slices.Concat(head, []byte{'\n'}, body)))
	}()
}

// request sends a job to a member. ok is false if no reply came.
func (n *Node) request(ctx context.Context, address string, job *harvest.Job, patience time.Duration) (reply harvest.Reply, ok bool) {
	message, _ := json.Marshal(job) // plain data
	future := n.cluster.ActorSystem.Root.RequestFuture(actor.NewPID(address, jobTakerName), wrapperspb.Bytes(message), patience)
	answers := make(chan []byte, 1)
	go func() {
		result, _ := future.Result()
		answer, _ := result.(*wrapperspb.BytesValue)
		answers <- answer.GetValue()
	}()
	select {
	case <-ctx.Done():
		return reply, false
	case answer := <-answers:
		head, body, _ := bytes.Cut(answer, []byte{'\n'})
		var received wireReply
		ok = json.Unmarshal(head, &received) == nil
		received.Body = body
		if received.Fault != nil {
			received.Fault.RetryAfter = received.RetryAfter
		}
		return received.Reply, ok
	}
}
