package proof

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gittest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// An offer is what a registry serves, honestly or not.
type offer struct {
	proof   []byte
	config  artifact.Config
	origin  artifact.Origin
	files   []artifact.File
	options Options
}

func (o offer) check(k *Checker) (*Claim, error) {
	c := o.pack()
	return k.Check(o.proof, c, must(c.Parse()), o.options)
}

func (o offer) pack() *artifact.Copy {
	var layer bytes.Buffer
	head := artifact.New(o.config, o.origin, must(artifact.WriteLayer(&layer, o.config.Name, o.files)))
	return &artifact.Copy{Head: head, Layer: io.NewSectionReader(bytes.NewReader(layer.Bytes()), 0, int64(layer.Len()))}
}

func (o offer) wantPass(t *testing.T, k *Checker) {
	t.Helper()
	if claim, err := o.check(k); err != nil || claim.Path != o.origin.Path || claim.Tag != o.origin.Tag || claim.Commit != o.origin.Commit {
		t.Errorf("%s at %s: %v", o.origin.Path, o.origin.Tag, err)
	}
}

func (o offer) wantRefusal(t *testing.T, k *Checker, words string) {
	t.Helper()
	if _, err := o.check(k); fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), words) {
		t.Errorf("%s at %s: got %v, want a refusal with %q", o.origin.Path, o.origin.Tag, err, words)
	}
}

// offers proves the skills at paths, or else all, as a registry with this tag prefix would.
func offers(t testing.TB, r *gittest.Repo, name, prefix string, paths ...string) []offer {
	t.Helper()
	s := filesystem.NewStorageWithOptions(osfs.New(r.Git("rev-parse", "--absolute-git-dir")), cache.NewObjectLRU(16*cache.MiByte), filesystem.Options{KeepDescriptors: true})
	t.Cleanup(func() { _ = s.Close() })
	git, ref := index.OpenGit(s, "kit"), plumbing.NewHash(r.Git("rev-parse", "refs/tags/"+name))
	commit, builder := must(git.Commit(ref)), must(NewBuilder(git, ref, prefix))
	tree := git.Tree(commit.Root)
	tag, _ := index.ParseTag(name, prefix)
	var skills []*index.Skill
	for _, path := range paths {
		skills = append(skills, must(tree.Load(path)))
	}
	if paths == nil {
		skills = must(tree.Discover()).Skills
	}
	var all []offer
	for _, s := range skills {
		pkg, err := tree.Pack(s)
		if err != nil {
			continue // it is not released
		}
		o := offer{files: pkg.Files, config: s.ArtifactConfig("oak", tag.Version, must(tree.Dependencies(s, "oak", tag))),
			origin: artifact.Origin{URL: "https://example.com/kit.git", Commit: commit.ID, Tag: name, Path: s.Path}}
		if o.proof, err = builder.Build(o.config, o.origin); err != nil {
			t.Fatalf("%s: %v", s.Path, err)
		}
		all = append(all, o)
	}
	return all
}

func TestCorpus(t *testing.T) {
	key := gittest.NewSSHKey(t, "ed25519")
	for _, name := range gittest.CorpusNames(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.Corpus(t, name)
			r.SignedTag("v99.0.0", key)
			all, k, largest := offers(t, r, "v99.0.0", ""), new(Checker), 0
			for _, o := range all {
				o.wantPass(t, k)
				largest = max(largest, len(o.proof))
			}
			t.Logf("%d skills; the largest proof has %d bytes", len(all), largest)
		})
	}
}

func kit(t testing.TB) (*gittest.Repo, *gittest.Key) {
	r, key := gittest.New(t), gittest.NewSSHKey(t, "ed25519")
	r.Skill("skills/memo", "memo", "See ../house/SKILL.md.")
	r.Skill("skills/house", "style", "")
	r.Skill("skills/ledger", "ledger", "")
	r.Write("skills/ledger/skill.toml", "exclude = [\"drafts/\"]\n[dependencies]\nmemo = \"^1\"\n\"text/cleanup\" = \"^2\"\n")
	r.Write("skills/ledger/drafts/plan.md", "a secret plan")
	r.Write("skills/ledger/big.txt", strings.Repeat("rows\n", 9000))
	r.Write("skills/ledger/empty", "")
	r.Write("skills/ledger/model.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("a", 64)+"\nsize 12345\n")
	r.WriteExecutable("skills/ledger/run.sh", "echo\n")
	r.Write("shared/terms.md", "terms")
	r.Symlink("skills/ledger/shared", "../../shared")
	r.Symlink("skills/ledger/gone", "../../nowhere")
	r.SignedRelease("v1.0.0", key)
	return r, key
}

func TestTampering(t *testing.T) {
	r, _ := kit(t)
	all, k := offers(t, r, "v1.0.0", ""), new(Checker)
	ledger, memo := all[0], all[1]
	for _, o := range all {
		o.wantPass(t, k)
	}
	if bytes.Contains(ledger.proof, []byte("a secret plan")) || bytes.Contains(ledger.proof, []byte("rows\n")) || len(memo.config.Dependencies) != 1 {
		t.Error("the proof holds files that it does not need, or memo needs nothing")
	}
	at := func(o *offer, path string) *artifact.File {
		return &o.files[slices.IndexFunc(o.files, func(f artifact.File) bool { return f.Path == path })]
	}
	for _, c := range []struct {
		offer
		words  string
		change func(o *offer)
	}{
		{ledger, "big.txt: the signed file was changed", func(o *offer) { *at(o, "big.txt") = artifact.NewFile("big.txt", false, []byte("x")) }},
		{ledger, `"big.txt" was changed`, func(o *offer) {
			at(o, "big.txt").Path, at(o, "run.sh").Path = "z", "big.txt"
			at(o, "z").Path = "run.sh"
		}},
		{ledger, `"empty" was removed`, func(o *offer) { at(o, "empty").Path = "other" }},
		{ledger, "changed or removed", func(o *offer) { o.files = o.files[:len(o.files)-1] }},
		{ledger, `"drafts/plan.md" was added`, func(o *offer) {
			o.files = append(o.files, artifact.NewFile("drafts/plan.md", false, []byte("a secret plan")))
		}},
		{ledger, `mode of "run.sh"`, func(o *offer) { at(o, "run.sh").Executable = false }},
		{ledger, "for version 1.0.0", func(o *offer) { o.config.Version = "2.0.0" }},
		{ledger, "is named ledger", func(o *offer) { o.config.Name = "memo" }},
		{ledger, "on commit", func(o *offer) { o.origin.Commit = strings.Repeat("0", 40) }},
		{ledger, "is in", func(o *offer) { o.origin.Path = "shared/../skills/ledger" }},
		{ledger, "missing from the proof", func(o *offer) { o.proof = memo.proof }},
		{ledger, "leaves out", func(o *offer) { delete(o.config.Dependencies, "text/cleanup") }},
		{ledger, `at "^2"`, func(o *offer) { o.config.Dependencies["text/cleanup"], o.options.Unranged = "", true }},
		{ledger, "do not name", func(o *offer) { o.config.Dependencies["oak/style"] = "" }},
		{memo, "do not name", func(o *offer) { o.config.Dependencies["elm/style"] = ">=1.0.0" }},
		{memo, "do not name", func(o *offer) { o.config.Dependencies["oak/ledger"] = ">=1.0.0" }},
		{memo, "the range", func(o *offer) { o.config.Dependencies["oak/style"] = "" }},
	} {
		c.files, c.config.Dependencies = slices.Clone(c.files), maps.Clone(c.config.Dependencies)
		c.change(&c.offer)
		c.wantRefusal(t, k, c.words)
	}
	// The tag's bytes are guarded by its signature; every later byte by a hash.
	signed := len(magic) + len(must(decode(ledger.proof))[0].raw)
	rapid.Check(t, func(t *rapid.T) {
		o := ledger
		o.proof = bytes.Clone(o.proof)
		o.proof[rapid.IntRange(signed, len(o.proof)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
		if _, err := o.check(k); fault.KindOf(err) != fault.Refused {
			t.Fatalf("got %v", err)
		}
	})
}

func TestTagSchemes(t *testing.T) {
	r, key := kit(t)
	r.Write("skills/.claude-plugin/plugin.json", `{"name": "office"}`)
	r.Commit("plugin")
	for _, c := range []struct{ tag, prefix, refusal string }{
		{"ledger-v1.0.0", "", ""},
		{"office--v1.0.0", "", ""},
		{"release-v1.0.0", "release-", ""},
		{"rel_1.0.0", "rel_", ""},
		{"memo-v1.0.0", "memo-", `releases "memo"`},
		{"style@1.0.0", "style@", `releases "style"`},
		{"memo-1.0.0", "memo-", `releases "memo"`},
		{"v11.0.0", "v1", "for version 11.0.0"},
		{"rel11.0.0", "rel1", "for version 11.0.0"},
	} {
		r.SignedTag(c.tag, key)
		o := offers(t, r, c.tag, c.prefix, "skills/ledger")[0]
		if c.refusal == "" {
			o.wantPass(t, new(Checker))
		} else {
			o.wantRefusal(t, new(Checker), c.refusal)
		}
		o.options.TagPrefix = c.prefix
		o.wantPass(t, new(Checker))
	}
	r.SignedTagAt("v3.0.0", "v1.0.0", key) // a tag of a tag
	offers(t, r, "v3.0.0", "")[0].wantPass(t, new(Checker))
}

func TestHiddenSkillsMustBeNamed(t *testing.T) {
	r, key := kit(t)
	r.Skill("tests/fixtures/bad", "bad", "")
	r.Skill("skills/memo/inner", "inner", "")
	r.Write("skills/own/SKILL.md", "---\ndescription: Ours.\nmetadata:\n  internal: true\n---\n")
	r.Skill(".claude/skills/theirs", "theirs", "")
	r.Write("skills-lock.json", `{"skills": {"theirs": {"source": "elm/other", "sourceType": "github"}}}`+strings.Repeat(" ", 600))
	r.Write("SKILL.md", "---\ndescription: The root.\n---\n")
	r.SignedRelease("v2.0.0", key)
	for path, words := range map[string]string{
		"tests/fixtures/bad": "holds no packages", "skills/memo/inner": "part of the skill", "skills/own": "internal",
		".claude/skills/theirs": "installed from elsewhere", ".": "gives no name",
	} {
		o := offers(t, r, "v2.0.0", "", path)[0]
		o.wantRefusal(t, new(Checker), words)
		o.options.Named = true
		o.wantPass(t, new(Checker))
	}
	r.Skill(".", "root", "")
	r.SignedRelease("v2.1.0", key)
	offers(t, r, "v2.1.0", "", ".")[0].wantPass(t, new(Checker))
}

func BenchmarkCheck181(b *testing.B) {
	r := gittest.Corpus(b, "wshobson--agents")
	r.SignedTag("v99.0.0", gittest.NewSSHKey(b, "ed25519"))
	all := offers(b, r, "v99.0.0", "")
	copies, infos := make([]*artifact.Copy, len(all)), make([]*artifact.Info, len(all))
	for i, o := range all {
		copies[i] = o.pack()
		infos[i] = must(copies[i].Parse())
	}
	for b.Loop() {
		k := new(Checker)
		for i, o := range all {
			must(k.Check(o.proof, copies[i], infos[i], Options{}))
		}
	}
}

func FuzzCheck(f *testing.F) {
	r, _ := kit(f)
	o := offers(f, r, "v1.0.0", "")[0]
	f.Add(o.proof)
	f.Fuzz(func(t *testing.T, content []byte) {
		o.proof = content
		if _, err := o.check(new(Checker)); err != nil && fault.KindOf(err) != fault.Refused {
			t.Error(err)
		}
	})
}
