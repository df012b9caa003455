package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sample = "\ufeff{\r\n" + `"input": {"type": "object", "required": ["n"], "additionalProperties": false, "$defs": {"n": {"type": "integer", "maximum": 9}},
	"properties": {"n": {"$ref": "#/$defs/n"}, "rows": {"items": {"$ref": "#/$defs/n"}}}}}`

func TestViolationsNameTheField(t *testing.T) {
	s, err := Parse([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	for input, want := range map[string]string{
		`{"n": 1}`:                   "[]",
		`{"m": 1}`:                   "[m: is not a known field n: is required]",
		`{"n": 1, "rows": [1, "2"]}`: "[rows.1: got string, want integer]",
		`{"n": 10}`:                  "[n: maximum: got 10, want 9]",
		` `:                          "[not JSON: it is empty]",
	} {
		if got := fmt.Sprint(s.CheckInput([]byte(input))); got != want {
			t.Errorf("%s: got %s, want %s", input, got, want)
		}
	}
	if s.CheckOutput([]byte(`1`)) != nil || (*Schema)(nil).CheckOutput([]byte(`{} {}`)) == nil {
		t.Error("without a schema, exactly one JSON value must pass")
	}
}

func TestParseRefuses(t *testing.T) {
	other := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(other, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{
		"{\n\"input\": {},\n}":                                          "line 3",
		`{"type": "object"}`:                                            "must have the form",
		`{"output": {"minimum": "1"}}`:                                  "output: not a valid JSON Schema: minimum",
		`{"input": {"$ref": "a.json"}}`:                                 "outside the schema",
		`{"input": {"$ref": "file://` + filepath.ToSlash(other) + `"}}`: "outside the schema",
	} {
		if _, err := Parse([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", file, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample), []byte(`{"n": 1}`))
	f.Fuzz(func(t *testing.T, file, input []byte) {
		if s, err := Parse(file); err == nil {
			s.CheckInput(input)
		} else if !strings.HasPrefix(err.Error(), File) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
