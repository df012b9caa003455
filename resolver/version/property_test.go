package version

import (
	"testing"

	"pgregory.net/rapid"
)

func TestAUnionAllowsWhatEitherSideDoes(t *testing.T) {
	versions, _ := npmAnswers(t)
	side := rapid.StringMatching(`(\^|~|>=|>|<=|<|=)?[0-3](\.x|\.[0-3](\.x|\.[0-3](-beta)?)?)?( <[1-4]\.[0-3]\.0)?`)
	rapid.Check(t, func(draw *rapid.T) {
		a, b := side.Draw(draw, "a"), side.Draw(draw, "b")
		var ranges []Range
		for _, text := range []string{a, b, a + " || " + b} {
			r, err := ParseRange(text)
			if err != nil {
				draw.Fatal(err)
			}
			checkRange(t, r, text, versions)
			ranges = append(ranges, r)
		}
		for _, v := range versions {
			if ranges[2].Allows(v) != (ranges[0].Allows(v) || ranges[1].Allows(v)) {
				draw.Fatalf("%s || %s on %s", a, b, v)
			}
		}
	})
}
