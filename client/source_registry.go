package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A registrySource is one of the manifest's registries; with no name, the lack of one.
type registrySource struct {
	*job
	name string
}

func (s *registrySource) list(ctx context.Context, c *catalog, names []string) error {
	// Asking for what is locked as well saves a request when a git skill turns out to need it.
	asked := slices.Clone(names)
	for _, e := range s.locked.Entries {
		if _, direct := s.manifest.Dependencies[e.Name]; !direct && e.Registry == s.name && s.registryOf(e.Name) == s.name {
			asked = append(asked, e.Name)
		}
	}
	answer, missing, err := s.versions(ctx, s.name, asked)
	if err != nil {
		return err
	}
	// A registry has no say about names that come from elsewhere.
	serves := func(name string) bool {
		return c.sourceOf(name) == lockfile.Source{Kind: lockfile.Registry, Location: s.name}
	}
	for _, sk := range answer {
		if _, listed := c.candidates[sk.Name]; !listed && serves(sk.Name) {
			c.channels[sk.Name] = sk.Channels
			if c.candidates[sk.Name], err = registryCandidates(s.name, sk); err != nil {
				return fmt.Errorf("registry %s: its answer is not a skillpkg registry's: %w", s.manifest.Registries[s.name].URL, err)
			}
		}
		// The answer is a closure, so what it needs of this registry and lacks is missing.
		for _, release := range sk.Releases {
			asked = slices.AppendSeq(asked, maps.Keys(release.Dependencies))
		}
	}
	for _, name := range asked {
		if len(c.candidates[name]) == 0 && serves(name) {
			c.candidates[name], c.whyMissing[name] = nil, func() error { return missing(name) }
		}
	}
	return nil
}

func (*registrySource) load(context.Context, *catalog, []*candidate) error { return nil }

// versions returns a registry's lists, and a way to explain a name that they lack.
func (j *job) versions(ctx context.Context, registry string, names []string) ([]api.Skill, func(name string) error, error) {
	if registry == "" {
		return nil, func(name string) error {
			return hintGitHub(fault.Hint(fault.NotFound.New("%s: %s names no registry to get it from", name, manifest.FileName),
				"add one with `skillpkg init%s --registry %s`", j.globalFlag(), cmp.Or(j.Settings.Registry, "URL")), name)
		}, nil
	}
	if j.Offline {
		skills, err := j.offlineVersions(registry)
		return skills, errNotAtHand, err
	}
	client, err := j.connect(registry)
	if err != nil {
		return nil, nil, err
	}
	answer, err := client.Versions(ctx, names, namespacesOf(j.locked)[registry]...)
	if err != nil {
		return nil, nil, err
	}
	j.hearVersions(registry, answer)
	return answer.Skills, func(name string) error {
		err := fault.NotFound.New("%s: not found in the registry %s", name, client.URL)
		if like := answer.Similar[name]; like != "" {
			return fault.Hint(err, "did you mean %s?", like)
		}
		return hintGitHub(client.HintToken(err), name)
	}, nil
}

func hintGitHub(err error, name string) error {
	return fault.Hint(err, "for a repository on GitHub, write `skillpkg install github.com/%s`", name)
}

func registryCandidates(registry string, s api.Skill) ([]*candidate, error) {
	if name, err := skill.ParseName(s.Name); err != nil || name != s.Name {
		return nil, fmt.Errorf("%q is no skill name", s.Name)
	}
	candidates := make([]*candidate, len(s.Releases))
	for i, r := range s.Releases {
		v, err := version.Parse(r.Version)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
		if !r.Digest.Valid() {
			return nil, fmt.Errorf("%s@%s has no valid digest", s.Name, v)
		}
		candidates[i] = &candidate{entry: lockfile.Entry{Name: s.Name, Version: v, Registry: registry, Digest: r.Digest}, needs: r.Dependencies}
		candidates[i].status, candidates[i].published = r.Status, r.Published
	}
	return candidates, nil
}

// offlineVersions lists what this machine holds of a registry.
func (j *job) offlineVersions(registry string) ([]api.Skill, error) {
	keys, err := j.manifest.Registries[registry].PublicKeys()
	if err != nil {
		return nil, err
	}
	releases := map[string][]api.Release{}
	add := func(head artifact.Head) {
		info, err := head.Parse()
		if err != nil {
			return
		}
		name := info.Config.FullName()
		if slices.ContainsFunc(releases[name], func(r api.Release) bool { return r.Version == info.Config.Version }) {
			return
		}
		// The cache is shared with other registries, whose skills may have the same names.
		if _, err := trust.Verify(head.Digest(), head.Referrers, keys); err == nil {
			releases[name] = append(releases[name], api.Release{Version: info.Config.Version, Digest: head.Digest(), Dependencies: info.Config.Dependencies})
		}
	}
	for _, e := range j.locked.Entries {
		if e.Registry != registry {
			continue
		}
		if stored, _, err := j.openStored(e); err == nil {
			add(stored.Head)
			stored.Close()
		}
	}
	store, err := j.cache()
	if err != nil {
		return nil, err
	}
	for head := range store.Heads() {
		add(head)
	}
	var skills []api.Skill
	for name, list := range releases {
		skills = append(skills, api.Skill{Name: name, Releases: list})
	}
	return skills, nil
}

// download gets all of entries in one request.
func (s *registrySource) download(ctx context.Context, entries []*lockfile.Entry, receive receiver) error {
	if err := s.refuseRevoked(entries...); err != nil {
		return err
	}
	client, err := s.connect(s.name)
	if err != nil {
		return err
	}
	refs := make([]api.Ref, len(entries))
	for i, e := range entries {
		refs[i] = api.Ref{Name: e.Name, Digest: e.Digest}
	}
	return client.Artifacts(ctx, refs, func(i int, head artifact.Head, layer io.Reader) error {
		return receive(entries[i], head, func(w io.Writer) error {
			_, err := io.Copy(w, layer)
			return err
		})
	})
}
