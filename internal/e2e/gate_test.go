package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// The release that these tests forge. Its two dependencies stay sound, and
// must not be installed either.
const (
	victim        = "finance/summary"
	victimVersion = "2.1.0"
	victimSpec    = victim + "@^2"
)

func TestForgedArtifactsAreRefused(t *testing.T) {
	t.Parallel()
	p := newProxy(t, startRegistry(t, "text", "finance", "ops"))
	sound := p.fetch(victim, victimVersion)
	otherKey, err := trust.GenerateKey()
	check(t, err)
	with := func(edit func(a *parcel)) parcel {
		a := sound
		edit(&a)
		return a
	}
	remade := func(edit func(*artifact.Config)) parcel { return p.remade(sound, sound.layer, edit) }

	for _, c := range []struct {
		name   string
		forged parcel
		cause  string
	}{
		{"changed files", with(func(a *parcel) { a.layer = edited(t, a.layer, "net result", "net resulT") }), "digest"},
		{"changed config", with(func(a *parcel) { a.Config = edited(t, a.Config, "Summarizes", "summarizes") }), "config"},
		{"changed manifest", with(func(a *parcel) { a.Manifest = edited(t, a.Manifest, "v2.1.0", "v2.1.1") }), "signature"},
		{"no signature", with(func(a *parcel) { a.Referrers = nil }), "no signature"},
		{"another key", p.signed(sound, otherKey), "not by a trusted key"},
		{"another release's signature", with(func(a *parcel) { a.Referrers = p.fetch(victim, "2.0.0").Referrers }), "signature"},
		{"another name", p.fetch("finance/ledger", victimVersion), "finance/ledger"},
		{"another namespace", remade(func(c *artifact.Config) { c.Namespace = "ops" }), "ops/summary"},
		{"another version", p.fetch(victim, "2.0.0"), `2\.0\.0`},
		{"a hidden dependency", remade(func(c *artifact.Config) { c.Dependencies["ops/rollback"] = "^1" }), "depend"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p.substitute(victim, victimVersion, c.forged)
			u := newUser(t, p.URL)
			u.fails(3, victim+".*"+c.cause, "install", victimSpec)

			// Nothing of the forgery stays behind to spoil the next try.
			p.answer(nil)
			u.run(0, "install", victimSpec)
			u.run(0, "verify")
		})
	}
}

func TestDigestMustBeTheLockedOne(t *testing.T) {
	t.Parallel()
	p := newProxy(t, startRegistry(t, "text", "finance"))
	u := newUser(t, p.URL)
	u.run(0, "install", victimSpec)
	u.forget()

	p.substitute(victim, victimVersion, p.remade(p.fetch(victim, victimVersion), archive(t, doc), nil))
	u.fails(3, victim+".*(digest|lock)", "install")
	u.fails(3, victim+".*(digest|lock)", "install", "--frozen")
	u.fails(3, victim+".*(digest|lock)", "install", "finance/loan-payment")

	// Only the lockfile tells: the artifact itself is well made and well signed.
	newUser(t, p.URL).run(0, "install", victimSpec)
}

// An entry is one member of a tar, filled with zeros after its text.
type entry struct {
	tar.Header
	text string
}

func file(path string, size int64) entry {
	return entry{Header: tar.Header{Name: path, Size: size, Mode: 0o644}}
}

var doc = entry{tar.Header{Name: "summary/SKILL.md", Mode: 0o644}, "---\nname: summary\ndescription: Another summary.\n---\n"}

// archive packs entries with none of the packer's checks.
func archive(t *testing.T, entries ...entry) []byte {
	t.Helper()
	var packed bytes.Buffer
	zw, err := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
	check(t, err)
	tw := tar.NewWriter(zw)
	for _, e := range entries {
		e.Size = max(e.Size, int64(len(e.text)))
		check(t, tw.WriteHeader(&e.Header))
		if e.Size > artifact.MaxDocBytes*2 {
			// The header alone must be enough to refuse it.
			check(t, zw.Close())
			return packed.Bytes()
		}
		_, err := tw.Write(append([]byte(e.text), make([]byte, e.Size-int64(len(e.text)))...))
		check(t, err)
	}
	check(t, tw.Close())
	check(t, zw.Close())
	return packed.Bytes()
}

func TestBadArchivesAreRefusedByName(t *testing.T) {
	t.Parallel()
	p := newProxy(t, startRegistry(t, "text", "finance"))
	sound := p.fetch(victim, victimVersion)
	outside := t.TempDir()
	link := func(kind byte) entry {
		return entry{Header: tar.Header{Name: "summary/link", Typeflag: kind, Linkname: outside}}
	}
	many := []entry{doc}
	for i := range artifact.MaxFiles {
		many = append(many, file(fmt.Sprint("summary/", i), 0))
	}

	for _, c := range []struct {
		name    string
		entries []entry
		cause   string
	}{
		{"dot dot", []entry{doc, file("summary/../escaped", 1)}, `\.\./escaped`},
		{"absolute", []entry{doc, file(filepath.Join(outside, "escaped"), 1)}, "escaped"},
		{"another skill's folder", []entry{doc, file("ledger/SKILL.md", 1)}, "ledger/SKILL.md"},
		{"git folder", []entry{doc, file("summary/.git/config", 1)}, `\.git/config`},
		{"backslash", []entry{doc, file(`summary/a\b`, 1)}, "backslash"},
		{"device name", []entry{doc, file("summary/nul.txt", 1)}, "nul.txt"},
		{"letter case", []entry{doc, file("summary/a.md", 1), file("summary/A.md", 1)}, "a.md.*A.md"},
		{"symbolic link", []entry{doc, link(tar.TypeSymlink), file("summary/link/escaped", 1)}, "summary/link"},
		{"hard link", []entry{doc, link(tar.TypeLink)}, "summary/link"},
		{"no SKILL.md", []entry{file("summary/README.md", 1)}, "no SKILL.md"},
		{"large SKILL.md", []entry{file(doc.Name, artifact.MaxDocBytes+1)}, "SKILL.md.*2 MiB"},
		{"large skill", []entry{doc, file("summary/big.bin", artifact.MaxBytes)}, "big.bin.*64 MiB"},
		{"many files", many, "5,000 files"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p.substitute(victim, victimVersion, p.remade(sound, archive(t, c.entries...), nil))
			newUser(t, p.URL).fails(3, victim+".*"+c.cause, "install", victimSpec)
			if written, err := rig.ReadTree(outside); err != nil || len(written) > 0 {
				t.Errorf("outside the project: %v, %v", written, err)
			}
		})
	}
}

func TestDamagedCacheIsNeverInstalled(t *testing.T) {
	t.Parallel()
	registry := startRegistry(t, "text", "finance")
	flip := func(text string) func(string) error {
		return func(cache string) error { return rig.Flip(cache, text) }
	}
	cutTo := func(size int64) func(string) error {
		return func(cache string) error {
			tree, err := rig.ReadTree(cache)
			for path := range tree {
				path = filepath.Join(cache, path)
				if content, _ := os.ReadFile(path); err == nil && bytes.Contains(content, []byte("Explaining changes")) {
					err = os.Truncate(path, size)
				}
			}
			return err
		}
	}
	for name, damage := range map[string]func(cache string) error{
		"files":     flip("Explaining changes"),
		"manifest":  flip("skills/summary"),
		"config":    flip(`"name":"summary"`),
		"signature": flip(`"sig":"`),
		"cut short": cutTo(1000),
		"empty":     cutTo(0),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, registry.URL)
			u.run(0, "install", victimSpec)
			want := treeOf(t, u.skills())
			restores := func(args ...string) {
				t.Helper()
				u.cloneAfresh()
				u.run(0, args...)
				u.hasExactly(want)
			}

			check(t, damage(u.cache()))
			restores("install")
			restores("install", "--offline") // the entry was mended too

			u.cloneAfresh()
			check(t, damage(u.cache()))
			u.fails(3, "(finance|text)/", "install", "--offline")
		})
	}
}
