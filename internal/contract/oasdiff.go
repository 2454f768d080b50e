package contract

import (
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/flatten/allof"
	"github.com/oasdiff/oasdiff/flatten/commonparams"
	"github.com/oasdiff/oasdiff/flatten/headers"
	"github.com/oasdiff/oasdiff/load"
)

const checkDeadline = 30 * time.Second

var (
	checkerConfig = sync.OnceValue(func() *checker.Config { return checker.NewConfig(checker.GetAllChecks()) })
	errUnreadable = errors.New("breaks its specification too badly")
	errTooLarge   = errors.New("is too large or too tangled")
)

// check runs oasdiff, which cannot be interrupted. Documents known to make it run for ever are
// turned away first; if another does, it is left behind, so that a harvest goes on.
func check(before, after *Contract) (checker.Changes, error) {
	type result struct {
		changes checker.Changes
		err     error
	}
	done := make(chan result, 1)
	go func() {
		changes, err := runChecks(before, after)
		done <- result{changes, err}
	}()
	select {
	case r := <-done:
		return r.changes, r.err
	case <-time.After(checkDeadline):
		return nil, errTooLarge
	}
}

// runChecks does not pass the libraries' errors on, since they can quote a document at length.
func runChecks(before, after *Contract) (changes checker.Changes, err error) {
	defer func() {
		if recover() != nil {
			changes, err = nil, errUnreadable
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
	report, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), old, changed)
	if err != nil {
		return nil, errUnreadable
	}
	return checker.CheckBackwardCompatibilityUntilLevel(checkerConfig(), report, sources, checker.INFO), nil
}

func loadOpenAPI(c *Contract) (*load.SpecInfo, error) {
	text, swagger, err := tidy(c.openAPI)
	if err != nil {
		return nil, err
	}
	loader := openapi3.NewLoader()
	loader.ReadFromURIFunc = func(*openapi3.Loader, *url.URL) ([]byte, error) { return nil, errUnreadable }
	var spec *openapi3.T
	if swagger {
		var old openapi2.T
		if err = json.Unmarshal(text, &old); err == nil {
			spec, err = openapi2conv.ToV3WithLoader(&old, loader, nil)
		}
	} else {
		spec, err = loader.LoadFromData(text)
	}
	if err != nil {
		return nil, errUnreadable
	}
	commonparams.Move(spec)
	headers.Lowercase(spec)
	if tooTangled(spec) {
		return nil, errTooLarge
	}
	// An allOf that contradicts itself cannot be merged. oasdiff then compares it as it stands.
	if merged, err := allof.MergeSpec(spec); err == nil {
		spec = merged
	}
	return &load.SpecInfo{Spec: spec, Source: &load.Source{}}, nil
}

// tooTangled measures the two places where oasdiff's work is exponential: it writes out in full
// every alternative that has no name, and multiplies the alternatives that an allOf joins.
func tooTangled(spec *openapi3.T) bool {
	t := tangle{above: map[*openapi3.Schema]bool{}}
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
