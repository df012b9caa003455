package index

import (
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/gittest"
)

func filePaths(p *Package) (paths []string) {
	for _, f := range p.Files {
		paths = append(paths, f.Path)
	}
	return paths
}

// only refuses every tree but the listed ones.
type only struct {
	Objects
	trees []string
}

func (o only) Tree(id ID) ([]Entry, error) {
	if !slices.Contains(o.trees, string(id)) {
		return nil, io.ErrUnexpectedEOF
	}
	return o.Objects.Tree(id)
}

func TestPack(t *testing.T) {
	r := gittest.New(t)
	r.Skill("s/a", "a", "")
	r.Skill("s/other", "other", "")
	r.WriteExecutable("s/a/run.sh", "#!/bin/sh\r\n")
	r.Write("s/a/.env.example", "")
	r.Write("s/a/__init__.py", "\x89PNG\x00")
	r.Write("s/a/skill.toml", "exclude = ['drafts/', '*.toml']")
	r.Write("s/a/drafts/x", "")
	r.Write("s/a/lfs", "version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("0", 64)+"\nsize 1\n")
	r.Write("lib/x", "one")
	for name, to := range map[string]string{"file": "../../lib/x", "dir": "../../lib", "abs": r.Dir + "/lib/x", "out": "../../../x", "gone": "x", "self": "self", "up": "..", "git": "../../.git/config"} {
		r.Symlink("s/a/"+name, to)
	}
	r.Release("v1.0.0")
	r.Write("s/a/drafts/x", "excluded")
	r.Release("v1.1.0")
	r.Write("lib/x", "two")
	r.Release("v1.2.0")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+r.Git("rev-parse", "HEAD")+",s/a/module")
	r.Git("commit", "-m", "submodule")
	r.Tag("v1.3.0")
	batches, _ := walk(t, r, WalkOptions{})
	at := func(i int) *Package { return batches[i].Releases[0].Package }
	equal(t, filePaths(at(3)), "[.env.example SKILL.md __init__.py dir/x file run.sh skill.toml]")
	equal(t, problemPaths(at(3).Problems), "[s/a/abs s/a/git s/a/gone s/a/module s/a/out s/a/self s/a/up s/a/lfs]")
	equal(t, []any{at(0).Key == at(1).Key, at(1).Key == at(2).Key, string(must(at(2).Files[4].Read())), at(2).Files[5].Executable}, "[true false two true]")

	r.Write("s/a/__pycache__/x.pyc", "")
	folder := must(OpenFolder(r.Dir))
	defer func() { _ = folder.Close() }()
	trees := strings.Fields(r.Git("rev-parse", "HEAD:", "HEAD:s", "HEAD:s/a", "HEAD:lib"))
	narrow := NewRepo(only{OpenGit(storage(t, r), "kit").Objects(), trees}, "kit").Tree(ID(trees[0]))
	for _, tree := range []*Tree{folder.Tree, narrow} {
		pkg := must(tree.Pack(must(tree.Load("s/a"))))
		equal(t, must(artifact.WriteLayer(io.Discard, "a", pkg.Files)), fmt.Sprint(must(artifact.WriteLayer(io.Discard, "a", at(3).Files))))
	}
}

func TestExcludeAgreesWithGit(t *testing.T) {
	r := gittest.New(t)
	files := []string{"a/a/b/c", "a/b/c", "a/x.md", "b", "c/a", "c/b/x.md", "x.md"}
	for _, name := range files {
		r.Write(name, "")
	}
	for _, list := range []string{"a", "a/", "/b", "*.md !/x.md", "a/**", "**/a/b", "a/**/c", "a/* !a/x.md", "a !a/x.md", "[!a]", "* !*/ !*.md", "c/**/"} {
		exclude, args := parseExclude(strings.Fields(list)), []string{"ls-files", "-o"}
		for _, pattern := range strings.Fields(list) {
			args = append(args, "-x", pattern)
		}
		kept := slices.DeleteFunc(slices.Clone(files), func(name string) bool {
			parts := strings.Split(name, "/")
			for i := range parts {
				if exclude.match(parts[:i+1], i+1 < len(parts)) {
					return true
				}
			}
			return false
		})
		equal(t, fmt.Sprint(list, kept), fmt.Sprint(list, strings.Fields(r.Git(args...))))
	}
}

func TestHostileTrees(t *testing.T) {
	r := gittest.New(t)
	write := func(kind, content string) string {
		id := r.Pipe([]byte(content), "hash-object", "-w", "--literally", "--stdin", "-t", kind)
		return string(must(hex.DecodeString(strings.TrimSpace(string(id)))))
	}
	dir := func(name, entries string) string { return "40000 " + name + "\x00" + write("tree", entries) }
	bomb := func(entries string) string {
		for range 6 {
			id := write("tree", entries)
			entries = ""
			for i := range 100 {
				entries += fmt.Sprintf("40000 %d\x00%s", i, id)
			}
		}
		return entries
	}
	doc := "100644 SKILL.md\x00" + write("blob", "---\ndescription: d\n---")
	file := func(name string) string { return strings.Replace(doc, "SKILL.md", name, 1) }
	deep := doc
	for range MaxDepth + 1 {
		deep = dir("d", deep)
	}
	for _, c := range []struct{ entries, want string }{
		{doc + bomb(file("x")), "5,000 files"}, {doc + bomb(""), "100,000 folders"}, {bomb(doc), "20,000 skills"},
		{doc + doc, "two entries"}, {doc + file(".."), "an entry named"}, {doc + file("a/b"), "an entry named"},
		{doc + file(".GIT"), ".git"}, {doc + file("a") + file("A"), "letter case"}, {doc + "100644 x", "malformed"},
		{deep, "64 deep"}, {doc + deep, "64 deep"},
		{"100644 SKILL.md\x00" + write("blob", strings.Repeat(" ", 3<<20)), "2 MiB"},
	} {
		root := hex.EncodeToString([]byte(write("tree", dir("bad", c.entries)+dir("good", doc))))
		r.Git("tag", "-f", "v1.0.0", r.Git("commit-tree", "-m", "hostile", root))
		batches, _ := walk(t, r, WalkOptions{})
		if problems := fmt.Sprint(batches[0].Problems); !strings.Contains(problems, c.want) {
			t.Errorf("problems = %s, want %q", problems, c.want)
		}
		if c.want != "20,000 skills" {
			equal(t, released(batches...), "[good@1.0.0]")
		}
	}
}
