package eval

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAReplyGivesTheSkillThatItNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`s[a-z0-9-]{1,6}`), 2, 5, rapid.ID).Draw(t, "names")
		spell := rapid.SampledFrom([]func(string) string{strings.ToLower, strings.ToUpper}).Draw(t, "case")
		reply := fmt.Appendf(nil, `{"choices":[{"message":{"content":%q}}]}`, fmt.Sprintf(`{"skill":%q}`, spell(names[0])))
		if got, err := parseReply(reply, rapid.Permutation(names).Draw(t, "order")); err != nil || got != names[0] {
			t.Fatalf("got %q, %v", got, err)
		}
		if got, err := parseReply(reply, names[1:]); err == nil {
			t.Fatalf("a skill that was not offered gave %q", got)
		}
	})
}
