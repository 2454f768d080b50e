package main

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// sendBuffer bounds what the kernel holds for one client. Left alone it grows to megabytes, and then
	// a client that reads slowly cannot be told from one that has stopped.
	sendBuffer = 128 << 10
	// requestGrace is how long a connection is given to bring its request before it counts as idle.
	requestGrace = time.Second
)

// connections bounds a server's open connections. A new one is always let in, and an old one is closed for it.
// Turning newcomers away would let anyone shut out the feed and the probes by holding connections open.
type connections struct {
	limit int

	mu   sync.Mutex
	open map[net.Conn]connectionState
}

type connectionState struct {
	// busy is true while a request is being answered.
	busy  bool
	since time.Time
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, open: map[net.Conn]connectionState{}}
}

// track is the server's ConnState.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // closing TLS itself would wait for the client
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_, known := c.open[conn]
	switch {
	case state == http.StateNew:
		if len(c.open) >= c.limit {
			c.closeOne()
		}
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.SetWriteBuffer(sendBuffer) // the connection works without it
		}
		c.open[conn] = connectionState{since: time.Now()}
	case state == http.StateClosed, state == http.StateHijacked:
		delete(c.open, conn)
	case known:
		c.open[conn] = connectionState{busy: state == http.StateActive, since: time.Now()}
	}
}

// closeOne closes the connection that has been idle longest. If none is idle, it closes the oldest request's.
func (c *connections) closeOne() {
	var (
		chosen     net.Conn
		chosenIdle bool
	)
	graceEnded := time.Now().Add(-requestGrace)
	for conn, state := range c.open {
		idle := !state.busy && state.since.Before(graceEnded)
		older := state.since.Before(c.open[chosen].since)
		if chosen == nil || idle && !chosenIdle || idle == chosenIdle && older {
			chosen, chosenIdle = conn, idle
		}
	}
	delete(c.open, chosen)
	_ = chosen.Close()
}
