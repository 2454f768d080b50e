package usagesync

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// maxVersions is how many of a service's latest entries are searched for descriptions.
const maxVersions = 20

// operationsOf gives a service's REST operations. They are worked out once in a run, and only for services that are called.
func (s *Sync) operationsOf(ctx context.Context, service catalog.ID) (*usage.Operations, error) {
	load := sync.OnceValues(func() (*usage.Operations, error) { return s.loadOperations(ctx, service) })
	shared, _ := s.operations.LoadOrStore(service, load)
	operations, err := shared.(func() (*usage.Operations, error))()
	if err != nil {
		return nil, notStored(err)
	}
	return operations, nil
}

// loadOperations reads the descriptions that a service has had in the days that are read.
// Calls are read days after they were made, and their operation may have been removed since.
func (s *Sync) loadOperations(ctx context.Context, service catalog.ID) (*usage.Operations, error) {
	entries, err := s.Store.Latest(ctx, 0, queries.History(service), maxVersions)
	if err != nil {
		return nil, err
	}
	var digests []catalog.Digest
	for _, entry := range entries {
		digest := entry.Data.Description
		if entry.Data.Type != catalog.SOAP && digest != "" && !slices.Contains(digests, digest) {
			digests = append(digests, digest)
		}
		if entry.Time.Before(s.firstDay().Start()) {
			break
		}
	}
	var names []string
	for _, digest := range digests {
		stored, err := s.Store.Description(ctx, digest)
		if errors.Is(err, errkind.ErrNotFound) { // it was redacted
			continue
		}
		if err != nil {
			return nil, err
		}
		document, err := s.Descriptions.Read(stored.Body)
		if err != nil { // the calls still count for the service
			continue
		}
		for _, operation := range contract.Analyse(document).Operations {
			names = append(names, operation.Name)
		}
	}
	return usage.NewOperations(names), nil
}
