package openapi

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
	"time"
)

type schema struct {
	Ref        string  `json:"$ref,omitempty"`
	Type       string  `json:"type,omitempty"`
	Format     string  `json:"format,omitempty"`
	Items      *schema `json:"items,omitempty"`
	Properties schemas `json:"properties,omitempty"`
	Values     *schema `json:"additionalProperties,omitempty"`
}

type schemas map[string]*schema

// of describes a type as encoding/json writes it, and adds the structs that it meets to known.
func (known schemas) of(t reflect.Type) *schema {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return known.of(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return &schema{Type: "string", Format: "date-time"}
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
		return &schema{}
	case kind == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return &schema{Type: "string"}
	case kind == reflect.Bool:
		return &schema{Type: "boolean"}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return &schema{Type: "integer"}
	case kind == reflect.Float64:
		return &schema{Type: "number"}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return &schema{Type: "string", Format: "byte"}
	case kind == reflect.Slice:
		return &schema{Type: "array", Items: known.of(t.Elem())}
	case kind == reflect.Map:
		return &schema{Type: "object", Values: known.of(t.Elem())}
	case kind != reflect.Struct:
		return &schema{}
	}
	object := &schema{Type: "object", Properties: schemas{}}
	if t.Name() != "" {
		if known[t.Name()] != nil {
			return &schema{Ref: "#/components/schemas/" + t.Name()}
		}
		known[t.Name()] = object
	}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.IsExported() && name != "-" && (name != "" || !f.Anonymous) {
			object.Properties[cmp.Or(name, f.Name)] = known.of(f.Type)
		}
	}
	if t.Name() == "" {
		return object
	}
	return known.of(t)
}
