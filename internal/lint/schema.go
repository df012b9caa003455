package lint

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpkg/skillpkg/internal/schema"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

// A jsonFile is a valid JSON file of a skill.
type jsonFile struct {
	place
	source []byte
	lines  map[string]int // of each value, by a path such as /input/properties/text
}

// readJSON returns nil for a file that is missing, or is no JSON, which it reports.
func (s *subject) readJSON(name, rule string) (*jsonFile, error) {
	source, err := s.text(name)
	if _, ok := s.files[name]; !ok || err != nil {
		return nil, err
	}
	f := &jsonFile{place{s, name, 1}, []byte(source), map[string]int{}}
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(f.source, new(json.RawMessage))); ok {
		f.line += strings.Count(source[:max(0, bad.Offset-1)], "\n")
		f.fail(rule, "correct the syntax; JSON has no comments and no comma after the last entry", "not valid JSON: %v", bad)
		return nil, nil
	}
	return f, nil
}

// key is the place of the value at a path. Lines are worked out only for a finding.
func (f *jsonFile) key(at string) place {
	if len(f.lines) == 0 {
		const maxPath = 512
		d, line, done := json.NewDecoder(strings.NewReader(string(f.source))), 1, int64(0)
		d.UseNumber()
		var walk func(at string)
		walk = func(at string) {
			token, _ := d.Token() // the file is valid
			line, done = line+strings.Count(string(f.source[done:d.InputOffset()]), "\n"), d.InputOffset()
			f.lines[at] = line
			if open, ok := token.(json.Delim); ok {
				for i := 0; d.More(); i++ {
					name := strconv.Itoa(i)
					if open == '{' {
						key, _ := d.Token()
						name, _ = key.(string)
					}
					walk(at[:min(len(at), maxPath)] + "/" + name)
				}
				_, _ = d.Token()
			}
		}
		walk("")
	}
	return place{f.subject, f.file, f.lines[at]}
}

func (s *subject) checkSchema() error {
	f, err := s.readJSON(schema.File, "schema")
	if err != nil {
		return err
	}
	var parsed *schema.Schema
	if f != nil {
		if parsed, err = schema.Parse(f.source); err != nil {
			where := f.place
			for _, part := range []string{"output", "input"} {
				if strings.Contains(err.Error(), part) {
					where = f.key("/" + part)
				}
			}
			where.fail("schema", mendFor(err, `write {"input": …, "output": …}, each a JSON Schema`), "%s", strings.TrimPrefix(err.Error(), schema.File+": "))
		} else {
			var input any
			_ = json.Unmarshal(parsed.Input, &input) // nil if there is none
			f.checkParameter(input, "/input", "")
			f.checkDrift()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		// Many skills keep other JSON in examples/.
		if path.Dir(name) == "examples" && path.Ext(name) == ".json" && (f != nil || s.Config.Run != nil) {
			if err := s.checkExample(name, parsed); err != nil {
				return err
			}
		}
	}
	return s.checkEvals()
}

// checkParameter checks the schema of a parameter, or of the whole input if name is empty.
func (f *jsonFile) checkParameter(value any, at, name string) {
	node, _ := value.(map[string]any)
	has := func(keys string) bool {
		return slices.ContainsFunc(strings.Fields(keys), func(key string) bool { return node[key] != nil })
	}
	is := func(kind string) bool {
		kinds, _ := node["type"].([]any)
		return node["type"] == kind || slices.Contains(kinds, any(kind))
	}
	if description, _ := node["description"].(string); name != "" && !strings.HasSuffix(name, "[]") && strings.TrimSpace(description) == "" && !has("$ref") {
		f.key(at).warn("parameter-description", `add a "description" that says what to pass`, "parameter %.200s has no description", name)
	}
	mend := ""
	switch {
	case name == "" || has("enum const $ref allOf anyOf oneOf"):
	case is("string") && !has("maxLength pattern format"):
		mend = `add "maxLength", "pattern", "format" or "enum"`
	case (is("number") || is("integer")) && !has("minimum exclusiveMinimum maximum exclusiveMaximum"):
		mend = `add "minimum" and "maximum"`
	case is("array") && !has("maxItems"):
		mend = `add "maxItems"`
	}
	if mend != "" {
		f.key(at).warn("parameter-bounds", mend, "parameter %.200s has no bounds", name)
	}
	for _, group := range []string{"properties", "$defs"} {
		members, _ := node[group].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(members)) {
			f.checkParameter(members[key], at+"/"+group+"/"+key, strings.TrimPrefix(name+"."+key, "."))
		}
	}
	if has("items") {
		f.checkParameter(node["items"], at+"/items", name+"[]")
	}
}

func (f *jsonFile) checkDrift() {
	done := f.useTree()
	tag, old := f.History.last(f.Tree, f.Skill)
	done()
	if old == nil {
		return
	}
	var oldDoc string
	var before, after any
	for _, file := range old.Files {
		switch file.Path {
		case skill.DocFile:
			oldDoc, _ = textOf(file)
		case schema.File:
			source, _ := textOf(file)
			_ = json.Unmarshal([]byte(source), &before) // one that was invalid has changed
		}
	}
	doc, _ := text.Decode(f.data)
	if json.Unmarshal(f.source, &after) == nil && doc == oldDoc && !reflect.DeepEqual(before, after) {
		f.warn("schema-drift", "describe the change in SKILL.md, which is what an agent reads", "the schema has changed since %s, and SKILL.md has not", tag)
	}
}

func (s *subject) checkExample(name string, parsed *schema.Schema) error {
	f, err := s.readJSON(name, "example")
	if f == nil {
		return err
	}
	var example struct{ Input, Output json.RawMessage }
	if json.Unmarshal(f.source, &example) != nil || example.Input == nil || example.Output == nil {
		f.fail("example", `write {"input": …, "output": …}`, "the example lacks its input or its output")
		return nil
	}
	if parsed == nil {
		return nil
	}
	const mend = "correct the example, or the schema"
	for _, v := range parsed.CheckInput(example.Input) {
		f.key("/input").fail("example", mend, "the input breaks the schema: %s", v)
	}
	for _, v := range parsed.CheckOutput(example.Output) {
		f.key("/output").fail("example", mend, "the output breaks the schema: %s", v)
	}
	return nil
}

func (s *subject) checkEvals() error {
	if _, err := s.readJSON("evals/evals.json", "evals"); err != nil {
		return err
	}
	f, err := s.readJSON("evals/triggers.json", "evals")
	if f == nil {
		return err
	}
	var triggers struct {
		Should    []string `json:"should"`
		ShouldNot []string `json:"should_not"`
	}
	if json.Unmarshal(f.source, &triggers) != nil || len(triggers.Should)+len(triggers.ShouldNot) == 0 {
		f.fail("evals", `write {"should": ["a prompt"], "should_not": ["another"]}`, "the file has no lists of prompts")
	}
	return nil
}
