package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

func TestEveryAgentGetsItsFolders(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile(testenv.Corpus(t, "../reference/agents.tsv"))
	check(t, err)
	source, rows := filepath.Join(t.TempDir(), "notes"), 0
	put(t, source+"/SKILL.md", "---\nname: notes\ndescription: Take notes.\n---\n")
	for line := range strings.Lines(string(table)) {
		cells := strings.Split(line, "\t")
		if len(cells) < 4 || cells[0] == "id" {
			continue
		}
		rows++
		u := newcomer(t)
		u.run(0, "install", source, "--agent", cells[0])
		want := []string{filepath.Join(u.project, cells[1])}
		if cells[2] == "" {
			u.fails(1, "no global folder", "install", "-g", source, "--agent", cells[0])
		} else {
			u.run(0, "install", "-g", source, "--agent", cells[0])
			want = append(want, strings.NewReplacer("~", u.home, "$XDG", u.home+"/.config").Replace(cells[2]))
		}
		for _, dir := range want {
			if !present(dir + "/notes/SKILL.md") {
				t.Errorf("%s: nothing in %s", cells[0], dir)
			}
		}
	}
	if rows < 40 {
		t.Errorf("the table has only %d rows", rows)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	t.Parallel()
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"clean":            func(s string) string { return s },
		"CRLF":             crlf,
		"mark and CRLF":    func(s string) string { return "\ufeff" + crlf(s) },
		"no final newline": strings.TrimSpace,
		"trailing spaces":  func(s string) string { return strings.ReplaceAll(s, "\n", " \t\n") },
		"UTF-16": func(s string) string {
			var b []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + crlf(s))) {
				b = append(b, byte(unit), byte(unit>>8))
			}
			return string(b)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, u := gittest.NewAt(t, filepath.Join(t.TempDir(), "oak", "kit")), newGitUser(t)
			repo.Write("a/SKILL.md", save("---\nname: memo\ndescription: Écrire.\n---\nBody\n"))
			repo.Write("a/skill.toml", save("exclude = [\"drafts/\"]\n\n[dependencies]\nchart = \"^1\"\n"))
			repo.Write("a/drafts/x.md", "Not yet.")
			repo.Skill("chart", "chart", "Draw.")
			repo.Skill("extra", "extra", "More.")
			repo.Release("v1.0.0")
			put(t, u.project+"/skillpkg.toml", save(fmt.Sprintf(
				"# Ours\nagents = [\"claude-code\"]\n\n[dependencies]\n\"oak/memo\" = { git = %q, as = \"note\", unsigned = true }\n", repo.URL())))
			u.run(0, "install")
			u.run(0, "install", repo.URL(), "--skill", "extra", "--allow-unsigned")
			u.run(0, "verify")
			var got []string
			for _, e := range u.lockedFromGit() {
				got = append(got, e.Name+"@"+e.Version)
			}
			if want := "oak/chart@1.0.0 oak/extra@1.0.0 oak/memo@1.0.0"; strings.Join(got, " ") != want || present(u.skills()+"/note/drafts") {
				t.Errorf("got %v, want %s and no drafts", got, want)
			}
			for file, want := range map[string]string{u.skills() + "/note/SKILL.md": "name: note", u.project + "/skillpkg.toml": "# Ours"} {
				data, err := os.ReadFile(file)
				if check(t, err); !strings.Contains(strings.ReplaceAll(string(data), "\x00", ""), want) {
					t.Errorf("%s lacks %q: %q", file, want, data)
				}
			}
		})
	}
}

func TestRepositoriesAsTheyAre(t *testing.T) {
	t.Parallel()
	repo, host := gittest.NewAt(t, filepath.Join(t.TempDir(), "oak", "kit")), filepath.Join(t.TempDir(), "host.txt")
	put(t, host, "Of this machine.")
	dirs := []string{"library/a", "plugins/x/skills/b", "skills/.curated/c", "skills/d"}
	for _, dir := range dirs {
		repo.Skill(dir, filepath.Base(dir), "Work.")
	}
	repo.Write("skills/broken/SKILL.md", "---\nname: broken\n---\n")
	repo.WriteExecutable("library/a/run.sh", "#!/bin/sh\n")
	for path, content := range map[string]string{".env.example": "A=\n", "__init__.py": "\n", "metadata.json": "{}", "empty": "", "old~/a.md": "a", "a.png": "\x89PNG\r\n\x1a\n\x00"} {
		repo.Write("library/a/"+path, content)
	}
	repo.Write("LICENSE", "Free.")
	repo.Symlink("library/a/LICENSE", "../../LICENSE")
	want := rig.Tree{}
	for _, dir := range dirs {
		check(t, want.Add(filepath.Base(dir), filepath.Join(repo.Dir, dir)))
	}
	outside, err := filepath.Rel(filepath.Join(repo.Dir, "skills/d"), host)
	check(t, err)
	for name, target := range map[string]string{"dangles": "gone", "absolute": host, "leaves": outside} {
		repo.Symlink("skills/d/"+name, target)
	}
	repo.Release("v1.0.0")

	var locks []string
	for _, autocrlf := range []string{"false", "true"} {
		u := newGitUser(t, "[core] autocrlf", autocrlf)
		_, stderr := u.run(0, "install", repo.URL(), "--all", "--allow-unsigned")
		for _, word := range []string{"skills/broken", "description", "dangles", "absolute", "leaves"} {
			if !strings.Contains(stderr, word) {
				t.Errorf("the report lacks %q:\n%s", word, stderr)
			}
		}
		if diff := want.Diff(treeOf(t, u.skills())); diff != "" {
			t.Error(diff)
		}
		u.run(0, "verify")
		locks = append(locks, treeOf(t, u.project)["skillpkg.lock"])
	}
	if locks[0] != locks[1] {
		t.Error("core.autocrlf changes the lockfile")
	}
}
