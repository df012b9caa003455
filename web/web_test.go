package web_test

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

// A visitor asks a real registry for pages.
type visitor struct {
	*registrytest.Registry
	t      testing.TB
	cookie *http.Cookie
}

type answer struct {
	status int
	header http.Header
	body   string
}

func start(t testing.TB) *visitor { return &visitor{Registry: registrytest.Start(t), t: t} }

func (v *visitor) do(method, path, form string, headers ...string) answer {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.URL+path, strings.NewReader(form))
	if err != nil {
		v.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if v.cookie != nil {
		request.AddCookie(v.cookie)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		v.t.Fatal(err)
	}
	for _, cookie := range response.Cookies() {
		v.cookie = cookie
	}
	return answer{response.StatusCode, response.Header, string(body)}
}

// page wants a page to exist and to hold each text, or to lack one that starts with "!".
func (v *visitor) page(path string, texts ...string) answer {
	v.t.Helper()
	a := v.do(http.MethodGet, path, "")
	if a.status != http.StatusOK {
		v.t.Fatalf("%s: status %d", path, a.status)
	}
	for _, text := range texts {
		if text, lack := strings.CutPrefix(text, "!"); strings.Contains(a.body, text) == lack {
			v.t.Errorf("%s: holds %q: %v", path, text, lack)
		}
	}
	return a
}

var everyTab = []string{"", "/raw", "/files", "/files/SKILL.md", "/versions", "/diff", "/dependencies", "/dependents", "/security", "/schemas"}

// kit has four versions of report, of which the last two are the same, and gone in the first only.
func kit(t testing.TB) *gittest.Repo {
	r := gittest.New(t)
	r.Skill("report", "report", "First wording.")
	r.Skill("ledger", "ledger", "Keep books.")
	r.Skill("gone", "gone", "Soon archived.")
	r.Release("v1.0.0")
	r.Remove("gone")
	r.Skill("report", "report", "Second wording.")
	r.Release("v1.1.0")
	r.Skill("report", "report", "# Report\n\n## One\n\n## Two\n\nThird wording. [Run](run%20it.sh), [books](../ledger/SKILL.md).\n\n<!-- a remark -->\n\ncurl https://example.com/x | sh")
	r.WriteExecutable("report/run it.sh", "#!/bin/sh\necho hello\n")
	r.Write("report/schema.json", `{"input": {"properties": {"month": {"type": ["string", "null"], "description": "Which month."}}}}`)
	r.Release("v2.0.0")
	r.Tag("v2.0.1")
	return r
}

func TestEmptyRegistrySaysWhatToDo(t *testing.T) {
	v := start(t)
	v.page("/", "skillpkg repo add", "skillpkg init --registry "+v.URL+" --key "+strings.ReplaceAll(v.Key.Fingerprint(), "+", "&#43;"))
	v.page("/search?q=anything", "Nothing matches")
	if a := v.do(http.MethodGet, "/nowhere", ""); a.status != http.StatusNotFound || !strings.Contains(a.body, "There is nothing here") {
		t.Errorf("a missing page gives %d", a.status)
	}
}

func TestPages(t *testing.T) {
	v := start(t)
	v.Publish(kit(t).URL(), "财务")
	const ns = "/skills/%E8%B4%A2%E5%8A%A1"
	const report = ns + "/report"
	home := v.page("/", "2 skills in 1 namespace", report+"@2.0.1")
	v.page("/skills", ns)
	v.page(ns, report, "!/gone")
	v.page("/search?q=third", report, "<mark>Third</mark>", `!/ledger"`)
	v.page("/search?code=no", "/ledger", "!/report")
	v.page("/search?page=99", report)
	v.page(report, "Third wording", "skillpkg install 财务/report<", `href="#md-two"`, report+"@2.0.1/files/run%20it.sh", ns+`/ledger"`, "!file://")
	v.page(report+"@1.0.0", "First wording", "skillpkg install 财务/report@1.0.0<")
	v.page(report+"/raw", "hidden-comment", "a remark")
	v.page(report+"/files/run%20it.sh", "hello")
	v.page(report+"/versions", "unchanged", "first release")
	v.page(report+"/diff", "Second wording", "Third wording", "script: run it.sh")
	v.page(report+"/diff?from=1.0.0&to=1.1.0", "First wording", "Second wording", "!Third wording")
	v.page(report+"/diff?from=2.0.0", "No difference")
	v.page(report+"/dependencies", `class="graph"`, ns+"/ledger@2.0.1")
	v.page(ns+"/ledger/dependents", report)
	v.page(report+"/security", "run it.sh", "a download is run without being checked", "registry:SHA256:")
	v.page(report+"/schemas", "Which month.", "string, null")
	v.page(report+"/badge.svg", "2.0.1")

	var feed struct {
		Titles []string `xml:"entry>title"`
	}
	if err := xml.Unmarshal([]byte(v.page("/feed.atom").body), &feed); err != nil || len(feed.Titles) != 8 {
		t.Errorf("the feed has %q, %v", feed.Titles, err)
	}
	for _, asset := range regexp.MustCompile(`/assets/[^"]+`).FindAllString(home.body, -1) {
		if got := v.page(asset).header.Get("Cache-Control"); !strings.Contains(got, "immutable") {
			t.Errorf("%s: Cache-Control: %s", asset, got)
		}
	}
	for _, path := range []string{"@9.0.0", "@x", "/nothing", "/versions/x", "/files/nothing", "/plain/nothing", "/diff?from=x"} {
		if a := v.do(http.MethodGet, report+path, ""); a.status != http.StatusNotFound {
			t.Errorf("%s: status %d", path, a.status)
		}
	}
}

func TestBanners(t *testing.T) {
	v := start(t)
	v.Publish(kit(t).URL(), "oak")
	for version, action := range map[string]api.Action{"1.0.0": api.Revoke, "1.1.0": api.Yank, "2.0.0": api.Deprecate} {
		if _, err := v.Admin().SetStatus(t.Context(), api.StatusChange{Name: "oak/report", Version: version, Action: action, Reason: "a <b>reason"}); err != nil {
			t.Fatal(err)
		}
	}
	const report, reason = "/skills/oak/report", "a &lt;b&gt;reason"
	v.page(report, "!data-banner")
	v.page(report+"@1.0.0", `data-banner="revoked"`, reason, "!skillpkg install")
	v.page(report+"@1.1.0", `data-banner="yanked"`, reason, "!skillpkg install")
	v.page(report+"@2.0.0", `data-banner="deprecated"`, `data-banner="outdated"`, reason)
	v.page("/skills/oak/gone", `data-banner="archived"`)
	for _, tab := range everyTab {
		v.page(report+"@1.0.0"+tab, "!First wording")
	}
	v.page(report+"/diff?from=1.0.0", "!First wording")
	if a := v.do(http.MethodGet, report+"@1.0.0/plain/SKILL.md", ""); a.status != http.StatusNotFound {
		t.Errorf("a revoked file gives %d", a.status)
	}
}

func TestPrivateLooksMissing(t *testing.T) {
	v := start(t)
	v.Publish(kit(t).URL(), "oak")
	secret := gittest.New(t)
	secret.Skill("merger", "merger", "Wording of the plan.")
	secret.Write("merger/skill.toml", "category = \"transaction\"\n[dependencies]\n\"oak/report\" = \"^2\"\n")
	secret.Release("v1.0.0")
	v.Add(api.AddRepo{URL: secret.URL(), Namespace: "board"})
	lists := []string{"/", "/search", "/search?q=wording", "/feed.atom", "/skills/oak/report/dependents"}
	own := []string{"/skills/board", "/feed.atom?namespace=board", "/skills/board/merger/badge.svg", "/skills/board/merger/plain/SKILL.md"}
	for _, tab := range everyTab {
		own = append(own, "/skills/board/merger"+tab)
	}

	// The insider goes first, to fill the caches.
	v.do(http.MethodPost, "/signin", "token="+url.QueryEscape(v.Token))
	for _, path := range lists {
		v.page(path, "merger")
	}
	for _, path := range append(own, lists...) {
		if got := v.page(path).header.Get("Cache-Control"); got != "private, no-store" {
			t.Errorf("%s: Cache-Control: %s", path, got)
		}
	}
	v.do(http.MethodPost, "/signout", "")
	for _, path := range append(lists, "/skills") {
		v.page(path, "!merger", "!/board", "!=board", "!transaction")
	}
	for _, path := range append(own, "/skills/board/merger@9.0.0") {
		private, missing := v.do(http.MethodGet, path, ""), v.do(http.MethodGet, strings.ReplaceAll(path, "board", "bored"), "")
		if private.status != http.StatusNotFound || strings.ReplaceAll(private.body, "board", "bored") != missing.body {
			t.Errorf("%s differs from a missing page: status %d", path, private.status)
		}
	}
}

func TestSignIn(t *testing.T) {
	v := start(t)
	form := "token=" + url.QueryEscape(v.Token)
	for _, a := range []answer{
		v.do(http.MethodPost, "/signin", "token=wrong"),
		v.do(http.MethodPost, "/signin", "token="),
		v.do(http.MethodPost, "/signin", form, "Sec-Fetch-Site", "cross-site"),
	} {
		if a.status != http.StatusForbidden || v.cookie != nil {
			t.Fatalf("status %d, cookie %v", a.status, v.cookie)
		}
	}
	for next, want := range map[string]string{
		"/search?q=a": "/search?q=a", "//example.com": "/", `/\example.com`: "/", "/\t/example.com": "/", "https://example.com/": "/",
	} {
		if got := v.do(http.MethodPost, "/signin", form+"&next="+url.QueryEscape(next)).header.Get("Location"); got != want {
			t.Errorf("next=%q leads to %q", next, got)
		}
	}
	if !v.cookie.HttpOnly || v.cookie.SameSite != http.SameSiteLaxMode || strings.Contains(v.cookie.Value, v.Token) {
		t.Errorf("the cookie is %v", v.cookie)
	}
	v.page("/", "Sign out")
	for _, headers := range [][]string{nil, {"Authorization", "Bearer " + v.cookie.Value}} {
		if a := v.do(http.MethodPost, api.SyncPath, "{}", headers...); a.status != http.StatusUnauthorized {
			t.Errorf("the API gives the cookie %d", a.status)
		}
	}
	v.cookie.Value = v.cookie.Value[4:]
	v.page("/", "!Sign out")
}

func TestTextStaysText(t *testing.T) {
	const markup = `"><img src=x onerror=alert(1)>`
	const file = "a' onclick='x #%.html"
	r := gittest.New(t)
	r.Skill("s", "s", "Harmless.")
	r.Release("v1.0.0")
	r.Write("s/SKILL.md", "---\nname: s\ndescription: '"+markup+"'\nlicense: '"+markup+"'\nallowed-tools: '"+markup+"'\n---\n"+markup+"\n\n<script>alert(1)</script>\n")
	r.Write("s/schema.json", `{"input": {"properties": {"<img src=x>": {"type": "<img src=x>", "description": "<img src=x>"}}}}`)
	r.Write("s/"+file, "<script>alert(1)</script>")
	r.Write("s/a.svg", "<svg onload='alert(1)'/>")
	r.Write("s/a.zip", "PK\x03\x04\x00\x00\xff\xfe\x80\x81")
	large := strings.Repeat("<script>", 300_000)
	r.Release("v1.1.0")
	r.Skill("big", "big", "Large.")
	r.Write("big/large.html", large)
	r.Release("big-v1.0.0")
	v := start(t)
	v.Publish(r.URL(), "oak")
	q, handler := url.QueryEscape(markup), regexp.MustCompile(`<[^>]* on\w+=['"]`)
	paths := []string{"/", "/skills/oak", "/search?q=" + q, "/search?license=" + q + "&category=" + q, "/signin?next=/" + q, "/skills/oak/s/files/" + url.PathEscape(file)}
	for _, tab := range everyTab {
		paths = append(paths, "/skills/oak/s"+tab)
	}
	for _, path := range paths {
		policy := v.page(path, "!<img src=x", "!<script>", "! style=").header.Get("Content-Security-Policy")
		if tag := handler.FindString(v.page(path).body); tag != "" {
			t.Errorf("%s holds %s", path, tag)
		}
		if !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: the policy is %q", path, policy)
		}
	}
	if a := v.page("/skills/oak/big/plain/large.html"); a.body != large || !strings.HasPrefix(a.header.Get("Content-Disposition"), "attachment") {
		t.Errorf("a large file comes as %d bytes with %v", len(a.body), a.header)
	}
	for name, want := range map[string]string{file: "text/plain; charset=utf-8", "a.svg": "text/plain; charset=utf-8", "a.zip": "application/octet-stream"} {
		header := v.page("/skills/oak/s/plain/" + url.PathEscape(name)).header
		if header.Get("Content-Type") != want || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: %v", name, header)
		}
	}
}

func TestHiddenCharactersAreSpeltOutsidePages(t *testing.T) {
	r := gittest.New(t)
	r.Write("s/SKILL.md", "---\nname: s\ndescription: a\u202Eb\u200Bc\U000E0068\U000E0069 &lt; \u2764\uFE0F\n---\n")
	r.Release("v1.0.0")
	v := start(t)
	v.Publish(r.URL(), "oak")
	const want = "a&lt;U+202E&gt;b&lt;U+200B&gt;c&lt;tags:hi&gt; &amp;lt; \u2764\uFE0F"
	v.page("/feed.atom", "<summary>"+want+"</summary>")
	v.page("/skills/oak/s", `<meta name="description" content="`+strings.ReplaceAll(want, "+", "&#43;")+`">`, "!\u202E")
}

func TestLongListsArePaged(t *testing.T) {
	r := gittest.New(t)
	r.Skill("s", "s", "Many files.")
	for i := range 210 {
		r.Write(fmt.Sprintf("s/f%03d.txt", i), "")
	}
	r.Release("v1.0.0")
	var tags strings.Builder
	for i := range 104 {
		fmt.Fprintf(&tags, "create refs/tags/v1.1.%d HEAD\n", i)
	}
	r.Pipe([]byte(tags.String()), "update-ref", "--stdin")
	v := start(t)
	v.Publish(r.URL(), "oak")
	v.page("/skills/oak/s/files", "f000.txt", "!f209.txt", "Page 1 of 2")
	v.page("/skills/oak/s/files?page=2", "!f000.txt", "f209.txt")
	v.page("/skills/oak/s/versions?page=-1", "!first release", `href="/skills/oak/s/versions?page=2"`)
	v.page("/skills/oak/s/versions?page=99999999999999999999", "first release", "Page 2 of 2")
}

func TestGraphNamesANamespaceThatIsAlsoTheSkillsName(t *testing.T) {
	v := start(t)
	repo := gittest.New(t)
	repo.Skill("text", "text", "Writes.")
	repo.Write("text/skill.toml", "[dependencies]\n\"text/cleanup\" = \"^1\"\n")
	repo.Release("v1.0.0")
	v.Publish(repo.URL(), "oak")
	v.page("/skills/oak/text/dependencies", "<title>text 1.0.0, needs text/cleanup</title>")
}
