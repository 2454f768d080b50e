package watch_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// BenchmarkWatches has 5,000 watches of twelve services each. It measures a quiet lister, and then how long after
// the end of a run that breaks 1,000 services the last of its 60,000 messages is queued. The mails are weekly, so none is sent.
func BenchmarkWatches(b *testing.B) {
	const watches, services, named = 5000, 1000, 12
	var ids []string
	for i := range services {
		ids = append(ids, fmt.Sprintf("ZZ/GOV/%d/land/get%d", i/5, i))
	}
	for name, database := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			s := apptest.New(b, database(b), simulator.New(simulator.Build(ids...)), delivering, func(setup *apptest.Setup) { setup.Lister.Feeds.Webhooks.Poll = 0 })
			round := 0
			breakAll := func() {
				round++
				s.Sim.Edit(func(e *simulator.Ecosystem) {
					for i, id := range ids {
						answer := []simulator.Field{{Name: fmt.Sprint("field", round), Required: true}}
						e.Service(id).Description = simulator.WSDL("urn:land", simulator.Operation{Name: fmt.Sprint("get", i), Output: answer})
					}
				})
				s.Collect()
			}
			breakAll()
			admin := client{s, apptest.AdminToken}
			for i := range watches {
				covered := fmt.Sprintf("%q", ids[i%services])
				for j := 1; j < named; j++ {
					covered += fmt.Sprintf(",%q", ids[(i+j*83)%services])
				}
				admin.watch(`{"ids":[%s],"email":"team%d@example.org","digest":"weekly"}`, covered, i)
			}
			time.Sleep(6 * time.Second) // the dispatcher has then read the new watches
			const quiet = 20 * time.Second
			before := apptest.CPUTime()
			time.Sleep(quiet)
			idle := apptest.CPUTime() - before

			var lag time.Duration
			for b.Loop() {
				breakAll()
				ended := time.Now()
				head, err := s.Store.Head(testdb.Admin(b))
				s.Must(err)
				apptest.Eventually(b, "the log is matched", func() bool {
					position, err := s.Store.DeliveryPosition(testdb.Admin(b))
					return err == nil && position.Cursor == head
				})
				lag = time.Since(ended)
			}
			b.ReportMetric(100*idle.Seconds()/quiet.Seconds(), "%core-when-quiet")
			b.ReportMetric(lag.Seconds(), "s-to-queue")
		})
	}
}
