package web

import (
	"embed"
	"io/fs"
	"net/http"
	"sync"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/web/render"
)

//go:embed assets templates
var embedded embed.FS

// An asset's URL holds a hash of its content, so browsers keep it for good.
type asset struct {
	url, mediaType string
	content        []byte
}

var assets = sync.OnceValue(func() map[string]asset {
	build := func(name, mediaType, more string, parts ...string) asset {
		var content []byte
		for _, part := range parts {
			data, err := fs.ReadFile(embedded, "assets/"+part)
			if err != nil {
				panic(err)
			}
			content = append(content, data...)
		}
		content = append(content, more...)
		return asset{"/assets/" + artifact.DigestOf(content).Hex()[:12] + "-" + name, mediaType, content}
	}
	return map[string]asset{
		"catalog.css": build("catalog.css", "text/css; charset=utf-8", render.CodeCSS(), "base.css", "pages.css", "content.css"),
		"catalog.js":  build("catalog.js", "text/javascript; charset=utf-8", "", "catalog.js"),
		"logo.svg":    build("logo.svg", "image/svg+xml", "", "logo.svg"),
	}
})

func serveAsset(v *visit) error {
	for _, a := range assets() {
		if a.url == v.request.URL.Path {
			v.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
			v.Header().Set("Vary", "Accept-Encoding")
			v.send(http.StatusOK, a.mediaType, a.content)
			return nil
		}
	}
	return errMissing
}
