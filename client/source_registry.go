package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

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
	parsed := map[string]version.Version{} // the skills of one repository have the same versions
	for i := range answer {
		sk := &answer[i]
		needs := sk.Needs()
		if _, listed := c.candidates[sk.Name]; !listed && serves(sk.Name) {
			if err := s.enter(c, sk, needs, parsed); err != nil {
				return fmt.Errorf("registry %s: its answer is not a skillpkg registry's: %w", s.manifest.Registries[s.name].URL, err)
			}
		}
		// The answer is a closure, so what it needs of this registry and lacks is missing.
		asked = append(asked, needs...)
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

// enter puts a skill's list in the catalog.
func (s *registrySource) enter(c *catalog, sk *api.Skill, needs []string, parsed map[string]version.Version) error {
	if name, err := skill.ParseName(sk.Name); err != nil || name != sk.Name {
		return fmt.Errorf("%q is no skill name", sk.Name)
	}
	for _, number := range sk.Versions {
		if _, ok := parsed[number]; !ok {
			v, err := version.Parse(number)
			if err != nil {
				return fmt.Errorf("%s: %w", sk.Name, err)
			}
			parsed[number] = v
		}
	}
	versionAt := func(i int) version.Version { return parsed[sk.Versions[i]] }
	c.channels[sk.Name] = sk.Channels
	c.shortlist(sk.Name, shortlist{count: len(sk.Versions), version: versionAt, needs: needs, offer: func(i int) *candidate {
		r := sk.Release(i)
		return &candidate{entry: lockfile.Entry{Name: sk.Name, Version: versionAt(i), Registry: s.name, Digest: r.Digest},
			needs: r.Dependencies, status: r.Status, published: r.Published}
	}})
	// A channel may name any version, and min-age is reported for any.
	isHeld := func(published int64) bool { return c.tooNew(time.Unix(published, 0)) != "" }
	if c.want(sk.Name).Channel() != "" || len(sk.Published) > 0 && (isHeld(slices.Min(sk.Published)) || isHeld(slices.Max(sk.Published))) {
		c.widen(sk.Name)
	}
	return nil
}

// offlineVersions lists what this machine holds of a registry.
func (j *job) offlineVersions(registry string) ([]api.Skill, error) {
	keys, err := j.manifest.Registries[registry].PublicKeys()
	if err != nil {
		return nil, err
	}
	held := map[string]api.Skill{}
	add := func(head artifact.Head) {
		info, err := head.Parse()
		if err != nil {
			return
		}
		name, number := info.Config.FullName(), info.Config.Version
		sk, ok := held[name]
		if !ok {
			sk = api.Skill{Name: name, Dependencies: map[string]map[string]string{}}
		} else if slices.Contains(sk.Versions, number) {
			return
		}
		// The cache is shared with other registries, whose skills may have the same names.
		if _, err := trust.Verify(head.Digest(), head.Referrers, keys); err == nil {
			sk.Versions, sk.Digests, sk.Published = append(sk.Versions, number), sk.Digests.Append(head.Digest()), append(sk.Published, 0)
			sk.Dependencies[number], held[name] = info.Config.Dependencies, sk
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
	return slices.Collect(maps.Values(held)), nil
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
