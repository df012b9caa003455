package syncer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/store"
)

const (
	maxTagKeys   = 1000
	maxTagObject = 1 << 20
)

func parseTagKeys(lines []string) (keys []*trust.TagKey, err error) {
	for i, line := range lines {
		if key, notSSH := trust.ParseSSHKey(line); notSSH == nil {
			keys = append(keys, key)
		} else if more, notPGP := trust.ParsePGPKeys([]byte(line)); notPGP == nil {
			keys = append(keys, more...)
		} else {
			return nil, fault.Invalid.New("key %d is no usable SSH or OpenPGP public key", i+1)
		}
	}
	return keys, nil
}

// TagKeys returns the keys of which one must have signed a namespace's tags.
func (s *Syncer) TagKeys(ctx context.Context, namespace string) (api.TagKeys, error) {
	rule := api.TagKeys{Keys: []string{}}
	keys, err := s.tagKeys(ctx, namespace)
	for _, key := range keys {
		rule.Keys, rule.Signers = append(rule.Keys, key.String()), append(rule.Signers, key.Signer())
	}
	return rule, err
}

func (s *Syncer) tagKeys(ctx context.Context, namespace string) ([]*trust.TagKey, error) {
	lines, err := s.config.Store.TagKeys(ctx, namespace)
	if err != nil {
		return nil, err
	}
	return parseTagKeys(lines)
}

// SetTagKeys replaces a namespace's rule. The next sync looks again at the tags that were skipped.
func (s *Syncer) SetTagKeys(ctx context.Context, by store.Actor, namespace string, lines []string) error {
	if len(lines) > maxTagKeys {
		return fault.TooLarge.New("a namespace may list %d keys at most", maxTagKeys)
	}
	keys, err := parseTagKeys(lines)
	if err != nil {
		return err
	}
	var signers []string
	for _, key := range keys {
		signers = append(signers, key.Signer())
	}
	slices.Sort(signers)
	return s.config.Store.SetTagKeys(ctx, by, namespace, slices.Compact(slices.Sorted(slices.Values(lines))), slices.Compact(signers))
}

// admitSigned returns the namespace's rule as a walk takes it, or nil if it has none.
func (s *Syncer) admitSigned(ctx context.Context, git *index.Git, namespace string) (func(index.Tag, plumbing.Hash) error, error) {
	keys, err := s.tagKeys(ctx, namespace)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	refuse := func(why string) error {
		return fault.Invalid.New("namespace %s takes only tags signed by its listed keys, and %s", namespace, why)
	}
	return func(tag index.Tag, ref plumbing.Hash) error {
		if tag.Name == "" {
			return refuse("a snapshot has no tag")
		}
		kind, object, err := git.Object(index.ID(ref.String()), maxTagObject)
		if err != nil {
			return err
		}
		header, _, _ := bytes.Cut(object, []byte("\n\n"))
		lines := strings.Split(string(header), "\n")
		switch signer, trusted, err := trust.VerifyTag(object, keys); {
		case kind != plumbing.TagObject || errors.Is(err, trust.ErrUnsigned):
			return refuse("this one is not signed")
		case err != nil:
			return refuse(err.Error())
		case !trusted:
			return refuse("this one is signed by " + cmp.Or(signer, "another OpenPGP key"))
		case len(lines) < 3 || lines[2] != "tag "+tag.Name:
			// Else whoever can push could pass an old release off as the newest.
			return refuse("this one was signed under another name")
		}
		return nil
	}, nil
}
