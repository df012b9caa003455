// Package openapi describes a registry's routes. The schemas come from the
// wire types, so they cannot fall behind; a test holds the routes to the server's.
package openapi

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/buildinfo"
)

// Path is where a registry serves the description.
const Path = "/api/v1/openapi.json"

type document struct {
	OpenAPI    string                          `json:"openapi"`
	Info       map[string]string               `json:"info"`
	Security   []map[string][]string           `json:"security"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components struct {
		Schemas         schemas                      `json:"schemas"`
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
	} `json:"components"`
}

type operation struct {
	Summary     string             `json:"summary"`
	Parameters  []parameter        `json:"parameters,omitempty"`
	RequestBody *message           `json:"requestBody,omitempty"`
	Responses   map[string]message `json:"responses"`
}

type parameter struct {
	Name     string `json:"name"`
	In       string `json:"in"`
	Required bool   `json:"required"`
	Schema   schema `json:"schema"`
}

type message struct {
	Description string             `json:"description"`
	Content     map[string]content `json:"content,omitempty"`
}

type content struct {
	Schema *schema `json:"schema,omitempty"`
}

// JSON returns the description, in OpenAPI 3.1.
var JSON = sync.OnceValues(func() ([]byte, error) {
	d := document{
		OpenAPI:  "3.1.0",
		Info:     map[string]string{"title": "skillpkg registry", "version": buildinfo.Version()},
		Security: []map[string][]string{{}, {"token": {}}},
		Paths:    map[string]map[string]operation{},
	}
	d.Components.Schemas = schemas{}
	d.Components.SecuritySchemes = map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}}
	for _, r := range routes() {
		if d.Paths[r.path] == nil {
			d.Paths[r.path] = map[string]operation{}
		}
		for method := range strings.FieldsSeq(r.methods) {
			d.Paths[r.path][strings.ToLower(method)] = r.describe(d.Components.Schemas)
		}
	}
	return json.MarshalIndent(d, "", "  ")
})

type route struct {
	methods, path, summary string

	query   string // the names of its parameters
	in, out body
	status  int // of success; zero is 200
}

// A body has a media type and, if that is JSON of ours, a Go type.
type body struct {
	mediaType string
	goType    reflect.Type
}

func of[T any]() body           { return body{"application/json", reflect.TypeFor[T]()} }
func raw(mediaType string) body { return body{mediaType: mediaType} }

func (b body) describe(description string, known schemas) message {
	m := message{Description: description}
	if b.goType != nil {
		m.Content = map[string]content{b.mediaType: {known.of(b.goType)}}
	} else if b.mediaType != "" {
		m.Content = map[string]content{b.mediaType: {}}
	}
	return m
}

func (r route) describe(known schemas) operation {
	var failure body
	if strings.HasPrefix(r.path, "/api/") {
		failure = of[api.Error]()
	}
	o := operation{Summary: r.summary, Responses: map[string]message{
		strconv.Itoa(cmp.Or(r.status, 200)): r.out.describe("Success", known),
		"default":                           failure.describe("Failure", known),
	}}
	if r.in.mediaType != "" {
		o.RequestBody = new(r.in.describe("The request", known))
	}
	for part := range strings.SplitSeq(r.path, "/") {
		if strings.HasPrefix(part, "{") {
			o.Parameters = append(o.Parameters, parameter{strings.Trim(part, "{}"), "path", true, schema{Type: "string"}})
		}
	}
	for name := range strings.FieldsSeq(r.query) {
		o.Parameters = append(o.Parameters, parameter{name, "query", false, schema{Type: "string"}})
	}
	return o
}
