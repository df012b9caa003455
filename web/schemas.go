package web

import (
	"context"
	"encoding/json"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/web/render"
)

const schemaFile = "schema.json"

type schema struct {
	Title  string
	Fields []field
	HTML   template.HTML
}

type field struct {
	Name, Type, Description string
	Required                bool
}

func (c *catalog) schemas(v *visit, p *skillPage) (err error) {
	if file, ok := p.Facts.file(schemaFile); !ok || file.Size > 256<<10 {
		return nil
	}
	p.Tab, err = cached(v.ctx, c.cache, cacheKey{p.Release.Layer, "schemas"}, func(ctx context.Context) (all []schema, held int, _ error) {
		data, err := c.read(ctx, p.Name, p.Release, schemaFile)
		if err != nil {
			return nil, 0, err
		}
		source, err := text.View(data)
		var file struct{ Input, Output json.RawMessage }
		_ = json.Unmarshal([]byte(source), &file) // another tool's schema.json has nothing to show here
		for i, raw := range []json.RawMessage{file.Input, file.Output} {
			if raw != nil {
				// The author's layout is kept: indenting deep nesting anew would multiply its size.
				s := schema{[]string{"Input", "Output"}[i], fields(raw), render.Code(schemaFile, strings.ReplaceAll(string(raw), "\n  ", "\n"))}
				all, held = append(all, s), held+len(s.HTML)+len(raw)
			}
		}
		return all, held, err
	})
	return err
}

// fields returns the top-level properties of an object's schema.
func fields(raw json.RawMessage) (all []field) {
	var object struct {
		Required   []string
		Properties map[string]struct {
			Type        json.RawMessage // a name, or a list of them
			Description string
		}
	}
	_ = json.Unmarshal(raw, &object) // what has another shape is left to the source below the table
	plain := strings.NewReplacer(`"`, "", "[", "", "]", "")
	for _, name := range first(slices.Sorted(maps.Keys(object.Properties)), 200) {
		p := object.Properties[name]
		all = append(all, field{name, clip(plain.Replace(string(p.Type)), 40), p.Description, slices.Contains(object.Required, name)})
	}
	return all
}
