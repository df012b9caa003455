package web

import (
	"cmp"
	"context"
	"html/template"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/web/render"
)

// maxShownBytes admits every SKILL.md.
const maxShownBytes = 2 << 20

// rasterType returns the media type of an image that cannot hold a script, or "".
func rasterType(file string) string {
	switch extension := strings.ToLower(path.Ext(file)); extension {
	case ".png", ".gif", ".webp", ".avif", ".jpeg":
		return "image/" + extension[1:]
	case ".jpg":
		return "image/jpeg"
	}
	return ""
}

// files streams the files of a release, and then checks the layer's digest.
func (c *catalog) files(ctx context.Context, name string, r *store.Release) artifact.Stream {
	return func(visit func(artifact.File, io.Reader) error) error {
		blob, err := c.Store.OpenLayer(ctx, r, store.Plain)
		if err != nil {
			return err
		}
		defer blob.Close()
		_, folder := skill.Split(name)
		return artifact.ReadLayer(blob, r.Layer, folder, visit)
	}
}

// open passes one of those files to use.
func (c *catalog) open(ctx context.Context, name string, r *store.Release, file string, use func(io.Reader) error) error {
	return c.files(ctx, name, r)(func(f artifact.File, content io.Reader) error {
		if f.Path != file {
			return nil
		}
		return use(content)
	})
}

func (c *catalog) read(ctx context.Context, name string, r *store.Release, file string) (data []byte, err error) {
	err = c.open(ctx, name, r, file, func(content io.Reader) (err error) {
		data, err = io.ReadAll(content)
		return err
	})
	return data, err
}

// plain serves a file's own bytes, never as something that a browser would run.
func (c *catalog) plain(v *visit, sk *store.Skill, r *store.Release, name string) error {
	if r.Revoked != "" {
		return fault.NotFound.New("%s@%s is revoked, so its files are withheld.", sk.Name, r.Version)
	}
	facts, err := c.facts(v, sk.Name, r)
	if err != nil {
		return err
	}
	file, ok := facts.file(name)
	if !ok {
		return errMissing
	}
	if file.Size > maxShownBytes { // streamed, or each slow visitor would hold a copy
		v.fileHeaders(name, true)
		if c.open(v.ctx, sk.Name, r, name, func(content io.Reader) error { _, err := io.Copy(v, content); return err }) != nil {
			panic(http.ErrAbortHandler) // so that a damaged file cannot pass for a whole one
		}
		return nil
	}
	data, err := cached(v.ctx, c.cache, cacheKey{r.Layer, "plain " + name}, func(ctx context.Context) ([]byte, int, error) {
		data, err := c.read(ctx, sk.Name, r, name)
		return data, cap(data), err
	})
	if err == nil {
		v.fileHeaders(name, text.IsBinary(name, data))
		_, _ = v.Write(data) //nolint:gosec // never served as a page
	}
	return err
}

func (v *visit) fileHeaders(name string, attach bool) {
	mediaType := rasterType(name)
	if mediaType == "" && attach {
		mediaType = "application/octet-stream"
		v.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)}))
	}
	v.Header().Set("Content-Type", cmp.Or(mediaType, "text/plain; charset=utf-8"))
	v.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	v.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
}

// links returns the function that says where a relative link in a file leads, or "" for nowhere.
func (p *skillPage) links(from string) func(string) string {
	return func(target string) string {
		u, err := url.Parse(target)
		if err != nil {
			return ""
		}
		to := path.Join(path.Dir(from), u.Path)
		if rest, outside := strings.CutPrefix(to, "../"); outside {
			folder, file, _ := strings.Cut(rest, "/")
			namespace, _ := skill.Split(p.Name)
			sibling, err := skill.ParseName(namespace + "/" + folder)
			if _, needed := p.Release.Dependencies[sibling]; err != nil || !needed {
				return ""
			} else if file == "" || file == skill.DocFile {
				return skillURL(sibling)
			}
			return skillURL(sibling) + "/files/" + escapePath(file)
		}
		switch _, ok := p.Facts.file(to); {
		case !ok:
			return ""
		case rasterType(to) != "":
			return p.Base + "/plain/" + escapePath(to)
		}
		return p.Base + "/files/" + escapePath(to)
	}
}

func (c *catalog) document(v *visit, p *skillPage) error {
	doc, err := cached(v.ctx, c.cache, cacheKey{p.Release.Layer, "document " + p.Base}, func(context.Context) (render.Doc, int, error) {
		doc := render.Markdown(p.Facts.Body, p.links(skill.DocFile))
		return doc, len(doc.HTML) + 128*len(doc.Outline), nil
	})
	p.Tab, p.Outline = doc.HTML, outline(doc.Outline)
	return err
}

// outline keeps the two top levels below a lone title, numbered from 1.
func outline(headings []render.Heading) (kept []render.Heading) {
	if len(headings) < 3 {
		return nil
	}
	top := 6
	for _, h := range headings[1:] {
		top = min(top, h.Level)
	}
	for _, h := range headings {
		if h.Level -= top - 1; h.Level == 1 || h.Level == 2 && len(headings) <= 40 {
			kept = append(kept, h)
		}
	}
	return first(kept, 60)
}

type filesTab struct {
	Files []api.File
	Pager pager
}

func (c *catalog) fileList(v *visit, p *skillPage) error {
	var tab filesTab
	tab.Files, tab.Pager = paged(v, p.Facts.Files, 200)
	p.Tab = tab
	return nil
}

type fileTab struct {
	File              api.File
	HTML              template.HTML
	Download          string
	Other             *link // the file's other view
	Raw, Image, Prose bool
}

func (c *catalog) raw(v *visit, p *skillPage) error {
	_, file := v.tab()
	return c.showFile(v, p, cmp.Or(file, skill.DocFile), "raw")
}

func (c *catalog) file(v *visit, p *skillPage) error {
	_, file := v.tab()
	return c.showFile(v, p, file, "files")
}

func (c *catalog) showFile(v *visit, p *skillPage, name, view string) (err error) {
	file, ok := p.Facts.file(name)
	if !ok {
		return fault.NotFound.New("%s@%s has no file of this name.", p.Name, p.Version)
	}
	tab := fileTab{File: file, Download: p.Base + "/plain/" + escapePath(name), Raw: view == "raw", Image: rasterType(name) != ""}
	if !tab.Image && file.Size <= maxShownBytes {
		tab.Prose = !tab.Raw && text.IsMarkdown(name)
		tab.Other = &link{Label: "Raw", URL: p.Base + "/raw/" + escapePath(name)}
		if tab.Raw {
			tab.Other = &link{Label: "Formatted", URL: p.Base + "/files/" + escapePath(name)}
		}
		key := cacheKey{p.Release.Layer, view + " " + tab.Download}
		tab.HTML, err = cached(v.ctx, c.cache, key, func(ctx context.Context) (html template.HTML, _ int, _ error) {
			data, err := c.read(ctx, p.Name, p.Release, name)
			if err != nil || text.IsBinary(name, data) {
				return "", 0, err
			}
			source, err := text.View(data)
			switch {
			case err != nil:
			case tab.Raw:
				html = render.Raw(source)
			case tab.Prose && name == skill.DocFile:
				html = render.Markdown(p.Facts.Body, p.links(name)).HTML
			case tab.Prose:
				html = render.Markdown(source, p.links(name)).HTML
			default:
				html = render.Code(name, source)
			}
			return html, len(html), err
		})
	}
	p.Tab, p.Wide = tab, true
	return err
}
