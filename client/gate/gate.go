// Package gate decides whether an artifact may reach an agent. Downloads, the
// cache and the vendor folder all pass through it.
package gate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// A Gate holds a project's rules. It is safe for concurrent use.
type Gate struct {
	manifest *manifest.Manifest
	keys     map[string][]*trust.Key // by registry
	rules    map[string]*rule        // by pattern; "" has the zero rule
	proofs   proof.Checker
}

// New returns the gate that the manifest in the folder project describes.
func New(m *manifest.Manifest, project string) (*Gate, error) {
	g := &Gate{manifest: m, keys: map[string][]*trust.Key{}, rules: map[string]*rule{"": {}}}
	for pattern, r := range m.Trust {
		var err error
		if g.rules[pattern], err = newRule(pattern, r, project); err != nil {
			return nil, err
		}
	}
	for name, r := range m.Registries {
		var err error
		if g.keys[name], err = r.PublicKeys(); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// Policy describes the rules that apply to an entry. When it changes, what is
// installed must pass again.
func (g *Gate) Policy(e *lockfile.Entry) string {
	return fmt.Sprint(g.manifest.Registries[e.Registry].Keys, g.AllowsUnsigned(e), g.ruleFor(e).policy)
}

// AllowsUnsigned reports whether the manifest accepts an entry without a
// publisher's signature. Siblings share that with the skill that brought them.
func (g *Gate) AllowsUnsigned(e *lockfile.Entry) bool {
	if d, direct := g.manifest.Dependencies[e.Name]; direct && d.Git == e.Git && d.OCI == e.OCI {
		return d.Unsigned
	}
	if e.Git+e.OCI == "" {
		return false
	}
	for _, d := range g.manifest.Dependencies {
		if d.Unsigned && (&lockfile.Entry{Git: d.Git, OCI: d.OCI}).Source().HasSibling(e.Source()) {
			return true
		}
	}
	return false
}

// A Pass is an artifact's head that the gate let through. Its layer is still
// to be checked against Info.Layer, which artifact.ReadLayer does.
type Pass struct {
	*artifact.Info
	Signers []string
}

// Admit checks that an artifact is the one that want pins, and is signed as
// the rules demand. locked says that want is from the lockfile; one that is
// new may have no content digest yet. A refusal is a fault.Refused.
func (g *Gate) Admit(want *lockfile.Entry, c *artifact.Copy, locked bool) (*Pass, error) {
	if got := c.Digest(); want.Digest != "" && got != want.Digest {
		return nil, fault.Refused.New("the manifest's digest is %s, not %s", got.Short(), want.Digest.Short())
	}
	var signers []string
	if want.Source().Kind == lockfile.Registry {
		signer, err := g.registrySigner(want, c.Head)
		if err != nil {
			return nil, err
		}
		signers = append(signers, signer)
	}
	info, err := c.Parse()
	if err != nil {
		return nil, err
	}
	if err := CheckIdentity(want, info.Config); err != nil {
		return nil, err
	}
	switch config := info.Config; {
	case !slices.Equal(slices.Sorted(maps.Keys(config.Dependencies)), want.Dependencies):
		return nil, fault.Refused.New("its signed dependencies are %v, not %v", slices.Sorted(maps.Keys(config.Dependencies)), want.Dependencies)
	case want.Content != "" && info.Layer.Digest != want.Content:
		return nil, fault.Refused.New("its content digest is %s, but the lockfile pins %s", info.Layer.Digest.Short(), want.Content.Short())
	case want.Commit != "" && info.Origin.Commit != want.Commit:
		return nil, fault.Refused.New("it was made from commit %.12s, but the lockfile pins %.12s", info.Origin.Commit, want.Commit)
	}
	publishers, err := g.publishers(want, c, info, locked)
	if err != nil {
		return nil, err
	}
	// Pinned bytes keep their signers, or a stripped copy could clear the way for an unsigned update.
	publishers = append(publishers, Publishers(want.Signers)...)
	slices.Sort(publishers)
	return &Pass{info, append(signers, slices.Compact(publishers)...)}, nil
}

func (g *Gate) registrySigner(want *lockfile.Entry, head artifact.Head) (string, error) {
	keys := g.keys[want.Registry]
	if len(keys) == 0 {
		return "", fault.Hint(fault.Refused.New("%s pins no key for registry %q", manifest.FileName, want.Registry),
			"pin it with `skillpkg init --registry %s`", g.manifest.Registries[want.Registry].URL)
	}
	key, err := trust.Verify(want.Digest, head.Referrers, keys)
	if errors.Is(err, trust.ErrOtherSigner) {
		err = fault.Hint(err, "%s pins %s; if the registry has a new key, confirm it with its operator", manifest.FileName, keys[0].Fingerprint())
	}
	if err != nil {
		return "", fault.Refused.New("%w", err)
	}
	// While keys rotate, machines hold different signatures. Any pinned key
	// will do, and the lockfile should not flap between them.
	for _, pinned := range keys {
		if slices.Contains(want.Signers, registrySigner(pinned)) {
			key = pinned
		}
	}
	return registrySigner(key), nil
}

func registrySigner(key *trust.Key) string { return registryPrefix + key.Fingerprint() }
