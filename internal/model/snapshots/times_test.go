package snapshots

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"
)

var tallinn, _ = time.LoadLocation("Europe/Tallinn")

func TestMoments(t *testing.T) {
	for name, want := range map[string]string{
		"index_20200701120000.json": "[2020-07-01 09:00:00 +0000 UTC]",
		"index_20201025033000.json": "[2020-10-25 00:30:00 +0000 UTC 2020-10-25 01:30:00 +0000 UTC]",
		"index_20201025040000.json": "[2020-10-25 02:00:00 +0000 UTC]",
		"index_20200329033000.json": "[2020-03-29 01:30:00 +0000 UTC]",
		"index_20200230000000.json": "[]",
		"index_20200701120000.html": "[]",
	} {
		if got := fmt.Sprint(Moments(name, tallinn)); got != want {
			t.Errorf("%s is at %s, want %s", name, got, want)
		}
	}
}

func TestThin(t *testing.T) {
	var history []time.Time
	end := time.Date(2024, 6, 15, 12, 45, 0, 0, tallinn)
	for at := end.AddDate(-3, 0, 0); !at.After(end); at = at.Add(30 * time.Minute) {
		history = append(history, at)
	}
	// The latest; 25 hours; 30 more days; 12 more months, of which one is a year's first; and 3 more years.
	kept := Thin(history, tallinn)
	if len(kept) != 1+25+30+12+3 || !kept[0].Equal(history[0]) || ReportOf(kept[3], tallinn).Time != "2023-06-01 00:15:00" {
		t.Errorf("%d are kept: %v", len(kept), kept)
	}
}
