package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// A Rule names the publishers of some skills. One of them must have signed.
type Rule struct {
	SSH        []string   `toml:"ssh"`  // keys that sign git tags
	PGP        []string   `toml:"pgp"`  // likewise
	Keys       []string   `toml:"keys"` // cosign keys
	Identities []Identity `toml:"identities"`
	Path       string     `toml:"path"`       // the folder that signed tags must have the skill in or below
	TagPrefix  string     `toml:"tag-prefix"` // the one scheme that signed tags must follow
	Root       string     `toml:"root"`       // a Sigstore trust root in the project, in place of the public one

	spelling string // of its key in the file
}

// An Identity signs without a key of its own, by Sigstore's keyless signing.
type Identity struct {
	Issuer  string `toml:"issuer"`
	Subject string `toml:"subject"`
}

// ParsePattern returns the normal form of "*", "namespace/*" or a full name.
func ParsePattern(typed string) (string, error) {
	namespace, isWide := strings.CutSuffix(typed, "/*")
	switch {
	case typed == "*" || typed == "*/*":
		return "*", nil
	case strings.Contains(namespace, "*") || !strings.Contains(typed, "/"):
		return "", fmt.Errorf("%q is not a skill's full name, NAMESPACE/* or *", typed)
	case !isWide:
		return skill.ParseName(typed)
	}
	name, err := skill.ParseName(namespace + "/any")
	return strings.TrimSuffix(name, "any") + "*", err
}

// RuleFor returns the pattern of the most specific rule for a skill, or "".
func (m *Manifest) RuleFor(name string) string {
	if len(m.Trust) == 0 {
		return ""
	}
	for _, pattern := range patternsFor(name) {
		if _, ok := m.Trust[pattern]; ok {
			return pattern
		}
	}
	return ""
}

// Empty reports whether the rule names nobody.
func (r Rule) Empty() bool { return len(r.SSH)+len(r.PGP)+len(r.Keys)+len(r.Identities) == 0 }

// TagKeys returns the rule's SSH and OpenPGP keys.
func (r Rule) TagKeys() ([]*trust.TagKey, error) {
	var keys []*trust.TagKey
	for i, line := range r.SSH {
		key, err := trust.ParseSSHKey(line)
		if err != nil {
			return nil, fmt.Errorf("ssh key %d: %w", i+1, err)
		}
		keys = append(keys, key)
	}
	for i, text := range r.PGP {
		more, err := trust.ParsePGPKeys([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("pgp key %d: %w", i+1, err)
		}
		keys = append(keys, more...)
	}
	return keys, nil
}

// PublicKeys returns the rule's cosign keys.
func (r Rule) PublicKeys() ([]*trust.Key, error) { return Registry{Keys: r.Keys}.PublicKeys() }

func (r Rule) check() error {
	if r.Empty() {
		return errors.New("it names no signer: give ssh, pgp, keys or identities")
	}
	if slices.ContainsFunc(r.Identities, func(id Identity) bool { return id.Issuer == "" || strings.Trim(id.Subject, "*") == "" }) {
		return errors.New("an identity needs both issuer and subject")
	}
	if _, err := r.TagKeys(); err != nil {
		return err
	}
	_, err := r.PublicKeys()
	return err
}

// checkTrust also keys the rules by their normal patterns.
func (m *Manifest) checkTrust() error {
	typed := m.Trust
	m.Trust = make(map[string]Rule, len(typed))
	for _, spelling := range slices.Sorted(maps.Keys(typed)) {
		r := typed[spelling]
		pattern, err := ParsePattern(spelling)
		if err == nil {
			err = r.check()
		}
		if other, ok := m.Trust[pattern]; ok {
			err = fmt.Errorf("it covers the same skills as %q", other.spelling)
		}
		if err != nil {
			return fmt.Errorf("trust rule %q: %w", spelling, err)
		}
		r.spelling = spelling
		m.Trust[pattern] = r
	}
	return nil
}

// EncodeRules returns trust rules as a manifest holds them.
func EncodeRules(rules map[string]Rule) ([]byte, error) {
	return tomlfile.Rewrite(nil, nil, (&Manifest{Trust: rules}).trustItems())
}

func (m *Manifest) trustItems() []tomlfile.Item {
	var items []tomlfile.Item
	for _, pattern := range slices.Sorted(maps.Keys(m.Trust)) {
		r := m.Trust[pattern]
		var f tomlfile.Fields
		f.List("ssh", r.SSH)
		f.List("pgp", r.PGP)
		f.List("keys", r.Keys)
		var identities []string
		for _, id := range r.Identities {
			var pair tomlfile.Fields
			pair.Text("issuer", id.Issuer)
			pair.Text("subject", id.Subject)
			identities = append(identities, tomlfile.Inline(pair))
		}
		if len(identities) > 0 {
			f = append(f, tomlfile.Field{Key: "identities", Value: "[" + strings.Join(identities, ", ") + "]"})
		}
		f.Text("path", r.Path)
		f.Text("tag-prefix", r.TagPrefix)
		f.Text("root", r.Root)
		if r.spelling != "" {
			pattern = r.spelling
		}
		items = append(items, tomlfile.Item{Key: []string{"trust", pattern}, Fields: f})
	}
	return items
}
