package author

import (
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/index"
)

func TestNextTagFollowsTheScheme(t *testing.T) {
	for _, c := range []struct{ tags, prefix, only, want string }{
		{"", "", "", "v"},
		{"1.2.0 v1.0.0", "", "", ""},
		{"memo-v2.0.0 skills-v1.2", "", "", "skills-v"},
		{"", "release-", "", "release-"},
		{"r2-v1.0.0", "r2-", "", "r2-v"},
		{"v1.0.0", "", "memo", "memo-v"},
		{"s3--v1.0.0", "", "memo", "memo--v"},
		{"notes@2.0.0 office/memo/v1.0.0", "", "memo", "office/memo/v"},
		{"notes@2.0.0", "", "memo", "memo@"},
		{"notes@2.0.0", "", "", "refused"},
		{"", "release-", "memo", "refused"},
	} {
		var tags []index.Tag
		for name := range strings.FieldsSeq(c.tags) {
			tag, _ := index.ParseTag(name, c.prefix)
			tags = append(tags, tag)
		}
		got, err := stem(tags, c.prefix, c.only, func(t index.Tag) bool { return t.MayCover("", "") })
		if err != nil {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
