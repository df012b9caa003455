package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/gate"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust/keyless"
)

// TrustOptions say whom to trust for some skills.
type TrustOptions struct {
	Pattern   string   // a full name, NAMESPACE/* or *
	Keys      []string // key files, git's allowed_signers files, or SSH public keys as text
	Identity  manifest.Identity
	Path      string // the folder that signed tags must have the skills in
	TagPrefix string // the one scheme that signed tags must follow
	Root      string // a Sigstore trust root file
}

// Trust adds signers to a rule, making the rule if need be. The rule then
// also holds for skills that were accepted as unsigned.
func (p *Project) Trust(ctx context.Context, opts TrustOptions) (signers []Signer, warnings []Warning, err error) {
	pattern, err := manifest.ParsePattern(opts.Pattern)
	if err != nil {
		return nil, nil, fault.Usage.New("%w", err)
	}
	m, err := p.Edit(ctx, func(m *manifest.Manifest) error {
		r := m.Trust[pattern]
		for _, key := range opts.Keys {
			skipped, err := addKeys(&r, key)
			if err != nil {
				return err
			}
			for _, why := range skipped {
				warnings = append(warnings, Warning{fmt.Errorf("%s: skipped %w", key, why)})
			}
		}
		if opts.Identity != (manifest.Identity{}) {
			r.Identities = appendNew(r.Identities, opts.Identity)
		}
		if opts.Path != "" {
			r.Path = filepath.ToSlash(opts.Path)
		}
		r.TagPrefix = cmp.Or(opts.TagPrefix, r.TagPrefix)
		if opts.Root != "" {
			root, err := findTrustRoot(opts.Root)
			if err != nil {
				return err
			}
			r.Root = p.relative(realPath(root, 0))
		}
		if r.Empty() {
			return fault.Usage.New("give a key file, or --issuer and --subject")
		}
		m.Trust[pattern] = r
		for _, name := range m.Names() {
			if d := m.Dependencies[name]; d.Unsigned && m.RuleFor(name) == pattern {
				d.Unsigned = false
				m.Dependencies[name] = d
				warnings = append(warnings, Warning{fmt.Errorf("%s is no longer accepted unsigned", name)})
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return signersOf(pattern, m.Trust[pattern]), warnings, nil
}

// findTrustRoot returns the absolute path of a file that is a Sigstore trust root.
func findTrustRoot(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	if _, err := keyless.Load(data); err != nil {
		return "", fault.Hint(fmt.Errorf("%s: %w", file, err), "`cosign trusted-root create --with-default-services` prints the public one")
	}
	return filepath.Abs(file)
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

// A Signer is one whom a trust rule names.
type Signer struct {
	Pattern string `json:"pattern"`
	Signer  string `json:"signer"` // as lockfiles name it
	Path    string `json:"path,omitempty"`
}

func signersOf(pattern string, r manifest.Rule) []Signer {
	var signers []Signer
	tagKeys, _ := r.TagKeys() // the manifest has checked them
	for _, key := range tagKeys {
		signers = append(signers, Signer{pattern, key.Signer(), r.Path})
	}
	keys, _ := r.PublicKeys()
	for _, key := range keys {
		signers = append(signers, Signer{pattern, gate.KeySigner(key), ""})
	}
	for _, id := range r.Identities {
		signers = append(signers, Signer{pattern, gate.KeylessSigner(id), ""})
	}
	return signers
}

// Signers lists whom the project's rules name.
func (p *Project) Signers() ([]Signer, error) {
	m, err := p.Manifest()
	if err != nil {
		return nil, err
	}
	signers := []Signer{}
	for _, pattern := range slices.Sorted(maps.Keys(m.Trust)) {
		signers = append(signers, signersOf(pattern, m.Trust[pattern])...)
	}
	return signers, nil
}

// Distrust takes one signer out of a rule or, with signer empty, the whole rule out of the manifest.
// The signer is a key file, or its name as Signers gives it, or enough of that name.
func (p *Project) Distrust(ctx context.Context, typed, signer string) error {
	pattern, err := manifest.ParsePattern(typed)
	if err != nil {
		return fault.Usage.New("%w", err)
	}
	_, err = p.Edit(ctx, func(m *manifest.Manifest) error {
		r, ok := m.Trust[pattern]
		if !ok {
			return hintNames(fault.NotFound.New("%s has no trust rule %q", manifest.FileName, pattern), pattern, slices.Sorted(maps.Keys(m.Trust)))
		}
		if delete(m.Trust, pattern); signer == "" {
			return nil
		}
		meant, err := findSigners(pattern, r, signer)
		if err != nil {
			return err
		}
		goes := func(one manifest.Rule) bool {
			return slices.ContainsFunc(signersOf(pattern, one), func(s Signer) bool { return slices.Contains(meant, s.Signer) })
		}
		r.SSH = slices.DeleteFunc(r.SSH, func(key string) bool { return goes(manifest.Rule{SSH: []string{key}}) })
		r.PGP = slices.DeleteFunc(r.PGP, func(key string) bool { return goes(manifest.Rule{PGP: []string{key}}) })
		r.Keys = slices.DeleteFunc(r.Keys, func(key string) bool { return goes(manifest.Rule{Keys: []string{key}}) })
		r.Identities = slices.DeleteFunc(r.Identities, func(id manifest.Identity) bool { return goes(manifest.Rule{Identities: []manifest.Identity{id}}) })
		if r.Empty() {
			// Distrusting a key must never leave the skills less guarded.
			return fault.Hint(fmt.Errorf("the trust rule %q would name nobody, and without it no publisher's signature is demanded", pattern),
				"add the new key first, or drop the rule with `skillpkg trust remove '%s'`", pattern)
		}
		m.Trust[pattern] = r
		return nil
	})
	return err
}

// findSigners returns the names of the rule's signers that are in a key file, or the one whose name holds typed.
func findSigners(pattern string, r manifest.Rule, typed string) ([]string, error) {
	var inFile manifest.Rule
	_, notFile := addKeys(&inFile, typed)
	var found []string
	for _, s := range signersOf(pattern, r) {
		if s.Signer == typed {
			return []string{typed}, nil
		}
		if notFile != nil && strings.Contains(s.Signer, typed) ||
			slices.ContainsFunc(signersOf(pattern, inFile), func(key Signer) bool { return key.Signer == s.Signer }) {
			found = appendNew(found, s.Signer)
		}
	}
	switch {
	case len(found) == 0:
		return nil, fault.Hint(fault.NotFound.New("the trust rule %q does not name %s", pattern, typed), "`skillpkg trust list` shows whom it names")
	case len(found) > 1 && notFile != nil:
		return nil, fault.Hint(fault.Detail(fmt.Errorf("%s fits %d signers of the trust rule %q", typed, len(found), pattern), found...), "give more of one name")
	}
	return found, nil
}
