package web

import (
	"bytes"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/web/render"
)

// A frame is what the layout shows around every page.
type frame struct {
	Title, Summary string
	Canonical      string // empty keeps search engines off the page
	Query          string
	Here           string
	SignedIn       bool
}

func (v *visit) frame(title string) frame {
	return frame{Title: title, Here: v.request.URL.RequestURI(), SignedIn: !v.caller.Anonymous()}
}

// templates has each page by the name of its file, and each tab inside the skill's page.
var templates = sync.OnceValue(func() map[string]*template.Template {
	all := map[string]*template.Template{}
	for pattern, around := range map[string][]string{
		"templates/*.html":      {"templates/layout.html"},
		"templates/tabs/*.html": {"templates/layout.html", "templates/skill.html"},
	} {
		files, _ := fs.Glob(embedded, pattern)
		for _, file := range files {
			t := template.Must(template.New("").Funcs(functions).ParseFS(embedded, around...))
			all[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(t.ParseFS(embedded, file))
		}
	}
	return all
})

var functions = template.FuncMap{
	"asset":      func(name string) string { return assets()[name].url },
	"namespace":  func(name string) string { namespace, _ := skill.Split(name); return namespace },
	"bare":       path.Base,
	"folder":     func(p string) string { dir, _ := path.Split(p); return dir },
	"hostPath":   func(u string) string { _, rest, _ := strings.Cut(u, "://"); return rest },
	"skillURL":   skillURL,
	"escapePath": escapePath,
	"number":     number,
	"plural":     plural,
	"size":       size,
	"clip":       clip,
	"text":       render.Text, // for all that an author wrote
	"short":      short,
}

func (v *visit) show(status int, name string, page any) error {
	var b bytes.Buffer
	if err := templates()[name].ExecuteTemplate(&b, "layout", page); err != nil {
		return err
	}
	v.send(status, "text/html; charset=utf-8", b.Bytes())
	return nil
}

func (v *visit) send(status int, mediaType string, body []byte) {
	v.Header().Set("Content-Type", mediaType)
	v.WriteHeader(status)
	_, _ = v.Write(body) // a failure means that the visitor has left
}

func escapePath(p string) string { return (&url.URL{Path: "/" + p}).EscapedPath()[1:] }

// skillURL returns the path of a namespace, a skill or name@version.
func skillURL(name string) string { return "/skills/" + escapePath(name) }

func number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}

func size(n int64) string {
	switch {
	case n < 1000:
		return fmt.Sprintf("%d B", n)
	case n < 1e6:
		return fmt.Sprintf("%.1f kB", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(n)/1e6)
}

// clip keeps the first n characters.
func clip(s string, n int) string {
	for i := range s {
		if n--; n < 0 {
			return s[:i] + "…"
		}
	}
	return s
}

// short leaves a snapshot's version its day and the start of its commit.
func short(number string) string {
	if rest, ok := strings.CutPrefix(number, "0.0.0-"); ok && len(rest) == 27 && rest[14] == '-' {
		return rest[:8] + "-" + rest[15:22]
	}
	return clip(number, 32)
}

// with returns this page's address with one parameter set, or removed by "", and from the first page.
func (v *visit) with(key, value string) string {
	query := maps.Clone(v.query)
	query.Del("page")
	if query.Del(key); value != "" {
		query.Set(key, value)
	}
	return (&url.URL{Path: v.request.URL.Path, RawQuery: query.Encode()}).String()
}

// A pager is a place in a long list.
type pager struct {
	Page, Pages    int
	Previous, Next string
}

func (v *visit) pageNumber() int {
	n, _ := strconv.Atoi(v.query.Get("page"))
	return min(max(n, 1), 1_000_000)
}

func (v *visit) pager(total, perPage int) pager {
	p := pager{Pages: max((total+perPage-1)/perPage, 1)}
	p.Page = min(v.pageNumber(), p.Pages)
	if p.Page > 1 {
		p.Previous = v.with("page", strconv.Itoa(p.Page-1))
	}
	if p.Page < p.Pages {
		p.Next = v.with("page", strconv.Itoa(p.Page+1))
	}
	return p
}

func paged[T any](v *visit, all []T, perPage int) ([]T, pager) {
	p := v.pager(len(all), perPage)
	return first(all[(p.Page-1)*perPage:], perPage), p
}

func first[T any](all []T, n int) []T { return all[:min(n, len(all))] }

// A link is an entry in a list of tabs, filters or namespaces.
type link struct {
	Label, URL      string
	Count           int
	Chosen, Private bool
}
