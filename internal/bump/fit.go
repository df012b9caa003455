package bump

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"
)

// A comparison asks whether each value of the inner schema fits the outer one.
// It errs towards no, with one exception: callers are taken not to send a field
// that the old input schema did not name.
type comparison struct {
	inner, outer any
	output       bool // the inner schema is the newer
	added        []string
	open         map[[2]uintptr]bool // pairs being compared, for schemas that refer to themselves
	steps        int
}

// maxSteps ends a comparison that references make exponential.
const maxSteps = 50_000

func (c *comparison) run(at string) []string {
	c.open = map[[2]uintptr]bool{}
	if !equal(fields(c.inner)["$schema"], fields(c.outer)["$schema"]) && fields(c.inner)["$schema"] != nil && fields(c.outer)["$schema"] != nil {
		return unsure(at, "$schema")
	}
	return c.fit(c.inner, c.outer, at)
}

func unsure(at, what string) []string {
	return []string{fmt.Sprintf("%s: cannot tell whether callers still fit, because of %s", at, what)}
}

// say picks the wording for an input or an output.
func (c *comparison) say(at, input, output string, arg any) []string {
	if c.output {
		input = output
	}
	return []string{at + " " + fmt.Sprintf(input, arg)}
}

// fit returns the ways in which a value of schema x might not be one of y.
func (c *comparison) fit(x, y any, at string) (breaks []string) {
	a, b := fields(x), fields(y)
	pair := [2]uintptr{reflect.ValueOf(a).Pointer(), reflect.ValueOf(b).Pointer()}
	switch c.steps++; {
	case x == false:
		return nil
	case y == false:
		return c.say(at, "is no longer %s", "was not %s before", "allowed")
	case len(b) == 0 || c.open[pair]:
		return nil
	case c.steps > maxSteps || len(c.open) > 200:
		return unsure(at, "the schema's size")
	case (a["$id"] != nil || b["$id"] != nil) && len(c.open) > 0 && !equal(a["$id"], fields(c.inner)["$id"]):
		return unsure(at, "a nested $id")
	}
	c.open[pair] = true
	defer delete(c.open, pair)
	from, okA := resolve(c.inner, a["$ref"])
	to, okB := resolve(c.outer, b["$ref"])
	switch {
	case a["$ref"] != nil && !okA || b["$ref"] != nil && !okB:
		return c.unchanged(a, b, at, keys(a, b)...)
	case okA && okB:
		return append(c.fit(from, to, at), c.keywords(a, b, at)...)
	case okA:
		return c.fit(from, b, at)
	case okB:
		breaks = c.fit(a, to, at)
	}
	return append(breaks, c.keywords(a, b, at)...)
}

// unchanged demands that keywords which are not understood stay as they were.
func (c *comparison) unchanged(a, b object, at string, names ...string) []string {
	for _, name := range names {
		if !c.same(a[name], b[name], map[string]bool{}) || name == "$ref" && !c.same(object{name: a[name]}, object{name: b[name]}, map[string]bool{}) {
			return unsure(at, name)
		}
	}
	return nil
}

func (c *comparison) keywords(a, b object, at string) (breaks []string) {
	if b["unevaluatedProperties"] != nil || b["unevaluatedItems"] != nil || b["$dynamicRef"] != nil || b["$recursiveRef"] != nil {
		if c.same(a, b, map[string]bool{}) {
			return nil
		}
		return unsure(at, "an unevaluated or dynamic keyword")
	}
	if branches := list(a["anyOf"]); branches != nil {
		// What does not fit as a whole may still fit one branch at a time.
		if breaks = c.whole(a, b, at); breaks != nil && !slices.ContainsFunc(branches, func(x any) bool { return c.fit(x, b, at) != nil }) {
			return nil
		}
		return breaks
	}
	return c.whole(a, b, at)
}

func (c *comparison) whole(a, b object, at string) (breaks []string) {
	for _, group := range [][]string{{"not"}, {"oneOf"}, {"if", "then", "else"}, {"contains", "minContains", "maxContains"}, {"pattern"}, {"format"},
		{"propertyNames"}, {"dependentRequired"}, {"dependentSchemas"}, {"dependencies"}, {"contentEncoding"}, {"contentMediaType"}, {"contentSchema"}} {
		if b[group[0]] != nil {
			breaks = append(breaks, c.unchanged(a, b, at, group...)...)
		}
	}
	someFits := func(inner, outer []any) bool {
		return slices.ContainsFunc(inner, func(x any) bool {
			return slices.ContainsFunc(outer, func(y any) bool { return c.fit(x, y, at) == nil })
		})
	}
	for _, y := range list(b["allOf"]) {
		if !someFits(list(a["allOf"]), []any{y}) {
			breaks = append(breaks, c.fit(a, y, at)...)
		}
	}
	if options := list(b["anyOf"]); options != nil {
		branches := list(a["anyOf"])
		if branches == nil {
			branches = []any{a}
		}
		if slices.ContainsFunc(branches, func(x any) bool { return !someFits([]any{x}, options) }) {
			breaks = append(breaks, unsure(at, "anyOf")...)
		}
	}
	values, listed := choices(a)
	if _, limited := choices(b); !listed && limited {
		breaks = append(breaks, c.say(at, "is now limited to %s", "is no longer limited to %s", "listed values")...)
	}
	if !listed {
		return append(breaks, c.shape(a, b, at)...)
	}
	for _, value := range values {
		constant, hasConst := b["const"]
		if hasConst && !equal(constant, value) || b["enum"] != nil && !slices.ContainsFunc(list(b["enum"]), func(v any) bool { return equal(v, value) }) {
			shown, _ := json.Marshal(value) // it was decoded from JSON
			breaks = append(breaks, c.say(at, "no longer takes %s", "may now be %s", shown)...)
		} else {
			breaks = append(breaks, c.shape(pin(a, value), b, at)...)
		}
	}
	return breaks
}

func choices(s object) (values []any, listed bool) {
	if value, ok := s["const"]; ok {
		return []any{value}, true
	}
	return list(s["enum"]), s["enum"] != nil
}

// pin adds to a schema what is known of one of its values.
func pin(s object, value any) object {
	s = maps.Clone(s)
	switch value := value.(type) {
	case nil:
		s["type"] = "null"
	case bool:
		s["type"] = "boolean"
	case string:
		length := json.Number(strconv.Itoa(utf8.RuneCountInString(value)))
		s["type"], s["minLength"], s["maxLength"] = "string", length, length
	case json.Number:
		s["type"], s["minimum"], s["maximum"] = "number", value, value
		if n := number(value); n != nil && n.IsInt() {
			s["type"] = "integer"
		}
	}
	return s
}

func allows(s object, kind string) bool {
	kinds := append([]any{s["type"]}, list(s["type"])...)
	return s["type"] == nil || slices.Contains(kinds, any(kind)) || kind == "integer" && slices.Contains(kinds, any("number"))
}

func (c *comparison) shape(a, b object, at string) (breaks []string) {
	var lost []string
	for _, kind := range []string{"null", "boolean", "integer", "number", "string", "array", "object"} {
		if allows(a, kind) && !allows(b, kind) {
			lost = append(lost, kind)
		}
	}
	if lost != nil {
		breaks = c.say(at, "no longer takes type %v", "may now have type %v", lost)
	}
	for _, unit := range [][2]string{{"string", "Length"}, {"array", "Items"}, {"object", "Properties"}} {
		if allows(a, unit[0]) {
			breaks = slices.Concat(breaks, c.bound(a, b, at, 1, "min"+unit[1], ""), c.bound(a, b, at, -1, "max"+unit[1], ""))
		}
	}
	if allows(a, "integer") {
		breaks = slices.Concat(breaks, c.bound(a, b, at, 1, "minimum", "exclusiveMinimum"), c.bound(a, b, at, -1, "maximum", "exclusiveMaximum"))
		if step, own := number(b["multipleOf"]), number(a["multipleOf"]); step != nil && (own == nil || step.Sign() == 0 || !new(big.Rat).Quo(own, step).IsInt()) {
			breaks = append(breaks, c.say(at, "must now be a multiple of %v", "may no longer be a multiple of %v", b["multipleOf"])...)
		}
	}
	if allows(a, "array") && allows(b, "array") {
		if b["uniqueItems"] == true && a["uniqueItems"] != true {
			breaks = append(breaks, c.say(at, "may no longer %s", "may now %s", "repeat an item")...)
		}
		breaks = append(breaks, c.unchanged(a, b, at, "prefixItems", "additionalItems")...)
		if list(a["items"]) != nil || list(b["items"]) != nil {
			breaks = append(breaks, c.unchanged(a, b, at, "items")...)
		} else {
			breaks = append(breaks, c.fit(a["items"], b["items"], at+"[]")...)
		}
	}
	if allows(a, "object") && allows(b, "object") {
		breaks = append(breaks, c.properties(a, b, at)...)
	}
	return breaks
}

// bound compares limits from below (sign 1) or above (-1).
func (c *comparison) bound(a, b object, at string, sign int, inclusive, exclusive string) (breaks []string) {
	if b[exclusive] == true && a[exclusive] != true { // as draft 4 writes it
		return unsure(at, exclusive)
	}
	for _, key := range []string{inclusive, exclusive} {
		limit := number(b[key])
		if limit == nil || exclusive == "" && sign > 0 && limit.Sign() == 0 {
			continue
		}
		closed, open := number(a[inclusive]), number(a[exclusive])
		if open != nil && open.Cmp(limit)*sign >= 0 || closed != nil && (closed.Cmp(limit)*sign > 0 || closed.Cmp(limit) == 0 && key == inclusive) {
			continue
		}
		breaks = append(breaks, c.say(at, "now has %s", "no longer keeps to %s", fmt.Sprint(key, " ", b[key]))...)
	}
	return breaks
}

func (c *comparison) properties(a, b object, at string) (breaks []string) {
	for _, name := range list(b["required"]) {
		if !slices.ContainsFunc(list(a["required"]), func(v any) bool { return equal(v, name) }) {
			breaks = append(breaks, c.say(fmt.Sprint(at, ".", name), "is now %s", "is no longer %s", "required")...)
		}
	}
	breaks = append(breaks, c.unchanged(a, b, at, "patternProperties")...)
	inner, outer := fields(a["properties"]), fields(b["properties"])
	others := a["additionalProperties"]
	for _, name := range keys(inner, outer) {
		x, y, field := inner[name], outer[name], at+"."+name
		switch {
		case x != nil && y != nil:
		case a["patternProperties"] != nil:
			breaks = append(breaks, unsure(field, "patternProperties")...)
			continue
		case x == nil && c.output, y == nil && !c.output:
			breaks = append(breaks, field+" is gone")
			continue
		case x == nil:
			if c.added, x = append(c.added, field), others; len(fields(others)) == 0 {
				continue
			}
		default:
			c.added, y = append(c.added, field), b["additionalProperties"]
		}
		breaks = append(breaks, c.fit(x, y, field)...)
	}
	return append(breaks, c.fit(others, b["additionalProperties"], at+".*")...)
}
