package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/gate"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/internal/trust"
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
			root, err := filepath.Abs(opts.Root)
			if _, statErr := os.Stat(root); err != nil || statErr != nil {
				return errors.Join(err, statErr)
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

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

// addKeys adds the public keys that a file holds, in whichever of the usual forms.
func addKeys(r *manifest.Rule, file string) (skipped []error, err error) {
	data, err := os.ReadFile(file)
	if _, notKey := trust.ParseSSHKey(file); notKey == nil {
		data, err = []byte(file), nil
	}
	if err != nil {
		return nil, err
	}
	content, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	var keys []*trust.TagKey
	switch {
	case strings.Contains(content, "PRIVATE KEY"):
		return nil, fault.Hint(fmt.Errorf("%s holds a private key", file), "give the public one, usually the file that ends in .pub")
	case strings.Contains(content, "BEGIN PUBLIC KEY"):
		var key *trust.Key
		if key, err = trust.ParseKey(content); err == nil {
			r.Keys = appendNew(r.Keys, key.String())
			return nil, nil
		}
	case strings.Contains(content, "BEGIN PGP"):
		keys, err = trust.ParsePGPKeys([]byte(content))
	case strings.Contains(content, "\x00"): // as gpg --export writes it
		keys, err = trust.ParsePGPKeys(data)
	default:
		if keys = plainSSHKeys(content); keys == nil {
			keys, skipped, err = trust.ParseAllowedSigners(content)
		}
	}
	if err == nil && len(keys) == 0 {
		err = errors.Join(append([]error{errors.New("it holds no usable public key")}, skipped...)...)
	}
	if err != nil {
		return nil, fault.Hint(fmt.Errorf("%s: %w", file, err), "give an SSH, OpenPGP or cosign public key, or git's allowed_signers")
	}
	for _, key := range keys {
		if key.IsPGP() {
			r.PGP = appendNew(r.PGP, key.String())
		} else {
			r.SSH = appendNew(r.SSH, key.String())
		}
	}
	return skipped, nil
}

// plainSSHKeys reads a .pub file, or a list of such lines as forges serve them.
// A line that starts with anything but its key type is an allowed_signers line.
func plainSSHKeys(content string) (keys []*trust.TagKey) {
	for line := range strings.Lines(content) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, err := trust.ParseSSHKey(line)
		if err != nil || strings.Fields(line)[0] != strings.Fields(key.String())[0] {
			return nil
		}
		keys = append(keys, key)
	}
	return keys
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
		wanted := []Signer{{Signer: signer}}
		var fromFile manifest.Rule
		if _, err := addKeys(&fromFile, signer); err == nil {
			wanted = signersOf(pattern, fromFile)
		}
		before := len(signersOf(pattern, r))
		goes := func(one manifest.Rule) bool {
			return slices.ContainsFunc(signersOf(pattern, one), func(s Signer) bool {
				return slices.ContainsFunc(wanted, func(w Signer) bool { return strings.Contains(s.Signer, w.Signer) })
			})
		}
		r.SSH = slices.DeleteFunc(r.SSH, func(key string) bool { return goes(manifest.Rule{SSH: []string{key}}) })
		r.PGP = slices.DeleteFunc(r.PGP, func(key string) bool { return goes(manifest.Rule{PGP: []string{key}}) })
		r.Keys = slices.DeleteFunc(r.Keys, func(key string) bool { return goes(manifest.Rule{Keys: []string{key}}) })
		r.Identities = slices.DeleteFunc(r.Identities, func(id manifest.Identity) bool { return goes(manifest.Rule{Identities: []manifest.Identity{id}}) })
		switch {
		case len(signersOf(pattern, r)) == before:
			return fault.Hint(fault.NotFound.New("the trust rule %q does not name %s", pattern, signer), "`skillpkg trust list` shows whom it names")
		case r.Empty():
			// Distrusting a key must never leave the skills less guarded.
			return fault.Hint(fmt.Errorf("the trust rule %q would name nobody, and without it no publisher's signature is demanded", pattern),
				"add the new key first, or drop the rule with `skillpkg trust remove '%s'`", pattern)
		}
		m.Trust[pattern] = r
		return nil
	})
	return err
}

// ReadTagKeys returns, each on one line, the keys in files that can sign git tags, and why others were skipped.
func ReadTagKeys(files []string) (keys []string, skipped []error, err error) {
	var r manifest.Rule
	for _, file := range files {
		more, err := addKeys(&r, file)
		if err != nil {
			return nil, nil, err
		} else if len(r.Keys) > 0 {
			return nil, nil, fault.Hint(fmt.Errorf("%s is a cosign key, which signs no git tag", file), "give an SSH or OpenPGP public key, or git's allowed_signers")
		}
		for _, why := range more {
			skipped = append(skipped, fmt.Errorf("%s: skipped %w", file, why))
		}
	}
	return slices.Concat(r.SSH, r.PGP), skipped, nil
}
