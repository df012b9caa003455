package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExactlyTheFieldsAtFaultAreNamed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const most = 5
		var properties, values, want []string
		fields := rapid.MapOf(rapid.StringMatching(`[a-z财 /~]{1,5}`), rapid.IntRange(0, 2*most)).Draw(t, "fields")
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			properties = append(properties, fmt.Sprintf(`%q: {"maximum": %d}`, name, most))
			if values = append(values, fmt.Sprintf("%q: %d", name, fields[name])); fields[name] > most {
				want = append(want, name)
			}
		}
		s, err := Parse([]byte(rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") + `{"input": {"properties": {` + strings.Join(properties, ",\r\n") + "}}}"))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, v := range s.CheckInput([]byte("{" + strings.Join(values, ",") + "}")) {
			got = append(got, v.Field)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
