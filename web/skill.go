package web

import (
	"cmp"
	"context"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/capability"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/resolver/version"
	"github.com/skillpkg/skillpkg/web/render"
)

// A skillPage is one version of a skill, with one tab open.
type skillPage struct {
	frame
	*store.Skill
	*artifact.Info
	Release         *store.Release
	Facts           *facts
	Version, Latest string
	Base            string // the path of this version's pages
	Outdated        bool
	Private         bool

	Verified, Publishers []string // who signed
	Source               string
	Install, Init, Badge string
	Downloads            int
	Chart                template.HTML
	Menu                 []versionRow
	Tabs                 []link

	// A tab sets these.
	Tab     any
	Wide    bool
	Outline []render.Heading

	dependents []store.Dependent
}

// facts are what every tab shows of a layer.
type facts struct {
	store.Content
	Capabilities capability.Set
	Body         string
	Size         int64
	Tokens       skill.Cost
}

func (f *facts) file(path string) (api.File, bool) {
	if i := slices.IndexFunc(f.Files, func(f api.File) bool { return f.Path == path }); i >= 0 {
		return f.Files[i], true
	}
	return api.File{}, false
}

func (c *catalog) facts(v *visit, name string, r *store.Release) (*facts, error) {
	return cached(v.ctx, c.cache, cacheKey{r.Layer, "facts"}, func(ctx context.Context) (f *facts, held int, err error) {
		f = new(facts)
		if f.Content, err = c.Store.Content(ctx, r); err != nil {
			return nil, 0, err
		}
		if f.Capabilities, err = c.Store.Capabilities(ctx, name, r.Layer); err != nil {
			return nil, 0, err
		}
		_, folder := skill.Split(name)
		doc, err := skill.Parse(f.Doc, folder)
		if err != nil {
			return nil, 0, err
		}
		f.Doc, f.Body = nil, doc.Body
		f.Tokens = skill.CostOf(folder, doc.Description, doc.Body)
		for _, file := range f.Files {
			f.Size += file.Size
			held += 48 + len(file.Path)
		}
		for _, c := range f.Capabilities {
			held += 32 + len(c.Detail)
		}
		return f, held + len(f.Body), nil
	})
}

// release returns the skill in the path, at its version or else the latest.
func (v *visit) release() (*store.Skill, *store.Release, error) {
	bare, number, _ := strings.Cut(v.request.PathValue("name"), "@")
	name, err := skill.ParseName(v.request.PathValue("namespace") + "/" + bare)
	if err != nil {
		return nil, nil, errMissing
	}
	sk, err := v.caller.Skill(v.ctx, name)
	if sk == nil {
		return nil, nil, cmp.Or(err, errMissing)
	}
	if number = cmp.Or(v.query.Get("to"), number); number == "" {
		return sk, sk.Latest(), nil
	}
	release, err := versionOf(sk, number)
	return sk, release, err
}

func versionOf(sk *store.Skill, number string) (*store.Release, error) {
	if v, err := version.ParseLoose(strings.TrimSpace(number)); err == nil && sk.Version(v) != nil {
		return sk.Version(v), nil
	}
	return nil, fault.NotFound.New("%s has no version %s. Its latest is %s.", sk.Name, clip(number, 80), sk.Latest().Version)
}

type tab struct {
	path, label, template string
	fill                  func(*catalog, *visit, *skillPage) error
	showsContent          bool
}

var tabs = []tab{
	{"", "Document", "document", (*catalog).document, true},
	{"raw", "Raw", "file", (*catalog).raw, true},
	{"files", "Files", "files", (*catalog).fileList, true},
	{"versions", "Versions", "versions", (*catalog).versions, false},
	{"diff", "Diff", "diff", (*catalog).diff, true},
	{"dependencies", "Dependencies", "dependencies", (*catalog).dependencies, false},
	{"dependents", "Dependents", "dependents", (*catalog).dependents, false},
	{"security", "Security", "security", (*catalog).security, false},
	{"schemas", "Schemas", "schemas", (*catalog).schemas, true},
}

// tab splits what follows the skill in the path.
func (v *visit) tab() (name, file string) {
	name, file, _ = strings.Cut(v.request.PathValue("rest"), "/")
	return name, file
}

func (c *catalog) skill(v *visit) error {
	sk, release, err := v.release()
	if err != nil {
		return err
	}
	name, file := v.tab()
	if name == "plain" {
		return c.plain(v, sk, release, file)
	}
	at := slices.IndexFunc(tabs, func(t tab) bool { return t.path == name })
	if at < 0 || file != "" && name != "raw" && name != "files" {
		return errMissing
	}
	open := tabs[at]
	if name == "files" && file != "" {
		open.template, open.fill = "file", (*catalog).file
	}
	page, err := c.skillPage(v, sk, release, open)
	if err != nil {
		return err
	}
	if open.showsContent && release.Revoked != "" {
		return v.show(http.StatusOK, "withheld", page)
	}
	if err := open.fill(c, v, page); err != nil {
		return err
	}
	return v.show(http.StatusOK, open.template, page)
}

func (c *catalog) skillPage(v *visit, sk *store.Skill, r *store.Release, open tab) (*skillPage, error) {
	namespace, _ := skill.Split(sk.Name)
	p := &skillPage{
		Skill: sk, Release: r, Version: r.Version.String(), Latest: sk.Latest().Version.String(),
		Outdated: version.Order(r.Version, sk.Latest().Version) < 0, Private: !c.Store.Public(namespace),
		Install: "skillpkg install " + sk.Name, Init: c.initCommand(v),
	}
	p.frame, p.Base = v.frame(sk.Name+" "+short(p.Version)), skillURL(sk.Name+"@"+p.Version)
	if r != sk.Latest() {
		p.Install += "@" + p.Version
	}
	home := v.origin + skillURL(sk.Name)
	p.Badge = "[![skillpkg](" + home + "/badge.svg)](" + home + ")"
	head, err := c.Store.Head(v.ctx, r)
	if err != nil {
		return nil, err
	}
	if p.Info, err = head.Parse(); err != nil {
		return nil, err
	}
	if p.Verified, p.Publishers, err = c.Store.SignedBy(v.ctx, r, head, c.Signers); err != nil {
		return nil, err
	}
	p.Source, p.Summary = webAddress(p.Origin.URL), render.Spelt(clip(p.Config.Description, 200))
	if open.path == "" {
		p.Canonical = home
	} else {
		p.Title = open.label + " · " + p.Title
	}
	if p.Facts, err = c.facts(v, sk.Name, r); err != nil {
		return nil, err
	}
	if p.dependents, err = v.caller.Dependents(v.ctx, sk.Name); err != nil {
		return nil, err
	}
	downloads, err := v.caller.Downloads(v.ctx, sk.Name, 30)
	if err != nil {
		return nil, err
	}
	var days []int
	for _, day := range downloads.Days {
		days = append(days, int(day.Count))
		p.Downloads += int(day.Count)
	}
	p.Chart = render.Chart(days)
	p.navigation(open)
	return p, nil
}

func (p *skillPage) navigation(open tab) {
	counts := map[string]int{
		"files": len(p.Facts.Files), "versions": len(p.Releases), "dependencies": len(p.Release.Dependencies), "dependents": len(p.dependents),
	}
	_, hasSchemas := p.Facts.file(schemaFile)
	for _, t := range tabs {
		if chosen := t.path == open.path; chosen || t.path != "schemas" || hasSchemas {
			p.Tabs = append(p.Tabs, link{Label: t.label, URL: strings.TrimSuffix(p.Base+"/"+t.path, "/"), Count: counts[t.path], Chosen: chosen})
		}
	}
	p.Menu = versionRows(p.Skill, 0, 12)
	for i := range p.Menu {
		if open.path != "" {
			p.Menu[i].URL += "/" + open.path
		}
	}
}

// webAddress returns a repository's URL if a browser can open it. A path on the server stays unsaid.
func webAddress(repository string) string {
	if u, err := url.Parse(repository); err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return ""
	}
	return strings.TrimSuffix(repository, ".git")
}
