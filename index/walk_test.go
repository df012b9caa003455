package index

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/gittest"
)

func equal(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("\n got %v\nwant %s", got, want)
	}
}

func released(batches ...*Batch) (all []string) {
	for _, b := range batches {
		for _, r := range b.Releases {
			all = append(all, r.Skill.Path+"@"+r.Version.String())
		}
	}
	return all
}

func problemPaths(problems []Problem) (paths []string) {
	for _, p := range problems {
		paths = append(paths, p.Path)
	}
	return paths
}

func TestDiscovery(t *testing.T) {
	r := gittest.New(t)
	for dir, name := range map[string]string{
		"library/a": "a", "library/a/nested": "nested", "examples/a": "a", ".claude/skills/a": "a", "skills/.curated/b": "b",
		"skills/test": "test", "tests/x/c": "c", "node_modules/d": "d", "notes/e": "e", "examples/broken": "broken",
	} {
		r.Skill(dir, name, "")
	}
	r.Write("notes/skill.md", "Not a skill, so it hides none.")
	r.Write("f/Skill.MD", "---\ndescription: d\n---")
	r.Write("broken/SKILL.md", "---\nname: broken\n---")
	r.Write("internal/SKILL.md", "---\ndescription: d\nmetadata: {internal: true}\n---")
	r.Release("v1.0.0")
	batches, _ := walk(t, r, WalkOptions{})
	equal(t, released(batches...), "[library/a@1.0.0 skills/.curated/b@1.0.0 notes/e@1.0.0 f@1.0.0 skills/test@1.0.0]")
	equal(t, problemPaths(batches[0].Problems), "[broken/SKILL.md notes/skill.md examples/a .claude/skills/a examples/broken]")
	for _, hidden := range []string{"library/a/nested", "tests/x/c", "internal"} {
		equal(t, must(batches[0].Tree.Load(hidden+"/SKILL.md")).Path, hidden)
	}
}

func TestOnlyTheAuthorsOwnArePublished(t *testing.T) {
	r := gittest.New(t)
	r.Write("SKILL.md", "---\ndescription: d\n---")
	for _, dir := range []string{"skills/own", ".claude/skills/own", "skills/theirs", ".claude/skills/theirs", ".agents/skills/alias", ".agents/skills/npx"} {
		r.Skill(dir, dir[strings.LastIndex(dir, "/")+1:], "")
	}
	r.Write("skillpkg.toml", "agents = ['claude-code', 'openclaw']\n[dependencies]\n'b/x' = { as = 'alias' }")
	r.Write("skillpkg.lock", "[[skill]]\nname = 'a/theirs'\n[[skill]]\nname = 'b/x'\n[[skill]]\nname = 'local/own'\npath = './skills/own'")
	r.Write("skills-lock.json", `{"skills": {"npx": {"source": "elm/tools"}}}`)
	r.Write("skillpkg-vendor/index.json", "{}")
	r.Release("v1.0.0")
	batches, _ := walk(t, r, WalkOptions{})
	equal(t, released(batches...), "[.@1.0.0 skills/own@1.0.0]")
	equal(t, batches[0].Releases[0].Name, "oak/kit")
	equal(t, filePaths(batches[0].Releases[0].Package), "[SKILL.md skillpkg.lock skillpkg.toml skills-lock.json skills/own/SKILL.md]")
}

func TestWalk(t *testing.T) {
	r := gittest.New(t)
	r.Skill("p/a", "a", "")
	r.Skill("b", "b", "")
	r.Write("p/.claude-plugin/plugin.json", `{"name": "office"}`)
	first := r.Commit("first")
	batches, _ := walk(t, r, WalkOptions{Snapshots: true})
	equal(t, batches[0].Tag.Version, "0.0.0-20260102030100-"+first[:12])

	r.AnnotatedTag("inner")
	r.Git("tag", "-m", "nested", "v1.9.0", "inner")
	r.Git("tag", "v3.0.0", "HEAD^{tree}")
	r.Tag("cli-v1.0.0")
	r.Skill("p/a", "a", "changed")
	r.Release("a-v1.9.0")
	r.Tag("office@1.9.1")
	r.Remove("b")
	r.Release("v1.10.0")
	batches, summary := walk(t, r, WalkOptions{Snapshots: true})
	equal(t, released(batches...), "[p/a@1.9.0 b@1.9.0 p/a@1.9.1 p/a@1.10.0]")
	equal(t, summary.Ignored, "3")
	equal(t, batches[2].Problems, "[p/a: tag v1.9.0 gives it version 1.9.0 too, with other files, and wins]")
	equal(t, []bool{batches[3].Lacks("oak/b", "b"), batches[4].Lacks("oak/b", "b"), batches[4].Lacks("oak/a", "p/a")}, "[false true false]")

	known := map[string]string{}
	for _, b := range batches {
		known[b.Tag.Name] = b.Commit.ID
	}
	moved := r.Release("v1.9.0")
	batches, summary = walk(t, r, WalkOptions{Snapshots: true, Known: known})
	equal(t, batches, "[]")
	equal(t, summary.Moved, "[{v1.9.0 "+first+" "+moved+"}]")
}

func TestDependencies(t *testing.T) {
	r := gittest.New(t)
	r.Skill("s/a", "a", "../common/SKILL.md ../missing/x ../a/x")
	r.Skill("s/b", "b", "../common/SKILL.md")
	r.Write("s/b/skill.toml", "[dependencies]\na = '^1'\n'text/tidy' = '2'")
	r.Skill("s/common", "shared", "../a/SKILL.md")
	r.Write("s/common/skill.toml", "[dependencies]")
	r.Release("v1.0.0")
	r.Tag("a-v1.1.0")
	batches, _ := walk(t, r, WalkOptions{})
	equal(t, batches[0].Releases[0].Dependencies, "[{oak/shared >=1.0.0 true s/common true common}]")
	equal(t, batches[0].Releases[1].ArtifactConfig().Dependencies, "map[oak/a:^1 text/tidy:2]")
	equal(t, batches[0].Releases[2].Dependencies, "[]")
	equal(t, batches[1].Releases[0].ArtifactConfig().Dependencies, "map[oak/shared:]")
}

// BenchmarkWalk walks 2,000 skills under 250 tags, each of which changes one.
func BenchmarkWalk(b *testing.B) {
	var stream strings.Builder
	for tag := range 250 {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter T <t@example.com> %d +0000\ndata 0\n", 1_000_000_000+tag)
		for i := range 2000 {
			if tag == 0 || i == tag {
				doc := fmt.Sprintf("---\nname: s%d\ndescription: Edition %d.\n---\n%s../s%d/SKILL.md\n", i, tag, strings.Repeat("Some text. ", 500), i+i%12/11)
				fmt.Fprintf(&stream, "M 644 inline skills/s%d/SKILL.md\ndata %d\n%s\n", i, len(doc), doc)
			}
		}
		fmt.Fprintf(&stream, "reset refs/tags/v1.%d.0\nfrom refs/heads/main\n", tag)
	}
	r := gittest.New(b)
	r.Pipe([]byte(stream.String()), "fast-import", "--quiet")
	for b.Loop() {
		s, pairs := storage(b, r), 0
		must(OpenGit(s, "kit").Walk(b.Context(), s, WalkOptions{Namespace: "oak"}, func(batch *Batch) error {
			pairs += len(batch.Releases)
			return nil
		}))
		if pairs != 500_000 {
			b.Fatalf("%d releases", pairs)
		}
	}
}
