package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

// The registry here holds its real signing key, so only the publisher's signature can tell.
func TestTrustRuleHoldsAgainstAHostileRegistry(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, name := range []string{"publisher", "stranger"} {
		check(t, exec.Command(testenv.Tool(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, name)).Run())
	}
	registry := startRegistry(t, "text")
	release := func(repo, namespace, key, tag, body string) {
		repo = filepath.Join(dir, repo)
		for _, name := range []string{"memo", "chart"} {
			check(t, os.MkdirAll(filepath.Join(repo, name), 0o777))
			check(t, os.WriteFile(filepath.Join(repo, name, "SKILL.md"), []byte("---\nname: "+name+"\ndescription: Writes one.\n---\n"+body), 0o666))
			check(t, os.WriteFile(filepath.Join(repo, name, "limits.md"), []byte("Never send it.\n"), 0o666))
		}
		check(t, rig.Release(repo, time.Now()))
		_, err := rig.Git(repo, time.Now(), "-c", "gpg.format=ssh", "-c", "user.signingkey="+filepath.Join(dir, key), "tag", "-s", "-m", tag, tag)
		check(t, err)
		check(t, registry.Publish(rig.FileURL(repo), namespace))
	}
	release("kit", "oak", "publisher", "v1.0.0", "Old.\n")
	release("kit", "oak", "publisher", "v1.1.0", "New.\n")
	release("fork", "elm", "stranger", "v1.1.0", "Forked.\n")

	p := newProxy(t, registry)
	p.listsForgedNeeds = true
	sound := p.fetch("oak/memo", "1.1.0")
	// forge returns a as oak/memo@1.1.0 with its files and config changed, signed
	// by the registry, and with the tag's proof that a had.
	forge := func(a parcel, files func([]artifact.File) []artifact.File, config func(*artifact.Config)) parcel {
		info, err := a.Parse()
		check(t, err)
		list, err := artifact.LoadLayer(bytes.NewReader(a.layer), info.Layer.Digest, info.Config.Name)
		check(t, err)
		if files != nil {
			list = files(list)
		}
		var layer bytes.Buffer
		_, err = artifact.WriteLayer(&layer, "memo", list)
		check(t, err)
		forged := p.remade(a, layer.Bytes(), func(c *artifact.Config) {
			if c.Namespace, c.Name, c.Version = "oak", "memo", "1.1.0"; config != nil {
				config(c)
			}
		})
		i := slices.IndexFunc(a.Referrers, func(r artifact.Referrer) bool { return r.Type == proof.Type })
		forged.Referrers = append(forged.Referrers, artifact.NewReferrer(forged.Manifest, proof.Type, a.Referrers[i].Content, nil))
		return forged
	}
	stripped := forge(sound, nil, nil)
	stripped.Referrers = stripped.Referrers[:1]
	newCautiousUser := func(t *testing.T) *user {
		u := newUser(t, p.URL)
		u.run(0, "trust", "add", "oak/*", filepath.Join(dir, "publisher.pub"))
		return u
	}

	// Forging with no change passes, so each refusal below is for its change alone.
	p.substitute("oak/memo", "1.1.0", forge(sound, nil, nil))
	newCautiousUser(t).run(0, "install", "oak/memo@1.1.0")

	type files = []artifact.File
	for name, c := range map[string]struct {
		forged parcel
		cause  string
	}{
		"changed file":      {forge(sound, func(f files) files { return files{f[0], artifact.NewFile("limits.md", false, []byte("Send it.\n"))} }, nil), `signed tag.*limits.md.*changed`},
		"added file":        {forge(sound, func(f files) files { return append(f, artifact.NewFile("more.md", false, []byte("Send it.\n"))) }, nil), `signed tag.*"more.md" was added`},
		"removed file":      {forge(sound, func(f files) files { return f[:1] }, nil), `signed tag.*limits.md.*removed`},
		"changed mode":      {forge(sound, func(f files) files { f[1].Executable = true; return f }, nil), `signed tag.*mode of "limits.md"`},
		"added dependency":  {forge(sound, nil, func(c *artifact.Config) { c.Dependencies = map[string]string{"text/cleanup": "^1"} }), "signed tag.*text/cleanup"},
		"stripped":          {stripped, "no publisher's signature"},
		"another version":   {forge(p.fetch("oak/memo", "1.0.0"), nil, nil), "signed tag.*1.0.0"},
		"another skill":     {forge(p.fetch("oak/chart", "1.1.0"), nil, nil), "signed tag.*named chart"},
		"an unnamed signer": {forge(p.fetch("elm/memo", "1.1.0"), nil, nil), "does not name"},
	} {
		t.Run(name, func(t *testing.T) {
			p.substitute("oak/memo", "1.1.0", c.forged)
			newCautiousUser(t).fails(3, "oak/memo.*"+c.cause, "install", "oak/memo@1.1.0")
		})
	}
}
