package render

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// idPrefix keeps an author's ids apart from the page's own.
const idPrefix = "md-"

// slug names a heading as GitHub does, since authors wrote their links for that.
func slug(text string) string {
	return idPrefix + strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '-':
			return '-'
		case r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M) && !unicode.Is(unicode.Variation_Selector, r):
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func (p *page) newID(text string) string {
	base := slug(text)
	id := base
	for p.ids[id] > 0 {
		id = base + "-" + strconv.Itoa(p.ids[base])
		p.ids[base]++
	}
	p.ids[id]++
	return id
}

// resolve returns where a target leads, or "", and whether that is another site.
func (p *page) resolve(target string) (href string, outside bool) {
	u := parseURL(target)
	switch {
	case u == nil:
		return "", false
	case strings.HasPrefix(target, "#"):
		return "#" + slug(u.Fragment), false
	case u.Scheme == "" && u.Host == "":
		if p.link == nil {
			return "", false
		}
		fragment := u.Fragment
		u.Fragment = ""
		if u = parseURL(p.link(u.String())); u == nil {
			return "", false
		}
		if u.Fragment = fragment; fragment != "" && strings.TrimRight(fragment, "0123456789") != "L" {
			u.Fragment = slug(fragment) // a heading there, unless it names a line
		}
	}
	switch u.Scheme {
	case "":
		if href = u.String(); strings.HasPrefix(href, "//") {
			return "https:" + href, true
		}
		return href, false
	case "http", "https", "mailto":
		return u.String(), true
	}
	return "", false
}

// parseURL first escapes what browsers would read otherwise, such as tabs and backslashes.
func parseURL(target string) *url.URL {
	u, err := url.Parse(string(util.URLEscape([]byte(strings.TrimSpace(target)), false)))
	if err != nil || target == "" {
		return nil
	}
	return u
}

// linkAttributes returns "" for a link to drop.
func (p *page) linkAttributes(target string) string {
	switch href, outside := p.resolve(target); {
	case href == "":
		return ""
	case outside:
		return attribute("href", href) + ` rel="nofollow noopener"`
	default:
		return attribute("href", href)
	}
}

func (p *page) markdownLink(n ast.Node, entering bool) string {
	if !entering {
		closer := p.closers[len(p.closers)-1]
		p.closers = p.closers[:len(p.closers)-1]
		return closer
	}
	attributes := p.linkAttributes(unescape(n.(*ast.Link).Destination))
	if attributes == "" {
		p.closers = append(p.closers, "")
		return ""
	}
	p.closers = append(p.closers, "</a>")
	return "<a" + attributes + ">"
}

func (p *page) autoLink(node ast.Node) string {
	n := node.(*ast.AutoLink)
	target, label := string(n.URL(p.source)), escape(string(n.Label(p.source)))
	if n.AutoLinkType == ast.AutoLinkEmail {
		target = "mailto:" + strings.TrimPrefix(target, "mailto:")
	}
	if attributes := p.linkAttributes(target); attributes != "" && len(p.closers) == 0 {
		return "<a" + attributes + ">" + label + "</a>"
	}
	if at := n.Pos(); at >= 0 && at < len(p.source) && p.source[at] == '<' {
		return agentTag("&lt;"+label+"&gt;", false) // such as <system:note>
	}
	return label
}

// image loads only what this site serves.
func (p *page) image(target, alt string) string {
	href, outside := p.resolve(target)
	label := escape(cmp.Or(alt, "image"))
	switch {
	case !outside && strings.HasPrefix(href, "/"):
		return "<img" + attribute("src", href) + attribute("alt", alt) + ` loading="lazy">`
	case href == "" || len(p.closers) > 0 || p.inAnchor:
		return label
	}
	return `<a class="remote-image"` + attribute("href", href) + ` rel="nofollow noopener">` + label + "</a>"
}
