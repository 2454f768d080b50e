package harvest

import (
	"context"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
)

// judge lists the services that their new description breaks. Each pair of documents is
// compared once, however many services share it.
func (s *shelf) judge(ctx context.Context, changes []catalog.Change, stored map[catalog.ID]catalog.Record) (broken []catalog.ID, err error) {
	compared := map[[2]catalog.Digest]contract.Findings{}
	for _, change := range changes {
		pair := [2]catalog.Digest{stored[change.ID].Description, change.Data.Description}
		if change.Op != catalog.Changed || pair[0] == "" || pair[1] == "" || pair[0] == pair[1] {
			continue
		}
		findings, done := compared[pair]
		if !done {
			if findings, err = s.compare(ctx, pair[0], pair[1]); err != nil {
				return nil, err
			}
			compared[pair] = findings
		}
		if service := change.ID.Service(); findings.For(service.Code, service.Version).Breaking() {
			broken = append(broken, change.ID)
		}
	}
	return broken, nil
}

// compare has no findings where the stored document cannot be read, which never stops a harvest.
func (s *shelf) compare(ctx context.Context, before, after catalog.Digest) (findings contract.Findings, err error) {
	oldBody, err := s.body(ctx, before)
	if err != nil {
		return nil, err
	}
	newBody, err := s.body(ctx, after)
	if err != nil {
		return nil, err
	}
	s.h.cpu <- struct{}{}
	defer func() { <-s.h.cpu }()
	old, _ := s.h.Reader.Read(oldBody)
	if changed, _ := s.h.Reader.Read(newBody); old != nil && changed != nil {
		return contract.Compare(ctx, old, changed)
	}
	return findings, nil
}
