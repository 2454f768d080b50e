package scheduler_test

import (
	"context"
	"fmt"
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

func TestADailyScheduleFiresOnceOnEveryDayOfTheYear(t *testing.T) {
	for _, name := range []string{"Europe/Helsinki", "America/Santiago", "Australia/Lord_Howe"} {
		zone, _ := time.LoadLocation(name)
		for hour := range 24 {
			for _, minute := range []int{0, 15, 59} {
				schedule, err := scheduler.Parse(fmt.Sprintf("CRON_TZ=%s %d %d * * *", name, minute, hour))
				if err != nil {
					t.Fatal(err)
				}
				fired := time.Date(2031, 1, 1, 0, 0, 0, 0, zone).Add(-time.Second)
				for day := 1; day <= 365; day++ {
					fired = schedule.Next(fired)
					_, offset := fired.Zone()
					_, offsetBefore := fired.Add(-time.Second).Zone()
					onTime := fired.Hour() == hour && fired.Minute() == minute
					if fired.YearDay() != day || !onTime && offset <= offsetBefore {
						t.Fatalf("%02d:%02d in %s: firing %d is at %v", hour, minute, name, day, fired)
					}
				}
			}
		}
	}
}

func TestAnHourlyScheduleKeepsItsPaceWhenTheClocksGoBack(t *testing.T) {
	schedule, _ := scheduler.Parse("CRON_TZ=Europe/Helsinki 0 * * * *")
	fired := time.Date(2031, 10, 25, 22, 0, 0, 0, time.UTC)
	for range 6 {
		next := schedule.Next(fired)
		if next.Sub(fired) != time.Hour {
			t.Fatalf("after %v it fires at %v", fired, next)
		}
		fired = next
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
