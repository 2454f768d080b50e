package web

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// outboxBytes bounds the memory of the long replies that clients are still reading.
	outboxBytes = 80 << 20
	// deliveryBytes is what the buffers of one delivery take, and streamBytes what a stream's handler is taken to hold.
	deliveryBytes = 96 << 10
	streamBytes   = 12 << 20
	// youngDelivery is how long a delivery is safe from being dropped, so that a burst of quick readers loses nobody.
	youngDelivery = time.Second
)

// An outbox counts the memory that slow clients hold. When it is full, it drops the client who has read nothing
// for longest. Refusing the newcomer instead would let stalled clients shut everyone out.
type outbox struct {
	mu         sync.Mutex
	room       int
	deliveries []*delivery
	// readers counts the deliveries of each reply. A shared reply takes its memory once.
	readers map[*heldReply]int
}

// A delivery writes one reply to one client.
type delivery struct {
	outbox *outbox
	client http.ResponseWriter
	// reply is nil for a stream.
	reply           *heldReply
	began, lastRead time.Time
	ended           bool
}

// begin counts a delivery, which the caller must end.
func (o *outbox) begin(client http.ResponseWriter, reply *heldReply) *delivery {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	d := &delivery{outbox: o, client: client, reply: reply, began: now, lastRead: now}
	if o.readers == nil {
		o.readers = map[*heldReply]int{}
	}
	o.deliveries = append(o.deliveries, d)
	o.readers[reply]++
	o.room -= o.weight(d)
	for o.room < 0 {
		slowest := o.slowest(now)
		if slowest == nil {
			break
		}
		o.remove(slowest)
		setWriteDeadline(slowest.client, now) // fails the write that it is waiting in
	}
	return d
}

// weight is the memory that ending a delivery would free.
func (o *outbox) weight(d *delivery) int {
	switch {
	case d.reply == nil:
		return streamBytes
	case o.readers[d.reply] == 1:
		return deliveryBytes + cap(d.reply.body)
	}
	return deliveryBytes
}

func (o *outbox) slowest(now time.Time) (slowest *delivery) {
	for _, d := range o.deliveries {
		if now.Sub(d.began) > youngDelivery && (slowest == nil || d.lastRead.Before(slowest.lastRead)) {
			slowest = d
		}
	}
	return slowest
}

func (o *outbox) remove(d *delivery) {
	if d.ended {
		return
	}
	d.ended = true
	o.room += o.weight(d)
	o.deliveries = slices.DeleteFunc(o.deliveries, func(other *delivery) bool { return other == d })
	o.readers[d.reply]--
	if o.readers[d.reply] == 0 {
		delete(o.readers, d.reply)
	}
}

func (d *delivery) end() {
	d.outbox.mu.Lock()
	defer d.outbox.mu.Unlock()
	d.outbox.remove(d)
}

// Write breaks off the connection of a client who was dropped, so that a part cannot pass for the whole.
func (d *delivery) Write(p []byte) (written int, err error) {
	for part := range slices.Chunk(p, piece) {
		if !d.proceed() {
			panic(http.ErrAbortHandler)
		}
		n, err := d.client.Write(part)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// proceed notes that the client has taken all that was written, and reports whether it may have more.
func (d *delivery) proceed() bool {
	d.outbox.mu.Lock()
	defer d.outbox.mu.Unlock()
	d.lastRead = time.Now()
	return !d.ended
}
