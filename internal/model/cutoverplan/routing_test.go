package cutoverplan

import (
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"time"
)

func at(n int) time.Time { return time.Unix(int64(n), 0) }

func TestNarrowestRowRoutesAndOnlyAChangeOfSystemMoves(t *testing.T) {
	var table Table
	for i, edit := range [][2]string{
		{" Default ", "Shadow"}, {"ZZ/GOV/1/kept", "old"}, {"ZZ/GOV/1", "new"}, {"10.1.2.9/16", "new"}, {"::ffff:10.1.2.3", "shadow"},
		{"ZZ/GOV/1", "new"}, {"ZZ/GOV/1/late", "new"}, {"ZZ/GOV/2", "new"},
	} {
		if err := table.Set(edit[0], edit[1], at(i+1)); err != nil {
			t.Fatal(err)
		}
	}
	if err := table.Unset("ZZ/GOV/2", at(9)); err != nil {
		t.Fatal(err)
	}
	inside := netip.MustParseAddr("10.1.7.7")
	for caller, want := range map[Caller]Match{
		{ID: "ZZ/GOV/1/kept"}:                      {"ZZ/GOV/1/kept", Old, time.Time{}},
		{ID: "ZZ/GOV/1/any"}:                       {"ZZ/GOV/1", New, at(3)},
		{ID: "ZZ/GOV/1/late"}:                      {"ZZ/GOV/1/late", New, at(3)},
		{ID: "ZZ/GOV/2/any"}:                       {Default, Shadow, at(9)},
		{ID: "ZZ/GOV/11", Address: inside}:         {Default, Shadow, time.Time{}},
		{Address: inside}:                          {"10.1.0.0/16", New, at(4)},
		{Address: netip.MustParseAddr("10.1.2.3")}: {"10.1.2.3", Shadow, at(5)},
		{}: {Default, Shadow, time.Time{}},
	} {
		if got := table.Match(caller); got != want {
			t.Errorf("%v: %v, want %v", caller, got, want)
		}
	}
}

func TestTableStaysSmallAndForgetsNoMove(t *testing.T) {
	var table Table
	for _, bad := range [][2]string{{"ZZ/GOV", "new"}, {"ZZ/GOV/1/a/b", "new"}, {"", "new"}, {"default", "newer"}} {
		if err := table.Set(bad[0], bad[1], at(1)); !errors.Is(err, ErrInvalid) {
			t.Errorf("%q: %v", bad, err)
		}
	}
	_ = errors.Join(table.Set("ZZ/GOV/1", "new", at(1)), table.Unset("ZZ/GOV/1", at(2)))
	for i := range maxEdits {
		_ = table.Set("ZZ/GOV/2", []string{"old", "new"}[i%2], at(3+i))
	}
	if got := table.Match(Caller{ID: "ZZ/GOV/1"}); len(table.Edits) > maxEdits || got.Route != Old || got.Moved.Before(at(2)) {
		t.Errorf("%d edits, and %v", len(table.Edits), got)
	}
	var err error
	for i := 0; i <= maxRows && err == nil; i++ {
		err = table.Set(fmt.Sprint("ZZ/COM/", i), "new", at(5000))
	}
	if !errors.Is(err, ErrInvalid) || table.Set("default", "new", at(5001)) != nil {
		t.Errorf("a full table gave %v, and must still take a default", err)
	}
}

func TestExplainedExamplesDoNotCrowdOutTheOthers(t *testing.T) {
	tally := Tally{Examples: []Example{{Time: at(0), Path: "planted"}}}
	for i := range 20 {
		tally.Add(Tally{Examples: []Example{{Time: at(i), Path: fmt.Sprint(i), Label: "timing"}}})
	}
	if e := tally.Examples; len(e) != 1+maxExamples || e[0].Path != "planted" || e[1].Path != "19" {
		t.Errorf("examples = %v", e)
	}
}
