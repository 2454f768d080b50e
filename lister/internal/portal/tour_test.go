package portal_test

import (
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/collect/usagesync"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/internal/source/monitoring"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

// longService has a code that is wider than a phone, with no place to break it.
var longService = subsystem + "/" + strings.Repeat("getParcel", 9)

// fullStory is twoMonths with usage and the operator's look, so that every kind of page has something to show.
func fullStory(t *testing.T, changes ...func(*apptest.Setup)) *apptest.Story {
	sim := simulator.New(simulator.Build(append(slices.Clone(ecosystem), longService)...))
	site := httptest.NewServer(sim.OpenData())
	t.Cleanup(site.Close)
	openData, err := monitoring.NewOpenData(site.URL, "test", time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	readUsage := func(setup *apptest.Setup) {
		setup.Collector.Harvest.Usage = usagesync.Config{Reader: usage.Reader{Source: usage.OpenData, Days: 3}, KeepDays: 90}
		setup.Usage = openData
	}
	keepMail := func(setup *apptest.Setup) { setup.Lister.Feeds.Mail.Tray = &mail.Tray{} }
	s := asking(t, sim, append(changes, readUsage, keepMail, agency)...)
	day := time.Date(2031, time.April, 9, 0, 0, 0, 0, time.UTC)
	sim.SetTraffic(simulator.Traffic{Now: s.Store.Now, Flows: []simulator.Flow{
		{Consumer: "ZZ/COM/2/bank", Service: getParcel, Day: day, Calls: 3, Failed: 1},
		{Consumer: "ZZ/COM/2/bank", Service: subsystem + "/listOwners", Day: day, Calls: 2},
	}})
	twoMonths(s)
	return s
}

// watchTheLand makes a watch, and gives the path that its first mail links to.
func watchTheLand(r reader) (confirmation string) {
	r.open("/subsystems/"+subsystem).follow("Watch").press("Save", "name", "land", "email", "ann@example.org")
	tray := r.Lister.Feeds.Mail.Tray
	apptest.Eventually(r.T, "a mail asks to confirm", func() bool { return len(tray.Mails()) > 0 })
	return regexp.MustCompile(mail.ConfirmPath + `[^?\s]+`).FindString(tray.Mails()[0].Text)
}

// kindOfPage is the same for addresses that differ only in the record, entry or operation that they show.
func kindOfPage(address *url.URL) string {
	path := strings.TrimPrefix(address.Path, prefix)
	section, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if section == "manage" || rest == "new" {
		var tab string
		tab, rest, _ = strings.Cut(rest, "/")
		section += "/" + tab
	}
	if rest != "" {
		return section + "/one"
	}
	return section
}

// tour follows links, and gives the address of one page of each kind.
func (r reader) tour(start ...string) (addresses []string) {
	seen := map[string]bool{"v1/one": true, "report.csv": true}
	for queue := start; len(queue) > 0; queue = queue[1:] {
		address, err := url.Parse(queue[0])
		r.Must(err)
		if address.Host != "" || !strings.HasPrefix(address.Path, "/") || seen[kindOfPage(address)] {
			continue
		}
		seen[kindOfPage(address)] = true
		addresses = append(addresses, queue[0])
		for _, a := range r.open(queue[0]).all("a") {
			queue = append(queue, attribute(a, "href"))
		}
	}
	return addresses
}
