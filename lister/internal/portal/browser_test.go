package portal_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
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
	s := asking(t, simulator.Build(ecosystem...))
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
		case *log.EventEntryAdded:
			if e.Entry.Level == "error" {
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

// audit runs axe-core in the light theme, and its rules of colour in the dark one.
const audit = `(async () => {
	const found = [];
	for (const [theme, options] of [["light", {}], ["dark", {runOnly: ["color-contrast", "link-in-text-block"]}]]) {
		document.documentElement.dataset.theme = theme;
		for (const v of (await axe.run({...options, preload: false, resultTypes: ["violations"]})).violations)
			if (["serious", "critical"].includes(v.impact)) found.push([location.pathname, theme, v.id, v.nodes[0].html].join(" "));
	}
	if (document.documentElement.scrollWidth > innerWidth) found.push(location.pathname + " is wider than the window");
	return found;
})()`

func (b browser) audit() {
	b.T.Helper()
	violations, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](b.axe+";\n"+audit, chromedp.EvalAwaitPromise))
	b.Must(err)
	for _, violation := range violations {
		b.T.Error(violation)
	}
}

func TestInABrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	describe(b.Story, cadastralID)
	b.Collect()
	describe(b.Story, cadastralID, purpose)
	b.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/COM/2"})
	b.Collect()
	type css = chromedp.CSS

	b.goes(chromedp.Navigate(b.URL))
	b.audit()
	b.goes(chromedp.SendKeys(css("[name=q]"), "cadastralid\r"))
	b.sees(".hits mark", "cadastralId")
	b.audit()
	b.goes(chromedp.Click(css(".hits .name")))
	b.sees(".tree", "As on the title deed.")
	b.audit()
	b.goes(chromedp.Click(css(".callout.bad a")))
	b.sees(".findings", "purposeOfUse is new and required")
	b.audit()

	release, ended := b.Sim.Hold(), make(chan error, 1)
	defer release()
	b.goes(chromedp.Click(css(`a[href="/sign-in"]`)))
	b.audit()
	b.goes(chromedp.SendKeys(css("[name=token]"), apptest.AdminToken+"\r"))
	go func() {
		_, err := b.Collector.Run(t.Context(), "")
		ended <- err
	}()
	b.sees("#run", "Running") // with no reload
	b.goes(chromedp.SetValue(css("#list-methods [name=size]"), "5"), chromedp.Click(css("#list-methods button")))
	b.sees("#list-methods-busy", "of 5")
	b.sees("#run", "Running")
	if pools, _ := b.Collector.Pools(); pools[1].Name != runstate.ListMethods || pools[1].Size != 5 {
		t.Errorf("pools = %+v", pools)
	}
	b.audit()
	release()
	b.Must(<-ended)
	b.sees("#run", "Partial")

	b.Must(chromedp.Do(b.ctx, chromedp.EmulateViewport(360, 800)))
	b.goes(chromedp.Navigate(b.URL + "/subsystems/" + subsystem))
	b.goes(chromedp.Click(css("#annotate summary")), chromedp.SendKeys(css("[name=title]"), "Land register\r"))
	b.sees("main", "Land register")
	b.Must(chromedp.Do(b.ctx, chromedp.Click(css("#annotate summary"))))
	b.audit()
	b.goes(chromedp.Click(css(`[action^="/check/"] button`)))
	b.sees("main", "As in the catalogue")
	b.audit()
	b.goes(chromedp.Navigate(b.URL + "/manage/clients"))
	b.goes(chromedp.SendKeys(css("[name=name]"), "ann\r"))
	b.sees("pre", "xrcat_")
	b.audit()
	b.goes(chromedp.Click(css("main .primary")))
	b.goes(chromedp.Click(css("main .primary")))
	b.sees("main", "The whole catalogue")
	b.audit()
	b.goes(chromedp.Navigate(b.URL + "/manage/redactions/" + getParcel))
	b.audit()
	b.goes(chromedp.Click(css("[name=confirmed]")), chromedp.Click(css("button.bad")))
	b.sees("main", "It was redacted")
	for _, path := range []string{
		"/members", "/changes", "/status", "/reference/get-status",
		"/manage/cutover", "/manage/webhooks", "/manage/clients", "/manage/redactions", "/manage/acts",
	} {
		b.goes(chromedp.Navigate(b.URL + path))
		b.audit()
	}
}
