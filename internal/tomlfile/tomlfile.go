// Package tomlfile reads the TOML files that people write by hand, and turns
// their mistakes into errors that give the line.
package tomlfile

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
)

// Decode reads data into v. Errors start with name and the line. A key that v
// has no field for is an error, with the nearest right key as a hint.
func Decode(name string, data []byte, v any) error { return decode(name, data, v, true) }

// DecodePart is Decode for another tool's file, whose other keys are passed over.
func DecodePart(name string, data []byte, v any) error { return decode(name, data, v, false) }

func decode(name string, data []byte, v any, strict bool) error {
	source, err := text.Decode(data)
	if err == nil {
		decoder := toml.NewDecoder(strings.NewReader(source))
		if strict {
			decoder.DisallowUnknownFields()
		}
		err = decoder.Decode(v)
	}
	if err == nil {
		return nil
	}
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fault.Invalid.New("%s: %s", name, cause)
	}
	line, column := bad.Position()
	_, unknown := errors.AsType[*toml.StrictMissingError](err)
	if unknown {
		cause = fmt.Sprintf("unknown key %q", strings.Join(bad.Key(), "."))
	}
	// The library words its errors in terms of Go's types, and drops part of
	// a key inside an inline table, so look for the flaw again.
	var doc map[string]any
	if toml.Unmarshal([]byte(source), &doc) != nil {
		return fault.Invalid.New("%s:%d: %s", name, line, cmp.Or(commonSlip(source, line, column), cause))
	}
	for _, f := range flaws(reflect.TypeOf(v), doc, nil) {
		switch key := f.path[len(f.path)-1]; {
		case unknown && f.want == "" && slices.Contains(bad.Key(), key):
			return hintKey(fault.Invalid.New("%s:%d: unknown key %q", name, line, key), key, f.in)
		case !unknown && f.want != "" && len(bad.Key()) > 0 && slices.Contains(f.path, bad.Key()[len(bad.Key())-1]):
			return fault.Invalid.New("%s:%d: %s must be %s", name, line, strings.Join(f.path, "."), f.want)
		}
	}
	return fault.Invalid.New("%s:%d: %s", name, line, cause)
}

// commonSlip names the cause of a syntax error, where the library's words would not.
func commonSlip(source string, line, column int) string {
	lines := strings.Split(source, "\n")
	if line < 1 || line > len(lines) || column < 1 || column > len(lines[line-1]) {
		return ""
	}
	rest := lines[line-1][column-1:]
	switch r, _ := utf8.DecodeRuneInString(rest); {
	case strings.HasPrefix(rest, "<<<<<<<"):
		return "a merge conflict starts here"
	case r > unicode.MaxASCII: // the library shows its first byte
		return fmt.Sprintf("unexpected character %q (%U) outside plain quotes", r, r)
	case strings.ContainsRune("/^~<>*", r):
		return fmt.Sprintf(`unexpected character %q: names and ranges go in quotes, as in "finance/summary" = "^2"`, r)
	}
	return ""
}

func hintKey(err error, key string, in reflect.Type) error {
	var keys []string
	for _, f := range fields(in) {
		keys = append(keys, f.Name)
	}
	if near, ok := text.Nearest(key, keys); ok {
		return fault.Hint(err, "did you mean %q?", near)
	}
	return fault.Hint(err, "the keys here are %s", strings.Join(keys, ", "))
}

// A flaw is a value of the wrong type, or a key with no field.
type flaw struct {
	path []string
	want string       // the right type, in words
	in   reflect.Type // the struct that lacks the field
}

// flaws compares a decoded TOML value with the type that it should fit.
func flaws(t reflect.Type, value any, path []string) []flaw {
	var all []flaw
	list, isList := value.([]any)
	table, isTable := value.(map[string]any)
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return flaws(t.Elem(), value, path)
	case !isTable && reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		if isList {
			return []flaw{{path: path, want: "text in quotes"}}
		}
	case isList && kind == reflect.Slice:
		for _, item := range list {
			for _, f := range flaws(t.Elem(), item, path) {
				if len(f.path) == len(path) {
					f.want = describe(t)
				}
				all = append(all, f)
			}
		}
	case isTable && (kind == reflect.Map || kind == reflect.Struct):
		known := fields(t)
		for _, key := range slices.Sorted(maps.Keys(table)) {
			path := append(slices.Clip(path), key)
			switch i := slices.IndexFunc(known, func(f reflect.StructField) bool { return strings.EqualFold(f.Name, key) }); {
			case kind == reflect.Map:
				all = append(all, flaws(t.Elem(), table[key], path)...)
			case i >= 0:
				all = append(all, flaws(known[i].Type, table[key], path)...)
			default:
				all = append(all, flaw{path: path, in: t})
			}
		}
	case len(path) > 0 && describe(t) != "" && describe(t) != describe(reflect.TypeOf(value)):
		return []flaw{{path: path, want: describe(t)}}
	}
	return all
}

// fields lists the fields of a struct under their TOML names.
func fields(t reflect.Type) []reflect.StructField {
	if t.Kind() != reflect.Struct {
		return nil
	}
	var all []reflect.StructField
	for _, f := range reflect.VisibleFields(t) {
		tag, _, _ := strings.Cut(f.Tag.Get("toml"), ",")
		if !f.IsExported() || tag == "-" || f.Anonymous && tag == "" {
			continue
		}
		if f.Name = strings.ToLower(f.Name); tag != "" {
			f.Name = tag
		}
		all = append(all, f)
	}
	return all
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Map, reflect.Struct:
		return "a table"
	case reflect.Slice:
		if item := describe(t.Elem()); item != "" {
			return "a list in [ ], each item " + item
		}
	}
	return ""
}
