package gate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/internal/trust/keyless"
)

const (
	registryPrefix = "registry:"
	keylessPrefix  = "keyless:"
	issuerField    = " issuer="
)

// Publishers returns those of a lock entry's signers that are not its registry.
func Publishers(signers []string) []string {
	return slices.DeleteFunc(slices.Clone(signers), func(signer string) bool { return strings.HasPrefix(signer, registryPrefix) })
}

// KeySigner names a publisher's cosign key, as lockfiles do.
func KeySigner(key *trust.Key) string { return "cosign:" + key.Fingerprint() }

// KeylessSigner names a keyless identity, as lockfiles do.
func KeylessSigner(id manifest.Identity) string {
	return keylessPrefix + id.Subject + issuerField + id.Issuer
}

// SameSigner reports whether two of a lockfile's signers are one. A CI job's
// identity ends in the tag that it ran for, which is new with every release.
func SameSigner(a, b string) bool { return withoutTag(a) == withoutTag(b) }

func withoutTag(signer string) string {
	job, rest, _ := strings.Cut(signer, "@refs/tags/")
	if _, issuer, ok := strings.Cut(rest, issuerField); ok && strings.HasPrefix(job, keylessPrefix) {
		return job + "@refs/tags/" + issuerField + issuer
	}
	return signer
}

// A rule is a manifest.Rule, ready to use. The zero rule trusts nobody.
type rule struct {
	pattern    string
	policy     string // changes when the rule does
	path       string
	tagPrefix  string
	tagKeys    []*trust.TagKey
	keys       []*trust.Key
	identities []keyless.Identity
	keyless    func() (*keyless.Verifier, error)
	tags       sync.Map // tagVerdicts by tag object: one tag releases many skills
}

func newRule(pattern string, r manifest.Rule, project string) (_ *rule, err error) {
	ready := &rule{pattern: pattern, path: r.Path, tagPrefix: r.TagPrefix, keyless: sync.OnceValues(keyless.Public)}
	if ready.tagKeys, err = r.TagKeys(); err != nil {
		return nil, err
	}
	if ready.keys, err = r.PublicKeys(); err != nil {
		return nil, err
	}
	for _, id := range r.Identities {
		ready.identities = append(ready.identities, keyless.Identity(id))
	}
	var root []byte
	if file := filepath.FromSlash(r.Root); file != "" {
		if !filepath.IsAbs(file) {
			file = filepath.Join(project, file)
		}
		if root, err = os.ReadFile(file); err != nil {
			return nil, fmt.Errorf("trust rule %q: %w", pattern, err)
		}
		ready.keyless = sync.OnceValues(func() (*keyless.Verifier, error) { return keyless.Load(root) })
	}
	ready.policy = string(artifact.DigestOf(fmt.Append(root, r.SSH, r.PGP, r.Keys, r.Identities, r.Path, "\x00", r.TagPrefix)))
	return ready, nil
}

// ruleFor returns the rule for an entry. The project's own folders are under none.
func (g *Gate) ruleFor(e *lockfile.Entry) *rule {
	if e.Source().Kind == lockfile.Local {
		return g.rules[""]
	}
	return g.rules[g.manifest.RuleFor(e.Name)]
}

// Covers reports whether a trust rule applies to an entry.
func (g *Gate) Covers(e *lockfile.Entry) bool { return g.ruleFor(e).pattern != "" }

// publishers returns who signed an artifact, and refuses it if that is not enough.
func (g *Gate) publishers(want *lockfile.Entry, c *artifact.Copy, info *artifact.Info, locked bool) ([]string, error) {
	r, kind := g.ruleFor(want), want.Source().Kind
	var found findings
	// With no rule, a signed tag matters once: when its signer is noted in the
	// lockfile, for the next update to be held against.
	if r.pattern != "" || !locked {
		if err := g.checkTag(r, want, c, info, &found); err != nil {
			return nil, fault.Refused.New("its signed tag does not vouch for it: %w", err)
		}
	}
	switch err := r.checkBundles(c.Head, &found); {
	case err != nil:
		return nil, err
	case len(found.trusted) > 0:
		return found.trusted, nil
	case r.pattern == "" && (kind == lockfile.Registry || kind == lockfile.Local):
		return found.seen, nil
	}
	if hasOtherBundle(c.Referrers, g.keys[want.Registry]) {
		found.strangers = append(found.strangers, "a key or identity")
	}
	switch {
	case r.pattern != "" && len(found.strangers) > 0:
		return nil, fault.Hint(fault.Refused.New("it is signed by %s, which the trust rule %q does not name", strings.Join(found.strangers, " and "), r.pattern),
			"if that is its publisher's: skillpkg trust add '%s' KEYFILE", r.pattern)
	case g.AllowsUnsigned(want):
		return found.seen, nil
	case r.pattern != "":
		return nil, fault.Hint(fault.Refused.New("it has no publisher's signature, which the trust rule %q demands", r.pattern),
			"its author signs with `git tag -s` or `skillpkg sign`")
	}
	err := fault.Refused.New("no signature that you trust covers it")
	if len(found.strangers) > 0 {
		err = fault.Hint(err, "it is signed by %s; with that public key: skillpkg trust add %s KEYFILE", found.strangers[0], want.Name)
	}
	return nil, fault.Hint(err, "if you trust the source, install with --allow-unsigned; the lockfile still pins every byte")
}

// findings are the good signatures on an artifact.
type findings struct {
	trusted   []string // by those whom the rule names
	seen      []string // by others, who can be told apart
	strangers []string // all others, in words
}

type tagVerdict struct {
	signer  string
	trusted bool
	err     error
}

func (g *Gate) checkTag(r *rule, want *lockfile.Entry, c *artifact.Copy, info *artifact.Info, found *findings) error {
	i := slices.IndexFunc(c.Referrers, func(r artifact.Referrer) bool { return r.Type == proof.Type })
	if i < 0 {
		return nil
	}
	claim, err := g.proofs.Check(c.Referrers[i].Content, c, info, proof.Options{
		TagPrefix: cmp.Or(want.TagPrefix, r.tagPrefix),
		AnyScheme: r.pattern == "",
		Named:     r.pattern == "" || want.Git != "" || r.path != "" && r.path == info.Origin.Path, // a git entry locks its path
		Unranged:  want.Ref != "",
	})
	if err != nil {
		return err
	}
	known, ok := r.tags.Load(string(claim.TagObject))
	if !ok {
		var v tagVerdict
		v.signer, v.trusted, v.err = trust.VerifyTag(claim.TagObject, r.tagKeys)
		known, _ = r.tags.LoadOrStore(string(claim.TagObject), v)
	}
	// A tag names no repository, so the path is part of who signed.
	switch v := known.(tagVerdict); {
	case v.err != nil:
		return v.err
	case v.trusted && !r.allowsPath(claim.Path):
		return fmt.Errorf("the skill is at %s, but the trust rule %q expects %s", claim.Path, r.pattern, r.path)
	case v.trusted:
		found.trusted = append(found.trusted, v.signer+" path="+claim.Path)
	case v.signer != "":
		found.seen, found.strangers = append(found.seen, v.signer+" path="+claim.Path), append(found.strangers, v.signer)
	default:
		found.strangers = append(found.strangers, "an OpenPGP key")
	}
	return nil
}

func (r *rule) allowsPath(dir string) bool {
	if r.path == "" {
		return true
	}
	expected := path.Clean(r.path)
	matches, _ := path.Match(expected, dir) // a bad pattern matches nothing
	return matches || strings.HasPrefix(dir, expected+"/")
}

// checkBundles looks for the rule's cosign keys and identities.
func (r *rule) checkBundles(head artifact.Head, found *findings) error {
	var refusal error
	for _, key := range r.keys {
		if _, err := trust.Verify(head.Digest(), head.Referrers, []*trust.Key{key}); err == nil {
			found.trusted = append(found.trusted, KeySigner(key))
		} else if errors.Is(err, trust.ErrBadSignature) {
			refusal = fault.Refused.New("its publisher's signature is damaged, or was made for other bytes")
		}
	}
	if len(r.identities) > 0 {
		verifier, err := r.keyless()
		if err != nil {
			return fmt.Errorf("trust rule %q: %w", r.pattern, err)
		}
		if id, err := verifier.Verify(head.Digest(), head.Referrers, r.identities); err == nil {
			found.trusted = append(found.trusted, KeylessSigner(manifest.Identity(id)))
		} else if errors.Is(err, trust.ErrBadSignature) {
			refusal = fault.Hint(fault.Refused.New("%w", err),
				"if it comes from a newer log or a private Sigstore, name a current root: skillpkg trust add '%s' --root trusted_root.json", r.pattern)
		}
	}
	if len(found.trusted) > 0 {
		return nil
	}
	return refusal
}

// hasOtherBundle reports whether there is a bundle beside the registry's own, of which a change of key leaves several.
func hasOtherBundle(referrers []artifact.Referrer, registryKeys []*trust.Key) bool {
	return slices.ContainsFunc(referrers, func(r artifact.Referrer) bool {
		claimed, _ := trust.ClaimedKey(r)
		return r.Type == trust.BundleType && !slices.ContainsFunc(registryKeys, func(key *trust.Key) bool { return key.Fingerprint() == claimed })
	})
}
