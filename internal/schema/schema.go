// Package schema reads a skill's schema.json, and checks the JSON that goes
// into and comes out of the skill against it.
package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/startup"
	"github.com/skillpkg/skillpkg/internal/text"
)

// File is the name of the file, beside SKILL.md.
const File = "schema.json"

// MaxBytes limits the size of the file.
const MaxBytes = 1 << 20

// A Schema is a schema.json. Each half is a JSON Schema of its own, and a half
// that is absent, like a nil *Schema, allows any JSON.
type Schema struct {
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`

	input, output *jsonschema.Schema
}

// A Violation is one way in which a value breaks a schema.
type Violation struct {
	Field   string `json:"field,omitempty"` // such as "rows.2.amount"; empty for the whole value
	Message string `json:"message"`
}

func (v Violation) String() string {
	if v.Field == "" {
		return v.Message
	}
	return v.Field + ": " + v.Message
}

// Parse reads and checks a schema.json. Errors start with "schema.json".
func Parse(data []byte) (*Schema, error) {
	if len(data) > MaxBytes {
		return nil, fault.TooLarge.New("%s: larger than the limit of %d MiB", File, MaxBytes>>20)
	}
	source, err := text.Decode(data)
	if err != nil {
		return nil, fault.Invalid.New("%s: %w", File, err)
	}
	s := new(Schema)
	err = json.Unmarshal([]byte(source), s)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fault.Invalid.New("%s: line %d: %w", File, 1+strings.Count(source[:syntax.Offset], "\n"), err)
	} else if err != nil || s.Input == nil && s.Output == nil {
		return nil, fault.Invalid.New(`%s: must have the form {"input": SCHEMA, "output": SCHEMA}`, File)
	}
	if s.input, err = compile(s.Input); err != nil {
		return nil, fault.Invalid.New("%s: input: %w", File, err)
	}
	if s.output, err = compile(s.Output); err != nil {
		return nil, fault.Invalid.New("%s: output: %w", File, err)
	}
	return s, nil
}

func compile(raw json.RawMessage) (*jsonschema.Schema, error) {
	if raw == nil {
		return nil, nil
	}
	startup.JSONSchema.Need()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	const base = "skill:///"
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{}) // no scheme, so neither disk nor network
	if err := c.AddResource(base+File, doc); err != nil {
		return nil, err
	}
	compiled, err := c.Compile(base + File)
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("refers to %.200q, which is outside the schema", strings.TrimPrefix(load.URL, base))
	} else if meta, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, fmt.Errorf("not a valid JSON Schema: %s", violations(meta.Err)[0])
	} else if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), base+File, ""))
	}
	return compiled, nil
}

// CheckInput returns what is wrong with a skill's input, sorted by field.
func (s *Schema) CheckInput(data []byte) []Violation { return check(cmp.Or(s, &Schema{}).input, data) }

// CheckOutput returns what is wrong with a skill's output, sorted by field.
func (s *Schema) CheckOutput(data []byte) []Violation {
	return check(cmp.Or(s, &Schema{}).output, data)
}

func check(s *jsonschema.Schema, data []byte) []Violation {
	if len(bytes.TrimSpace(data)) == 0 {
		return []Violation{{Message: "not JSON: it is empty"}}
	}
	if s == nil && json.Valid(data) {
		return nil // and no tree of a large value is built
	}
	startup.JSONSchema.Need()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return []Violation{{Message: "not JSON: " + err.Error()}}
	}
	if s != nil {
		if err := s.Validate(value); err != nil {
			return violations(err)
		}
	}
	return nil
}

// violations flattens the library's tree of causes. It returns at least one.
func violations(err error) []Violation {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []Violation{{Message: err.Error()}}
	}
	found := leaves(root, message.NewPrinter(language.English))
	slices.SortStableFunc(found, func(a, b Violation) int { return cmp.Compare(a.Field, b.Field) })
	return slices.Compact(found)
}

func leaves(e *jsonschema.ValidationError, p *message.Printer) (found []Violation) {
	add := func(message string, child ...string) {
		found = append(found, Violation{strings.Join(slices.Concat(e.InstanceLocation, child), "."), fmt.Sprintf("%.300s", message)})
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		for _, name := range k.Missing {
			add("is required", name)
		}
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			add("is not a known field", name)
		}
	case *kind.Pattern: // the library would quote the value, which must stay out of logs
		add(fmt.Sprintf("does not match the pattern %q", k.Want))
	default:
		for _, cause := range e.Causes {
			found = append(found, leaves(cause, p)...)
		}
	}
	if len(found) == 0 {
		add(e.ErrorKind.LocalizedString(p))
	}
	return found
}
