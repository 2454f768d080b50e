package proof

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/testkit/referee"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the random contracts and edits")
	effort = flag.Int("effort", 1, "how many times the usual number of edits to try, in that many times larger files")
	keep   = flag.String("keep", "", "folder in which to save the two files of each failure")
)

// What one unit of effort buys.
const (
	generatedContracts = 120
	largestRealFile    = 60 << 10
	editsOfARealFile   = 2
)

// A draft is a contract that can be edited.
type draft interface {
	// narrow picks a field that a request or a response can hold, and edits it so that the narrow version allows
	// fewer messages than the wide one. It gives an empty name if it finds no field.
	narrow(random *rand.Rand, side string) (name, wide, narrow string)
	// rewrite says one thing in other words, and gives the name of the rewrite, or "" if it found nothing to apply it to.
	rewrite(random *rand.Rand) string
	String() string
}

type format struct {
	generate func(*rand.Rand) string
	open     func(text string) draft
}

var formats = map[string]format{"wsdl": {generateWSDL, openWSDL}, "openapi": {generateAPI, openAPI}}

type source struct{ name, text string }

// eachCollection runs a test for the generated contracts of each format, and for its real ones.
func eachCollection(t *testing.T, test func(t *testing.T, random *rand.Rand, open func(string) draft, sources []source)) {
	t.Parallel()
	for name, f := range formats {
		t.Run(name+"/generated", func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(*seed, 1))
			sources := make([]source, generatedContracts**effort)
			for i := range sources {
				sources[i] = source{fmt.Sprint("contract ", i), f.generate(random)}
			}
			test(t, random, f.open, sources)
		})
		t.Run(name+"/real", func(t *testing.T) {
			t.Parallel()
			test(t, rand.New(rand.NewPCG(*seed, 2)), f.open, realContracts(t, name))
		})
	}
}

func realContracts(t *testing.T, folder string) (sources []source) {
	samples := os.Getenv("XRCAT_SAMPLES")
	if samples == "" {
		t.Skip("XRCAT_SAMPLES does not name the folder of real descriptions")
	}
	paths, err := filepath.Glob(filepath.Join(samples, "corpus", folder, "*"))
	if len(paths) == 0 {
		t.Fatalf("%s has no corpus/%s: %v", samples, folder, err)
	}
	for _, path := range paths {
		text := must(description.Unicode(must(os.ReadFile(path))))
		for range editsOfARealFile * *effort {
			if len(text) <= largestRealFile**effort {
				sources = append(sources, source{filepath.Base(path), text})
			}
		}
	}
	return sources
}

func TestBreakingEditsAreFoundAndProved(t *testing.T) {
	eachCollection(t, func(t *testing.T, random *rand.Rand, open func(string) draft, sources []source) {
		validator := referee.Start(t)
		var edits, proved, witnesses int
		for _, s := range sources {
			side := pick(random, "request", "response")
			edit, old, changed := open(s.text).narrow(random, side)
			if edit == "" {
				continue
			}
			if side == "response" { // a response breaks its readers by allowing more
				old, changed = changed, old
			}
			trial := trial{t, fmt.Sprintf("%s, %s, %s", s.name, side, edit), old, changed}
			findings := trial.compare()
			if !findings.Breaking() {
				trial.fail("nothing breaks: %v", findings)
			}
			confirmed := trial.confirm(validator, findings)
			edits++
			witnesses += confirmed
			proved += min(confirmed, 1)
			if confirmed == 0 {
				t.Logf("%s has no witness%s", trial.name, trial.save())
			}
		}
		t.Logf("%d of %d edits were proved, by %d witnesses", proved, edits, witnesses)
		if proved*10 < edits*9 || edits < len(sources)/2 {
			t.Errorf("want a witness for 90%% of the edits, and an edit in half of the %d contracts", len(sources))
		}
	})
}

func TestRewritesBreakNothing(t *testing.T) {
	eachCollection(t, func(t *testing.T, random *rand.Rand, open func(string) draft, sources []source) {
		applied := 0
		for _, s := range sources {
			d := open(s.text)
			var rewrites []string
			for range 1 + random.IntN(8) {
				if name := d.rewrite(random); name != "" {
					rewrites = append(rewrites, name)
				}
			}
			applied += len(rewrites)
			trial := trial{t, s.name + ", " + strings.Join(rewrites, ", "), s.text, d.String()}
			if random.IntN(2) == 0 {
				trial.old, trial.changed = trial.changed, trial.old
			}
			if findings := trial.compare(); findings.Breaking() {
				trial.fail("%v", findings[0])
			}
		}
		t.Logf("%d rewrites in %d contracts", applied, len(sources))
		if applied < len(sources) {
			t.Error("so few rewrites prove little")
		}
	})
}

// A trial is one pair of descriptions.
type trial struct {
	t            *testing.T
	name         string
	old, changed string
}

func (c trial) compare() verdict.Findings {
	reader := must(description.NewReader(200, nil))
	return must(contract.Compare(c.t.Context(), must(reader.Read([]byte(c.old))), must(reader.Read([]byte(c.changed)))))
}

// confirm fails the test for each wrong witness, and counts the right ones.
func (c trial) confirm(validator *referee.Referee, findings verdict.Findings) (confirmed int) {
	for _, finding := range findings {
		if finding.Witness == nil {
			continue
		}
		if complaints := validator.Confirm(c.old, c.changed, finding); len(complaints) > 0 {
			c.fail("the witness of %s in %s is wrong: %s\n%s", finding.Rule, finding.Operation, complaints, finding.Witness.Body)
			continue
		}
		confirmed++
	}
	return confirmed
}

func (c trial) fail(format string, args ...any) {
	c.t.Helper()
	c.t.Errorf("%s%s: %s", c.name, c.save(), fmt.Sprintf(format, args...))
}

// save writes the pair under -keep, if that is given, and says where.
func (c trial) save() string {
	if *keep == "" {
		return ""
	}
	folder := must(os.MkdirTemp(*keep, ""))
	for name, text := range map[string]string{"old": c.old, "new": c.changed} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			c.t.Fatal(err)
		}
	}
	return " (" + folder + ")"
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// A change edits one part of a contract in place. It reports false, and edits nothing, if it does not suit the part.
type change[Part any] struct {
	name  string
	apply func(Part) bool
}

// applyOne makes a random change to a random part that it suits, and gives its name.
func applyOne[Part any](random *rand.Rand, changes []change[Part], parts []Part) string {
	for _, i := range random.Perm(len(changes)) {
		for _, j := range random.Perm(len(parts)) {
			if changes[i].apply(parts[j]) {
				return changes[i].name
			}
		}
	}
	return ""
}

// A pair is two ways to write a field, of which the second allows fewer values.
type pair struct{ wide, narrow string }
