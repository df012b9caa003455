package web_test

import (
	"testing"

	"github.com/skillpkg/skillpkg/internal/gittest"
)

func TestRenamedSkillLinksToItsNewName(t *testing.T) {
	v, repo := start(t), gittest.New(t)
	repo.Skill("memo", "memo", "Text.")
	repo.Release("memo-v3.0.0")
	v.Publish(repo.URL(), "oak")
	repo.Skill("memo", "minutes", "Text.")
	repo.Release("minutes-v1.0.0") // a skill with tags of its own may count anew
	v.Sync()
	v.page("/skills/oak/memo", `data-banner="renamed"`, `href="/skills/oak/minutes"`, `!data-banner="archived"`)
	v.page("/skills/oak/minutes", "!data-banner")
}
