package portal_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
)

// A browser is headless Chromium. It fails the test on a console error or a request to another host.
type browser struct {
	*apptest.Story
	ctx context.Context
	axe string
}

func newBrowser(t *testing.T) browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH")
	}
	if os.Getenv("XRCAT_AXE") == "" {
		t.Skip("needs axe-core: set XRCAT_AXE to its axe.min.js")
	}
	s := fullStory(t, func(setup *apptest.Setup) { setup.Lister.Feeds.Webhooks.AllowPrivate = true })
	axe, err := os.ReadFile(os.Getenv("XRCAT_AXE"))
	s.Must(err)
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)

	var (
		mu       sync.Mutex
		problems []string
		requests int
	)
	s.Must(chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			// Chromium draws a date field's button from a data URL.
			if requests++; !strings.HasPrefix(e.Request.URL, s.URL+"/") && !strings.HasPrefix(e.Request.URL, "data:") {
				problems = append(problems, "a request to "+e.Request.URL)
			}
		case *network.EventResponseReceived:
			if e.Type != "Document" && e.Response.Status >= 400 {
				problems = append(problems, "a failed request to "+e.Response.URL)
			}
		case *log.EventEntryAdded:
			if e.Entry.Level == "error" && e.Entry.Source != "network" { // a page of an error is visited on purpose
				problems = append(problems, e.Entry.Text)
			}
		case *runtime.EventExceptionThrown:
			problems = append(problems, fmt.Sprintf("%+v", e.ExceptionDetails.Exception))
		}
	}))
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if len(problems) > 0 || requests == 0 {
			t.Errorf("after %d requests the browser reports %q", requests, problems)
		}
	})
	return browser{s, ctx, string(axe)}
}

// goes does what leads to another page, and waits for that.
func (b browser) goes(steps ...chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	b.Must(err)
}

func (b browser) sees(selector, text string) {
	b.T.Helper()
	apptest.Eventually(b.T, fmt.Sprintf("%s shows %q", selector, text), func() bool {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q)?.innerText ?? ''", selector)))
		b.Must(err)
		return strings.Contains(shown, text)
	})
}

// is fails the test unless an expression is true on the page.
func (b browser) is(expression string) {
	b.T.Helper()
	apptest.Eventually(b.T, expression, func() bool {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expression))
		b.Must(err)
		return holds
	})
}

// audit runs axe-core in a theme, and lists what is serious. A page that scrolls sideways is too.
const audit = `(async (theme) => {
	document.documentElement.dataset.theme = theme;
	const {violations} = await axe.run({preload: false, resultTypes: ["violations"]});
	const found = violations.filter((v) => ["serious", "critical"].includes(v.impact)).map((v) => v.id + " " + v.nodes[0].html);
	if (document.documentElement.scrollWidth > innerWidth) found.push("the page is wider than the window");
	return found.map((text) => [location.pathname, "at", innerWidth, "in", theme, text].join(" "));
})(%q)`

// audit checks the page on a phone in the dark theme, and on a desktop in the light one.
func (b browser) audit() {
	b.T.Helper()
	b.is(b.axe + ";\ntrue")
	for _, screen := range []struct {
		width int64
		theme string
	}{{360, "dark"}, {1280, "light"}} {
		b.Must(chromedp.Do(b.ctx, chromedp.EmulateViewport(screen.width, 800)))
		violations, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](fmt.Sprintf(audit, screen.theme), chromedp.EvalAwaitPromise))
		b.Must(err)
		for _, violation := range violations {
			b.T.Error(violation)
		}
	}
}

type css = chromedp.CSS

// One test has the browser, since starting it is dear.
func TestInABrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.findAFieldOnAPhone()
	b.goes(chromedp.Click(css(`a[href="/sign-in"]`)))
	b.audit()
	b.goes(chromedp.SendKeys(css("[name=token]"), apptest.AdminToken+"\r"))
	b.resizeAPoolInMidRun()
	b.goes(chromedp.Navigate(b.URL))
	b.sees(".entries", "affects 1 consumer")
	b.reloadAfterForms()
	b.goes(chromedp.Navigate(b.URL + "/subsystems/" + subsystem))
	b.goes(chromedp.Click(css(`[action^="/check/"] button`)))
	b.sees("main", "As in the catalogue")
	b.audit()

	ann := reader{b.Story, &http.Client{Transport: bearer(b.Register("ann", access.Terms{Scopes: access.Scopes}))}}
	admin := newReader(b.Story).signIn()
	admin.post("/watches/new", "name", "parcels", "ids", getParcel)
	// The addresses given first stand for their kinds. Links lead to the other kinds.
	addresses := admin.tour("/services/"+getParcel, "/search?q=parcel", "/?at=2031-04-10", "/reference/get-members?send=1", watchTheLand(ann))
	if len(addresses) < 30 {
		t.Errorf("links led only to %q", addresses)
	}
	for _, address := range append(addresses, "/services/"+parcels+"?lang=fi", "/services/"+longService+"?at=2030-01-01", "/nothing") {
		b.goes(chromedp.Navigate(b.URL + address))
		b.audit()
	}

	b.goes(chromedp.Navigate(b.URL + "/report"))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
	b.Must(err)
	b.is(`![...document.querySelectorAll("nav, button, .button, input")].some((e) => e.checkVisibility())`)
}

func (b browser) findAFieldOnAPhone() {
	b.Must(chromedp.Do(b.ctx, chromedp.EmulateViewport(360, 500)))
	b.goes(chromedp.Navigate(b.URL))
	b.is(`[...document.querySelectorAll(".masthead nav a")].every((a) => a.getBoundingClientRect().right <= innerWidth)`)
	b.goes(chromedp.SendKeys(css("[name=q]"), "cadastralid\r"))
	b.sees(".hits mark", "cadastralId")
	b.goes(chromedp.Click(css(".hits .name")))
	b.is(`scrollY > 0 && document.getElementById("found").getBoundingClientRect().bottom < innerHeight`)
}

func (b browser) resizeAPoolInMidRun() {
	release, ended := b.Sim.Hold(), make(chan error, 1)
	defer release()
	go func() {
		_, err := b.Collector.Run(b.T.Context(), "")
		ended <- err
	}()
	b.sees("#run", "Running") // with no reload
	b.goes(chromedp.SetValue(css("#list-methods [name=size]"), "5"), chromedp.Click(css("#list-methods button")))
	b.sees("#list-methods-busy", "of 5")
	b.sees("#run", "Running")
	if pools, _ := b.Collector.Pools(); pools[1].Name != runstate.ListMethods || pools[1].Size != 5 {
		b.T.Errorf("pools = %+v", pools)
	}
	release()
	b.Must(<-ended)
	b.sees("#run", "Partial")
}

// reloadAfterForms sends a form that is refused and one that is accepted. A reload repeats neither.
func (b browser) reloadAfterForms() {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	b.T.Cleanup(receiver.Close)
	b.goes(chromedp.Navigate(b.URL + "/manage/webhooks"))
	b.goes(chromedp.SetValue(css("[name=url]"), receiver.URL), chromedp.SendKeys(css("[name=under]"), "Land Survey\r"))
	b.is(`document.querySelector("[name=under]").value == "Land Survey"`)
	b.audit()
	b.goes(chromedp.Reload())
	b.is(`document.querySelector(".callout") == null`)

	b.goes(chromedp.SendKeys(css("[name=url]"), receiver.URL+"\r"))
	b.sees("pre", "whsec_")
	b.audit()
	b.goes(chromedp.Reload())
	b.is(`document.querySelectorAll("[action$=delete]").length == 1`)
}
