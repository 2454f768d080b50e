package contract

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
)

const checkDeadline = 30 * time.Second

var (
	checkerConfig = sync.OnceValue(func() *checker.Config { return checker.NewConfig(checker.GetAllChecks()) })
	errUnreadable = errors.New("breaks its specification too badly")
	errTooLarge   = errors.New("is too large or too tangled")
)

// check runs oasdiff, which cannot be interrupted. Documents known to make it run for ever are
// turned away first; if another does, it is left behind, so that a harvest goes on.
func check(before, after *Contract) (Findings, error) {
	type result struct {
		findings Findings
		err      error
	}
	done := make(chan result, 1)
	go func() {
		findings, err := runChecks(before, after)
		done <- result{findings, err}
	}()
	select {
	case r := <-done:
		return r.findings, r.err
	case <-time.After(checkDeadline):
		return nil, errTooLarge
	}
}

// runChecks does not pass the libraries' errors on, since they can quote a document at length.
func runChecks(before, after *Contract) (findings Findings, err error) {
	defer func() {
		if recover() != nil {
			findings, err = nil, errUnreadable
		}
	}()
	old, err := loadOpenAPI(before)
	if err != nil {
		return nil, err
	}
	changed, err := loadOpenAPI(after)
	if err != nil {
		return nil, err
	}
	align(old, changed)
	if tooTangled(old) || tooTangled(changed) {
		return nil, errTooLarge
	}
	report, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), flatten(old), flatten(changed))
	if err != nil {
		return nil, errUnreadable
	}
	for _, change := range checker.CheckBackwardCompatibilityUntilLevel(checkerConfig(), report, sources, checker.INFO) {
		findings = append(findings, oasdiffFinding(change))
	}
	return append(findings, compareStyles(old, changed)...), nil
}

// tooTangled measures the places where oasdiff's work is exponential: it writes out in full every
// alternative that has no name, multiplies the alternatives that an allOf joins, and merges anew
// whatever the parts of an allOf say of one property.
func tooTangled(spec *openapi3.T) bool {
	t := tangle{above: map[*openapi3.Schema]bool{}, merging: map[string]bool{}}
	err := spec.WalkSchemas(func(_ string, s *openapi3.SchemaRef) error {
		if s.Value == nil {
			return nil
		}
		alternatives := slices.Concat(s.Value.OneOf, s.Value.AnyOf)
		for _, alternative := range alternatives {
			if alternative.Ref == "" {
				t.work += len(alternatives) / 4
				t.unroll(alternative)
			}
		}
		if len(s.Value.AllOf) > 0 {
			t.merge([]*openapi3.Schema{s.Value})
		}
		if len(s.Value.AllOf) > 0 && t.combinations(s) > maxCombinations || t.work > maxTangle {
			return errTooLarge
		}
		return nil
	})
	return err != nil
}

const (
	maxTangle       = 200_000
	maxCombinations = 1000
)

type tangle struct {
	work  int
	above map[*openapi3.Schema]bool
	// merging holds the sets of schemas whose merge is under way.
	merging map[string]bool
}

func (t *tangle) enter(s *openapi3.SchemaRef) bool {
	if t.work++; s == nil || s.Value == nil || t.above[s.Value] || t.work > maxTangle {
		return false
	}
	t.above[s.Value] = true
	return true
}

func (t *tangle) unroll(s *openapi3.SchemaRef) {
	if s == nil || !t.enter(s) {
		return
	}
	v := s.Value
	single := openapi3.SchemaRefs{v.Items, v.Not, v.AdditionalProperties.Schema, v.Contains, v.If, v.Then, v.Else, v.PropertyNames}
	children := slices.Concat(single, v.OneOf, v.AnyOf, v.AllOf, v.PrefixItems)
	for _, named := range []openapi3.Schemas{v.Properties, v.PatternProperties, v.DependentSchemas} {
		children = slices.AppendSeq(children, maps.Values(named))
	}
	for _, child := range children {
		t.unroll(child)
	}
	delete(t.above, v)
}

func (t *tangle) merge(parts []*openapi3.Schema) {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = fmt.Sprintf("%p", part)
	}
	slices.Sort(names)
	key := strings.Join(names, "")
	if t.work += len(parts); t.merging[key] || t.work > maxTangle {
		return
	}
	t.merging[key] = true
	defer delete(t.merging, key)
	with := func(set []*openapi3.Schema, s *openapi3.SchemaRef) []*openapi3.Schema {
		if s == nil || s.Value == nil || slices.Contains(set, s.Value) {
			return set
		}
		return append(set, s.Value)
	}
	said := map[string][]*openapi3.Schema{}
	for i := 0; i < len(parts) && t.work <= maxTangle; i++ {
		t.work += len(parts[i].AllOf) + len(parts[i].Properties)/8
		for _, part := range parts[i].AllOf {
			parts = with(parts, part)
		}
		for name, property := range parts[i].Properties {
			said[name] = with(said[name], property)
		}
		said["[]"] = with(said["[]"], parts[i].Items)
	}
	for _, set := range said {
		if len(set) > 1 {
			t.merge(set)
		}
	}
}

func (t *tangle) combinations(s *openapi3.SchemaRef) int {
	if !t.enter(s) {
		return 1
	}
	product := max(1, len(s.Value.OneOf))
	for _, part := range s.Value.AllOf {
		product = min(product*t.combinations(part), maxCombinations+1)
	}
	delete(t.above, s.Value)
	return product
}
