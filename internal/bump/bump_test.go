package bump

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/schema"
	"github.com/skillpkg/skillpkg/resolver/version"
)

func with(v, file, content string) Release {
	if file == "needs" {
		return Release{Version: version.MustParse(v), Files: artifact.StreamOf(nil), Dependencies: map[string]string{"a/b": content}}
	}
	return Release{Version: version.MustParse(v), Files: artifact.StreamOf([]artifact.File{artifact.NewFile(file, false, []byte(content))})}
}

func TestSmallestBump(t *testing.T) {
	const run = "[run]\ncommand = ['x']\n"
	const tree = `{"input":{"$ref":"#/$defs/n","$defs":{"n":{"properties":{"kids":{"items":{"$ref":"#/$defs/n"}},"v":{"maximum":5}}}}}}`
	for _, c := range []struct {
		file, before, after string
		want                Level
	}{
		{schema.File, `{"input":{"title":"a"}}`, "\ufeff" + `{"input":{"title":"b"}}`, Patch},
		{schema.File, `{"input":{"enum":[1]}}`, `{"input":{"enum":[1.0,2]}}`, Minor},
		{schema.File, `{"output":{"enum":[1]}}`, `{"output":{"enum":[1,2]}}`, Major},
		{schema.File, `{"input":{"properties":{}}}`, `{"input":{"properties":{"a":{"type":"string"}}}}`, Minor},
		{schema.File, `{"input":{}}`, `{"input":{"required":["a"]}}`, Major},
		{schema.File, `{"output":{"properties":{"a":{}}}}`, `{"output":{}}`, Major},
		{schema.File, `{"output":{"type":"object"}}`, `{}`, Major},
		{schema.File, `{"input":{"pattern":"a"}}`, `{"input":{"pattern":"a|b"}}`, Major},
		{schema.File, tree, strings.Replace(tree, "5", "6", 1), Minor},
		{schema.File, tree, strings.Replace(tree, "5", "4", 1), Major},
		{schema.File, `{}`, `{`, Major},
		{"skill.toml", run, "", Major},
		{"skill.toml", "", run, Minor},
		{"skill.toml", run, run + "[permissions]\nnetwork = true", Major},
		{"skill.toml", run, run + "[permissions]\napproval = true", Major},
		{"needs", "^1", "^2", Major},
		{"needs", "^1", "^1.4", Patch},
		{"needs", ">=1.0.0", ">=2.0.0", Patch},
	} {
		for from, want := range map[string]Level{"1.2.3": c.want, "0.2.3": max(c.want-1, Patch), "0.0.3": Patch} {
			v, err := Compare(with(from, c.file, c.before), with(from[:4]+"4", c.file, c.after))
			if err != nil || v.Smallest != want || v.TooSmall != (want > Patch) {
				t.Errorf("%s: %s -> %s: got %+v, %v; want %s", from, c.before, c.after, v, err, want)
			}
		}
	}
}

func drawValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case depth > 0 && kind == 0:
		return []any{drawValue(t, depth-1), drawValue(t, depth-1)}[:rapid.IntRange(0, 2).Draw(t, "items")]
	case depth > 0 && kind == 1:
		return object{rapid.SampledFrom([]string{"a", "b", "z"}).Draw(t, "key"): drawValue(t, depth-1)}
	}
	return rapid.SampledFrom([]any{nil, true, 0, 1, 1.5, 2, 3, "", "x", "xx", object{}}).Draw(t, "value")
}

func drawSchema(t *rapid.T, depth int, refs bool) object {
	s := object{}
	for range rapid.IntRange(0, 2).Draw(t, "keywords") {
		names := []string{"type", "enum", "const", "required", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "maxItems"}
		if depth > 0 {
			names = append([]string{"properties", "items", "additionalProperties", "anyOf", "allOf", "oneOf", "not", "$ref"}, names...)
		}
		switch name := rapid.SampledFrom(names).Draw(t, "keyword"); name {
		case "type":
			s[name] = rapid.SampledFrom([]any{"integer", "number", "string", "array", "object", []any{"string", "null"}}).Draw(t, name)
		case "enum":
			s[name] = []any{drawValue(t, 1), "y"}
		case "const":
			s[name] = drawValue(t, 1)
		case "required":
			s[name] = []any{"a"}
		case "properties":
			s[name] = object{rapid.SampledFrom([]string{"a", "b"}).Draw(t, name): drawSchema(t, depth-1, refs)}
		case "items", "not", "additionalProperties":
			s[name] = drawSchema(t, depth-1, refs)
		case "anyOf", "allOf", "oneOf":
			s[name] = []any{drawSchema(t, depth-1, refs), drawSchema(t, depth-1, refs)}
		case "$ref":
			if refs {
				s[name] = "#/$defs/d"
			}
		default:
			s[name] = rapid.IntRange(1, 3).Draw(t, name)
		}
	}
	return s
}

// The validator that runs skills is the judge.
func TestCompatibleSchemasKeepValuesValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.SampledFrom([]string{"input", "output"}).Draw(t, "side")
		root := object{"$defs": object{"d": drawSchema(t, 1, false)}}
		var files [2][]byte
		var parsed [2]*schema.Schema
		for i := range files { // the second is an edit of the first
			for key, value := range drawSchema(t, 2, true) {
				root[key] = value
			}
			if i == 1 {
				if dropped := rapid.SampledFrom(keys(root)).Draw(t, "dropped"); dropped == "$defs" {
					root[dropped] = object{"d": drawSchema(t, 1, false)}
				} else {
					delete(root, dropped)
				}
			}
			files[i], _ = json.Marshal(object{side: root})
			var err error
			if parsed[i], err = schema.Parse(files[i]); err != nil {
				t.Fatal(err)
			}
		}
		v, _ := Compare(with("1.0.0", schema.File, string(files[0])), with("2.0.0", schema.File, string(files[1])))
		if v.Smallest == Major {
			return
		}
		for range 40 {
			value, _ := json.Marshal(drawValue(t, 2))
			usesNewField := slices.ContainsFunc(v.Reasons, func(r Reason) bool {
				field, isNew := strings.CutSuffix(r.Text, " is new")
				return isNew && strings.Contains(string(value), `"`+field[len(field)-1:]+`":`)
			})
			if !usesNewField && len(parsed[0].CheckInput(value)) == 0 && len(parsed[1].CheckInput(value)) > 0 ||
				len(parsed[1].CheckOutput(value)) == 0 && len(parsed[0].CheckOutput(value)) > 0 {
				t.Fatalf("%s -> %s is called compatible, but breaks %s", files[0], files[1], value)
			}
		}
	})
}

func FuzzSchemas(f *testing.F) {
	f.Add(`{"input":{"$ref":"#"}}`, `{"input":{"anyOf":[{"$ref":"#/anyOf/0"}],"enum":[1e9]}}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		if _, err := Compare(with("1.0.0", schema.File, before), with("1.0.1", schema.File, after)); err != nil {
			t.Fatal(err)
		}
	})
}
