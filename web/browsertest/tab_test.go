package browsertest

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/skillpkg/skillpkg/internal/testenv"
)

const (
	phone, desktop = 375, 1280
	patience       = time.Minute // for one step, on a busy machine
)

// A tab is a browser of its own on one site. A console error, a breach of the
// content policy, a dialog or a request to another host fails the test.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu     sync.Mutex
	faults []string
}

func newTab(t *testing.T, origin string, width int64) *tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &tab{t: t, ctx: ctx, origin: origin}
	t.Cleanup(func() {
		closeTab()
		for _, fault := range b.takeFaults() {
			t.Error(fault)
		}
	})
	if err := chromedp.Listen(ctx, b.watch); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.EmulateViewport(width, 800))
	return b
}

func (b *tab) watch(event any) {
	var fault string
	switch e := event.(type) {
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" || e.Entry.Level == "warning" {
			fault = fmt.Sprintf("console: %s (%s)", e.Entry.Text, e.Entry.URL)
		}
	case *runtime.EventConsoleAPICalled:
		fault = fmt.Sprintf("a script called console.%s", e.Type)
	case *runtime.EventExceptionThrown:
		fault = "exception: " + e.ExceptionDetails.Text + " " + e.ExceptionDetails.URL
	case *page.EventJavascriptDialogOpening:
		fault = "dialog: " + e.Message
	case *network.EventRequestWillBeSent:
		if url := e.Request.URL; !strings.HasPrefix(url, b.origin+"/") && !strings.HasPrefix(url, "data:") {
			fault = "request to " + url
		}
	}
	if fault != "" {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.faults = append(b.faults, fault)
	}
}

func (b *tab) takeFaults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults, b.faults = b.faults, nil
	return faults
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

// load takes steps that lead to another page, and waits for it.
func (b *tab) load(status int64, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, steps...)
	if err != nil {
		b.t.Fatal(err)
	}
	if response.Status != status {
		b.t.Fatalf("%s answers %d, want %d", response.URL, response.Status, status)
	}
}

func (b *tab) open(path string) {
	b.t.Helper()
	b.load(http.StatusOK, chromedp.Navigate(b.origin+path))
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func (b *tab) follow(selector string) {
	b.t.Helper()
	b.load(http.StatusOK, click(selector))
}

func (b *tab) until(condition string) {
	b.t.Helper()
	for start := time.Now(); !eval[bool](b, condition); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			b.t.Fatalf("%s: never came true: %s\nThe page reads:\n%.600s", b.path(), condition, eval[string](b, "document.body.innerText"))
		}
	}
}

func (b *tab) path() string { return eval[string](b, "location.pathname + location.search") }

func (b *tab) shows(selector string, wants ...string) {
	b.t.Helper()
	got := eval[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText ?? e.textContent).join("\n")`, selector))
	for _, want := range wants {
		if !strings.Contains(got, want) {
			b.t.Errorf("%s: no %q in %s, which reads:\n%.600s", b.path(), want, selector, got)
		}
	}
}

// fits checks that the page does not scroll sideways, with its folded parts open too.
func (b *tab) fits() {
	b.t.Helper()
	if fault := eval[string](b, `(() => {
		const page = document.documentElement, over = () => page.scrollWidth > page.clientWidth;
		if (!over()) for (const part of document.querySelectorAll("details")) part.open = true;
		if (!over()) return "";
		const culprit = [...document.querySelectorAll("body *")].findLast(e => Math.abs(e.getBoundingClientRect().right - page.scrollWidth) < 2);
		return page.scrollWidth + " px wide at " + culprit?.outerHTML.slice(0, 200);
	})()`); fault != "" {
		b.t.Errorf("%s is %s", b.path(), fault)
	}
}
