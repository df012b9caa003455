package web

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"time"

	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/web/render"
)

type atomFeed struct {
	XMLName xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	ID      string      `xml:"id"`
	Title   string      `xml:"title"`
	Updated time.Time   `xml:"updated"`
	Author  string      `xml:"author>name"`
	Link    atomLink    `xml:"link"`
	Entries []atomEntry `xml:"entry"`
}

type atomEntry struct {
	ID      string    `xml:"id"`
	Title   string    `xml:"title"`
	Updated time.Time `xml:"updated"`
	Link    atomLink  `xml:"link"`
	Summary string    `xml:"summary"`
}

type atomLink struct {
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
}

func (c *catalog) feed(v *visit) (err error) {
	q := store.RecentQuery{Limit: 50}
	feed := atomFeed{ID: v.origin + "/feed.atom", Title: "skillpkg releases", Author: "skillpkg", Updated: time.Unix(0, 0).UTC()}
	if namespace := v.query.Get("namespace"); namespace != "" {
		if q.Namespace, err = v.namespaceNamed(namespace); err != nil {
			return err
		}
		feed.ID += "?namespace=" + url.QueryEscape(q.Namespace)
		feed.Title += " in " + q.Namespace
	}
	feed.Link = atomLink{"self", feed.ID}
	recent, err := v.caller.Recent(v.ctx, q)
	if err != nil {
		return err
	}
	for _, r := range recent {
		name := r.Name + "@" + r.Version.String()
		page := v.origin + skillURL(name)
		feed.Entries = append(feed.Entries, atomEntry{page, name, r.Published, atomLink{"alternate", page}, render.Spelt(clip(r.Description, 1200))})
		if r.Published.After(feed.Updated) {
			feed.Updated = r.Published
		}
	}
	body, err := xml.Marshal(feed)
	if err != nil {
		return err
	}
	v.send(http.StatusOK, "application/atom+xml; charset=utf-8", append([]byte(xml.Header), body...))
	return nil
}

func (c *catalog) badge(v *visit) error {
	_, release, err := v.release()
	if err != nil {
		return err
	}
	value := short(release.Version.String())
	if word, _ := release.Gravest(); word != "" {
		value += " " + word
	}
	v.send(http.StatusOK, "image/svg+xml", render.Badge("skillpkg", value))
	return nil
}
