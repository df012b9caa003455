package patch

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A tree is contents by path. A path that ends in * is an executable's.
type tree map[string]string

func (t tree) files() []artifact.File {
	var files []artifact.File
	for key, content := range t {
		path, executable := strings.CutSuffix(key, "*")
		files = append(files, artifact.NewFile(path, executable, []byte(content)))
	}
	return files
}

func apply(data []byte, to tree) (tree, error) {
	p, err := Parse(data)
	if err != nil {
		return nil, err
	}
	files, err := p.Read(artifact.StreamOf(to.files()))
	if err != nil {
		return nil, err
	}
	patched, err := p.Apply(files)
	got := tree{}
	if err != nil {
		return got, err
	}
	return got, patched(func(f artifact.File, r io.Reader) error {
		content, err := io.ReadAll(r)
		if f.Executable {
			f.Path += "*"
		}
		got[f.Path] = string(content)
		return err
	})
}

func mustMake(t rapid.TB, original, edited tree) []byte {
	data, err := Make(artifact.StreamOf(original.files()), artifact.StreamOf(edited.files()))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var (
	awkwardBefore = tree{
		"SKILL.md": "a\r\nb\r\nc", "utf16.txt": "\xff\xfea\x00\n\x00", "gone.bin": "\x00\x01", "gone empty": "", "gone.txt": "x\n",
		"run.sh": "echo\n", "both*": "a\n", "emptied": "a\n", "filled": "", "资料/说 明.md": "一\n", "dir": "a file\n", "latin1": "caf\xe9\n", "to-text": "\x00",
	}
	awkwardAfter = tree{
		"SKILL.md": "a\r\nB\nc\r\n", "utf16.txt": "\xff\xfeb\x00\n\x00", "new b/new.bin*": "\x00\x02", "new empty": "", "new.txt": "-- x\n++ y \n\\ z",
		"run.sh*": "echo\n", "both": "b\n", "emptied": "", "filled": "a", "资料/说 明.md": "二\n", "dir/x": "a folder\n", "latin1": "th\xe9\n", "to-text": "", `"q" `: "q\n",
	}
)

func TestRoundTrip(t *testing.T) {
	check := func(t rapid.TB, before, after tree) {
		data := mustMake(t, before, after)
		if maps.Equal(before, after) != (len(data) == 0) {
			t.Fatalf("patch: %q", data)
		} else if len(data) == 0 {
			return
		}
		// The second time, the author has taken over every edit.
		for _, to := range []tree{before, after} {
			if got, err := apply(data, to); err != nil || !maps.Equal(got, after) {
				t.Fatalf("got %q, %v from:\n%s", got, err, data)
			}
		}
	}
	check(t, awkwardBefore, awkwardAfter)
	check(t, awkwardAfter, awkwardBefore)
	piece := rapid.SampledFrom([]string{"a\n", "a\n", "b\n", "\n", "a\r\n", "c", "\r", "-- a\n", "++ b\n", "@@ -1 +1 @@\n", "diff --git a/x b/x\r\n", "\xff", "\x00"})
	trees := rapid.Custom(func(t *rapid.T) tree {
		out := tree{}
		for _, path := range []string{"SKILL.md", "a b/ c ", "数据/表.csv"} {
			if path == "SKILL.md" || rapid.Bool().Draw(t, "exists") {
				out[path+rapid.SampledFrom([]string{"", "*"}).Draw(t, "mode")] = strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(t, "content"), "")
			}
		}
		return out
	})
	rapid.Check(t, func(t *rapid.T) { check(t, trees.Draw(t, "before"), trees.Draw(t, "after")) })
}

func TestGitAppliesIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs executable bits and quotes in names")
	}
	dir := t.TempDir()
	for _, f := range awkwardBefore.files() {
		content, _ := f.Read()
		path, mode := filepath.Join(dir, f.Path), os.FileMode(0o644)
		if f.Executable {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, mode); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "git", "apply")
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(mustMake(t, awkwardBefore, awkwardAfter))
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	got := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		if info, _ := d.Info(); info.Mode()&0o100 != 0 {
			path += "*"
		}
		got[path] = string(content)
		return err
	})
	if err != nil || !maps.Equal(got, awkwardAfter) {
		t.Errorf("got %q, %v", got, err)
	}
}

// doc makes a skill whose SKILL.md has one line for each letter.
func doc(letters string) tree {
	return tree{"SKILL.md": strings.Join(strings.SplitAfter(letters, ""), "\n") + "\n"}
}

func with(path, content string) tree { return tree{"SKILL.md": "a\n", path: content} }

func TestAnotherVersion(t *testing.T) {
	for _, c := range []struct {
		name                             string
		original, edited, upstream, want tree
		err                              string
	}{
		{"moved", doc("abcdefg"), doc("abcXefg"), doc("12abcdefg3"), doc("12abcXefg3"), ""},
		{"sections swapped", doc("abcdefg-hijklmn"), doc("abcXefg-hijYlmn"), doc("hijklmn-abcdefg"), doc("hijYlmn-abcXefg"), ""},
		{"one edit taken over", doc("abcdefg-hijklmn"), doc("abcXefg-hijYlmn"), doc("1abcXefg-hijklmn"), doc("1abcXefg-hijYlmn"), ""},
		{"both appended", doc("abcd"), doc("abcdX"), doc("abcd1"), doc("abcdX1"), ""},
		{"appendix taken over", doc("abcd"), doc("abcdX"), doc("abcdX1"), doc("abcdX1"), ""},
		{"deletion taken over", doc("abcde"), doc("abcd"), doc("1abcd"), doc("1abcd"), ""},
		{"repeats get more context", doc("1abcdefg2abcdefg"), doc("1abcdefg2abcXefg"), doc("3abcdefg1abcdefg2abcdefg"), doc("3abcdefg1abcdefg2abcXefg"), ""},
		{"changed", doc("abcdefg"), doc("abcXefg"), doc("abc1efg"), nil, "SKILL.md:4: the lines at this edit have changed"},
		{"deleted last line changed", doc("abcde"), doc("abcd"), doc("abcd1"), nil, "SKILL.md:5: the lines"},
		{"deleted first line changed", doc("abcde"), doc("bcde"), doc("1bcde"), nil, "SKILL.md:1: the lines"},
		{"duplicated", doc("abcdefg"), doc("abcXefg"), doc("abcdefgabcdefg"), nil, "more than one place"},
		{"lines would join", doc("abcd"), tree{"SKILL.md": "a\nb\nc\nd\nX"}, doc("abcd1"), nil, "have changed"},
		{"edited file gone", with("f", "1\n"), with("f", "2\n"), doc("a"), nil, "f: the file is gone"},
		{"deleted file changed", with("f", "1\n"), doc("a"), with("f", "1\n2\n"), nil, "f: the patch deletes"},
		{"added on both sides", doc("a"), with("f", "1\n"), with("f", "2\n"), nil, "f: the patch adds"},
		{"added in another case", doc("a"), with("f", "1\n"), with("F", "2\n"), nil, "letter case"},
		{"binary changed", with("f", "\x001"), with("f", "\x002"), with("f", "\x003"), nil, "binary file"},
		{"mode on new content", with("f", "1\n"), with("f*", "1\n"), with("f", "2\n"), with("f*", "2\n"), ""},
		{"the author's new mode", with("f", "1\n"), with("f", "2\n"), with("f*", "1\n"), with("f*", "2\n"), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := apply(mustMake(t, c.original, c.edited), c.upstream)
			if c.err == "" && (err != nil || !maps.Equal(got, c.want)) {
				t.Errorf("got %q, %v", got, err)
			}
			if c.err != "" && (fault.KindOf(err) != fault.Conflict || !strings.Contains(err.Error(), c.err)) {
				t.Errorf("got %q, %v; want error %q", got, err, c.err)
			}
		})
	}
	_, err := apply(mustMake(t, doc("ab"), doc("aX")), doc("a1"))
	if want := []string{"@@ -1,2 +1,2 @@", " a", "-b", "+X"}; !slices.Equal(fault.Details(err), want) {
		t.Errorf("details: %q", fault.Details(err))
	}
}

func TestDistantEditsMerge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var texts [4]string // original, ours, theirs, both
		for i := range rapid.IntRange(1, 8).Draw(t, "sections") {
			old := strings.Repeat(fmt.Sprintln("old", i), rapid.IntRange(0, 2).Draw(t, "old"))
			edit := strings.Repeat(fmt.Sprintln("new", i), rapid.IntRange(0, 3).Draw(t, "new"))
			by := rapid.IntRange(1, 2).Draw(t, "by")
			for side := range texts {
				for n := range 8 {
					if texts[side] += fmt.Sprintln(i, n); n == 3 && side&by != 0 {
						texts[side] += edit
					} else if n == 3 {
						texts[side] += old
					}
				}
			}
		}
		got, err := apply(mustMake(t, tree{"SKILL.md": texts[0]}, tree{"SKILL.md": texts[1], "x": ""}), tree{"SKILL.md": texts[2]})
		if err != nil || got["SKILL.md"] != texts[3] {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestAsEditorsSaveIt(t *testing.T) {
	clean := string(mustMake(t, doc("ab"), doc("aX")))
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := "\xff\xfe" + strings.Join(strings.Split(crlf, ""), "\x00") + "\x00"
	for _, saved := range []string{crlf, "\ufeff" + clean, "\ufeff" + crlf, utf16, strings.TrimSuffix(clean, "\n"), "Why we patch it:\n\n- one reason\n+ another\n\n" + clean} {
		if got, err := apply([]byte(saved), doc("ab")); err != nil || !maps.Equal(got, doc("aX")) {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestBadPatches(t *testing.T) {
	add := func(path, mode string) string {
		return fmt.Sprintf("diff --git a/%s b/%[1]s\nnew file mode %s\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+x\n", path, mode)
	}
	for data, want := range map[string]string{
		"":                                      "no changes",
		add("../x", "100644"):                   "leaves the skill",
		add(".git/config", "100644"):            ".git",
		add("link", "120000"):                   "not a regular file",
		add("SKILL.md/x", "100644"):             "occurs twice",
		add("x", "100644") + add("x", "100644"): "changed twice",
		add("x", "100644") + "+y\n":             "outside its hunks",
		strings.Replace(add("x", "100644"), "+1 @@", "+1,2 @@", 1):                                                       "miscounts",
		"diff --git a/SKILL.md b/x\nrename from SKILL.md\nrename to x\n":                                                 "renames",
		"diff --git a/SKILL.md b/SKILL.md\ndeleted file mode 100644\n--- a/SKILL.md\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n": "no SKILL.md",
	} {
		if _, err := apply([]byte(data), doc("a")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}

func FuzzApply(f *testing.F) {
	f.Add(mustMake(f, awkwardBefore, awkwardAfter))
	f.Add([]byte("diff --git a/run.sh b/run.sh\n--- a/run.sh\n+++ b/run.sh\n@@ -1 +1,2 @@\n echo\n+x\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := apply(data, awkwardBefore); err == nil {
			for path := range got {
				if !fs.ValidPath(path) {
					t.Errorf("wrote %q", path)
				}
			}
		}
	})
}
