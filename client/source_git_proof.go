package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpkg/skillpkg/client/gitfetch"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// A prover returns the proof that a signed tag released an artifact, or nil.
type prover func(artifact.Config, artifact.Origin) ([]byte, error)

// provers returns one for each entry whose tag is signed and still leads to its commit, else nil.
func (s *gitSource) provers(ctx context.Context, entries []*lockfile.Entry) ([]prover, error) {
	refs, err := s.refs(ctx)
	if err != nil {
		return nil, err
	}
	isAnnotated := func(e *lockfile.Entry) bool {
		t := refs.Tags[e.Tag]
		return t.Commit == e.Commit && t.Object != t.Commit
	}
	// A commit that came by way of a branch came without its tag object.
	var tags []gitfetch.Target
	for _, e := range entries {
		if isAnnotated(e) {
			tags = append(tags, refs.Tags[e.Tag])
		}
	}
	if _, err := s.repo.Fetch(ctx, tags...); err != nil {
		return nil, err
	}
	provers, made := make([]prover, len(entries)), map[[3]string]prover{}
	for i, e := range entries {
		if !isAnnotated(e) {
			continue
		}
		key, ok := [3]string{e.Tag, e.TagPrefix, e.Ref}, false
		if provers[i], ok = made[key]; !ok {
			if provers[i], err = s.newProver(e, refs.Tags[e.Tag]); err != nil {
				return nil, err
			}
			made[key] = provers[i]
		}
	}
	return provers, nil
}

func (s *gitSource) newProver(e *lockfile.Entry, tag gitfetch.Target) (prover, error) {
	passOver := func(err error) error {
		if fault.KindOf(err) == fault.Failed {
			return err
		}
		s.warn(fmt.Errorf("%s: the signature of tag %s does not count: %w", s.url, e.Tag, err))
		return nil
	}
	builder, err := proof.NewBuilder(s.repo.Git(), plumbing.NewHash(tag.Object), e.TagPrefix)
	if errors.Is(err, trust.ErrBadTag) && !errors.Is(err, trust.ErrWeak) {
		return nil, fault.Refused.New("tag %s of %s: %w", e.Tag, s.url, err)
	} else if builder == nil {
		return nil, passOver(err)
	}
	builder.Unranged = e.Ref != ""
	return func(config artifact.Config, origin artifact.Origin) ([]byte, error) {
		content, err := builder.Build(config, origin)
		return content, passOver(err)
	}, nil
}
