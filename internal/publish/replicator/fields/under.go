package fields

import (
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/replicator"
)

// Under is a translation that replicates only some instances, classes or members, so that several sources can feed one
// catalogue.
type Under []catalog.ID

// Covers is part of replicator.Translation.
func (u Under) Covers(key replicator.Key) bool { return slices.ContainsFunc(u, catalog.ID(key).Under) }

// Narrow is part of replicator.Translation.
func (Under) Narrow(item replicator.Item) replicator.Fields { return item.Fields }
