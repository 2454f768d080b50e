package scheduler_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xrcat/xrcat/scheduler"
)

func TestAScheduleIsInUTCUnlessItNamesAZone(t *testing.T) {
	from := time.Date(2031, 1, 1, 0, 0, 0, 0, time.FixedZone("far east", 11*3600))
	for spec, want := range map[string]string{"0 3 * * *": "2031-01-01T03:00", "CRON_TZ=Europe/Helsinki 0 3 * * *": "2031-01-01T01:00", "Off": "0001-01-01T00:00"} {
		schedule, err := scheduler.Parse(spec)
		if got := schedule.Next(from).UTC().Format(time.RFC3339); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("%q fires at %s, %v; want %s", spec, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, spec := range []string{"", "CRON_TZ=UTC", "TZ=UTC ", "0 0 30 2 *", "@every 0s", "@every -1h", "61 * * * *", "CRON_TZ=Mars/Base 0 3 * * *"} {
		if _, err := scheduler.Parse(spec); err == nil {
			f.Errorf("%q was accepted", spec)
		}
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		if schedule, err := scheduler.Parse(spec); err == nil && schedule.Next(time.Now()).IsZero() && !strings.EqualFold(strings.TrimSpace(spec), "off") {
			t.Errorf("%q was accepted, and never fires", spec)
		}
	})
}

func TestALongRunSkipsTheTimesThatItCovers(t *testing.T) {
	for spec, want := range map[string]int{"0 * * * *": 4, "off": 0} {
		synctest.Test(t, func(t *testing.T) {
			schedule, _ := scheduler.Parse(spec)
			ctx, stop := context.WithTimeout(t.Context(), 7*time.Hour)
			defer stop()
			runs := 0
			schedule.Follow(ctx, true, func() { runs++; time.Sleep(90 * time.Minute) }, nil, nil)
			if runs != want {
				t.Errorf("%q: %d runs, want %d", spec, runs, want)
			}
		})
	}
}
