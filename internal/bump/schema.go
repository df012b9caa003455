package bump

import (
	"bytes"
	"encoding/json"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpkg/skillpkg/internal/text"
)

type object = map[string]any

func parse(data []byte) (file object, ok bool) {
	if data == nil {
		return nil, true
	}
	source, err := text.Decode(data)
	d := json.NewDecoder(strings.NewReader(source))
	d.UseNumber()
	ok = err == nil && json.Valid([]byte(source)) && d.Decode(&file) == nil
	return file, ok
}

// schemas compares by direction: old inputs must fit the new schema, and new outputs the old one.
func (v *Verdict) schemas(before, after []byte, called bool) {
	if bytes.Equal(before, after) && (before == nil) == (after == nil) {
		return
	}
	a, okA := parse(before)
	b, okB := parse(after)
	if !okA || !okB {
		v.add(Major, "schema.json does not parse on one side: cannot tell what changed")
		return
	}
	for _, side := range []string{"input", "output"} {
		c := &comparison{inner: a[side], outer: b[side], output: side == "output"}
		if c.output {
			c.inner, c.outer = c.outer, c.inner
		}
		if c.same(c.inner, c.outer, map[string]bool{}) {
			continue
		} else if a[side] == nil && b[side] != nil && !called {
			v.add(Minor, "%s has a schema now", side)
			continue
		}
		breaks := c.run(side)
		for _, why := range breaks[:min(len(breaks), 50)] {
			v.add(Major, "%s", why)
		}
		for _, field := range c.added[:min(len(c.added), 50)] {
			v.add(Minor, "%s is new", field)
		}
		if len(breaks)+len(c.added) == 0 {
			v.add(Minor, "the %s schema changed, and callers still fit", side)
		}
	}
}

// resolve follows a JSON pointer within one schema.
func resolve(root, ref any) (any, bool) {
	pointer, _ := ref.(string)
	pointer, err := url.PathUnescape(pointer)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil, false
	}
	for _, part := range strings.Split(pointer, "/")[1:] {
		if items, isList := root.([]any); isList {
			i, err := strconv.Atoi(part)
			if err != nil || i < 0 || i >= len(items) {
				return nil, false
			}
			root = items[i]
		} else {
			root = fields(root)[strings.ReplaceAll(strings.ReplaceAll(part, "~1", "/"), "~0", "~")]
		}
	}
	return root, root != nil
}

// same reports whether a piece of the inner schema and one of the outer differ only in their prose.
func (c *comparison) same(a, b any, seen map[string]bool) bool {
	if items, isList := a.([]any); isList {
		others, ok := b.([]any)
		return ok && slices.EqualFunc(items, others, func(a, b any) bool { return c.same(a, b, seen) })
	}
	x, y := fields(a), fields(b)
	if x == nil || y == nil {
		return equal(a, b)
	}
	for _, key := range keys(x, y) {
		left, inX := x[key]
		right, inY := y[key]
		_, isText := left.(string)
		if !inX {
			_, isText = right.(string)
		}
		switch {
		case isText && (key == "description" || key == "title" || key == "$comment"):
		case inX != inY, (key == "const" || key == "enum") && !equal(left, right), !c.same(left, right, seen):
			return false
		case isText && strings.HasPrefix(key, "$") && strings.HasSuffix(strings.ToLower(key), "ref") && !seen[left.(string)]:
			seen[left.(string)] = true
			from, okA := resolve(c.inner, left)
			to, okB := resolve(c.outer, right)
			if !okA || !okB { // it may lead anywhere in the schema
				from, to = c.inner, c.outer
			}
			if !c.same(from, to, seen) {
				return false
			}
		}
	}
	return true
}

// equal compares JSON values, to which 1 and 1.0 are one number.
func equal(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		x, y := number(a), number(b)
		return a == b || x != nil && y != nil && x.Cmp(y) == 0
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case object:
		b, ok := b.(object)
		return ok && len(a) == len(b) && !slices.ContainsFunc(keys(a), func(key string) bool {
			other, ok := b[key]
			return !ok || !equal(a[key], other)
		})
	}
	return a == b
}

func number(v any) *big.Rat {
	n, _ := v.(json.Number)
	r, _ := new(big.Rat).SetString(string(n))
	return r
}

func fields(v any) object {
	m, _ := v.(object)
	return m
}

func list(v any) []any {
	items, _ := v.([]any)
	return items
}

func keys(objects ...object) (all []string) {
	for _, m := range objects {
		for key := range m {
			all = append(all, key)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
