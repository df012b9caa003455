// Package tomlfile reads the TOML files that people write by hand, and turns
// their mistakes into errors that give the line.
package tomlfile

import (
	"errors"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
)

// Decode reads data into v. Errors start with name and the line. A key that v
// has no field for is an error, with the nearest right key as a hint.
func Decode(name string, data []byte, v any) error {
	source, err := text.Decode(data)
	if err == nil {
		err = toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(v)
	}
	if err == nil {
		return nil
	}
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		return unknownKey(name, &strict.Errors[0], reflect.TypeOf(v))
	}
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fault.Invalid.New("%s: %s", name, cause)
	}
	line, _ := bad.Position()
	// The library words a value of the wrong type in terms of Go's types.
	if t, rest := follow(reflect.TypeOf(v), bad.Key()); len(rest) == 0 && len(bad.Key()) > 0 && strings.HasPrefix(cause, "cannot decode TOML") {
		if want := describe(t); want != "" {
			cause = strings.Join(bad.Key(), ".") + " must be " + want
		}
	}
	return fault.Invalid.New("%s:%d: %s", name, line, cause)
}

func unknownKey(name string, bad *toml.DecodeError, root reflect.Type) error {
	line, _ := bad.Position()
	t, rest := follow(root, bad.Key())
	if len(rest) == 0 {
		// Inside an inline table, the library leaves out the table's own key.
		rest = bad.Key()[max(0, len(bad.Key())-1):]
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			t = t.Elem()
		}
	}
	err := fault.Invalid.New("%s:%d: unknown key %q", name, line, rest[0])
	var keys []string
	for _, f := range fields(t) {
		keys = append(keys, f.Name)
	}
	if near, ok := text.Nearest(rest[0], keys); ok {
		return fault.Hint(err, "did you mean %q?", near)
	}
	if len(keys) > 0 {
		return fault.Hint(err, "the keys here are %s", strings.Join(keys, ", "))
	}
	return err
}

// follow walks key down from t, and returns the last type that it reached and
// the part of key that this type has no place for.
func follow(t reflect.Type, key []string) (reflect.Type, []string) {
next:
	for len(key) > 0 {
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array:
			t = t.Elem()
		case reflect.Map:
			t, key = t.Elem(), key[1:]
		default:
			for _, f := range fields(t) {
				if strings.EqualFold(f.Name, key[0]) {
					t, key = f.Type, key[1:]
					continue next
				}
			}
			return t, key
		}
	}
	return t, nil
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
