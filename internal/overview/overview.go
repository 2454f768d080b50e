// Package overview asks providers live.
package overview

import (
	"context"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/harvest"
	"github.com/xrcat/xrcat/internal/ops"
)

// Config is the collector's means of asking.
type Config struct {
	// Do makes a call through the collector's client and limits. It is nil in a process that does not collect.
	Do      func(context.Context, harvest.Job) harvest.Reply
	Breaker ops.BreakerPolicy
	// Exclude lists the members and subsystems never to ask.
	Exclude []catalog.ID
}

// A Service asks.
type Service struct{}
