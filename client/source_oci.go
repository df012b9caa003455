package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skillpkg/skillpkg/client/gate"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/ocifetch"
	"github.com/skillpkg/skillpkg/client/spec"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

const latestTag = "latest"

// An ociSource is one skill's repository in any OCI registry.
type ociSource struct {
	*job
	address string
	repo    *ocifetch.Repository
	heads   map[artifact.Digest]artifact.Head // what load has read, for download
}

func (j *job) openRepository(address string) (*ocifetch.Repository, error) {
	return ocifetch.Open(address, cmp.Or(j.Settings.Timeout, 30*time.Second))
}

func (j *job) openOCI(address string) (source, error) {
	repo, err := j.openRepository(address)
	return &ociSource{j, address, repo, map[artifact.Digest]artifact.Head{}}, err
}

// ociAdditions names the skill after its address: HOST/acme/skills/pdf is acme/pdf,
// unless its config says skills/pdf.
func (j *job) ociAdditions(ctx context.Context, s spec.Spec, opts InstallOptions) ([]addition, error) {
	if len(opts.Skills) > 0 || opts.TagPrefix != "" {
		return nil, fault.Usage.New("--skill and --tag-prefix are for repositories and folders, and oci://%s is one skill", s.Repository)
	}
	d := manifest.Dependency{OCI: s.Repository, Version: s.Range, Ref: s.Ref}
	for _, name := range j.manifest.Names() {
		if j.manifest.Dependencies[name].OCI == s.Repository {
			return []addition{{name, d}}, nil
		}
	}
	if name, err := j.pushedName(ctx, s.Repository, s.Ref); name != "" || err != nil {
		return []addition{{name, d}}, err
	}
	parts := strings.Split(s.Repository, "/")
	owner, _, _ := strings.Cut(parts[0], ":")
	if len(parts) > 2 {
		owner = parts[1]
	}
	name, err := skill.FromOCIName(owner + "/" + path.Base(s.Repository))
	if err != nil {
		namespace, namespaceErr := skill.NormalizeName(owner)
		bare, bareErr := skill.NormalizeName(path.Base(s.Repository))
		if err := cmp.Or(namespaceErr, bareErr); err != nil {
			return nil, fault.Usage.New("oci://%s: %w", s.Repository, err)
		}
		name = namespace + "/" + bare
	}
	return []addition{{name, d}}, nil
}

func (s *ociSource) list(ctx context.Context, c *catalog, names []string) error {
	s.progress("asking %s", s.address)
	for _, name := range names {
		base := lockfile.Entry{Name: name, OCI: s.address, Ref: c.want(name).Ref}
		offers, err := s.tagged(ctx, base)
		if err != nil {
			return err
		}
		c.candidates[name] = offers
		switch locked := c.lockedEntry(name); {
		case locked != nil && !c.unlocked[name]:
		case len(offers) == 0:
			offer, err := s.offerAt(ctx, base, cmp.Or(base.Ref, latestTag))
			if fault.KindOf(err) == fault.NotFound && base.Ref == "" {
				return fault.Hint(fault.NotFound.New("oci://%s has no tag that is a version, and no tag %q", s.address, latestTag),
					"name a tag: skillpkg install oci://%s:TAG", s.address)
			} else if err != nil {
				return err
			}
			c.candidates[name] = []*candidate{offer}
		case locked != nil:
			// Its digest tells whether the locked tag has moved.
			if offer := c.find(name, locked.Version); offer != nil {
				head, _, err := s.repo.Head(ctx, offer.entry.Tag)
				if err != nil && fault.KindOf(err) != fault.Refused {
					return err
				}
				offer.entry.Digest = head.Digest()
			}
		}
	}
	return nil
}

// tagged returns a pending candidate for each version, unless a ref picks the artifact.
func (s *ociSource) tagged(ctx context.Context, base lockfile.Entry) ([]*candidate, error) {
	if base.Ref != "" {
		return nil, nil
	}
	tags, err := s.repo.Tags(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(tags) // so that 1.0.0 wins over v1.0.0
	var offers []*candidate
	taken := map[string]bool{}
	for _, tag := range tags {
		v, ok := ocifetch.TagVersion(tag)
		if key, _, _ := strings.Cut(v.String(), "+"); ok && !taken[key] {
			offer := &candidate{entry: base, pending: true}
			offer.entry.Version, offer.entry.Tag, taken[key] = v, tag, true
			offers = append(offers, offer)
		}
	}
	return offers, nil
}

// offerAt returns the loaded candidate at a tag or digest. Its version is that
// of the tag that base follows, else the artifact's own, else a snapshot's.
func (s *ociSource) offerAt(ctx context.Context, base lockfile.Entry, ref string) (*candidate, error) {
	head, info, err := s.repo.Head(ctx, ref)
	if err != nil {
		return nil, err
	}
	offer := &candidate{entry: base}
	if tag := cmp.Or(base.Ref, ref); ocifetch.IsTag(tag) {
		offer.entry.Tag = tag
	}
	own, ownErr := version.ParseLoose(info.Config.Version)
	tagged, isVersion := ocifetch.TagVersion(offer.entry.Tag)
	switch {
	// ToolHive puts an unchanged skill under each new tag, with the version of its frontmatter.
	case ownErr == nil && (!isVersion || len(head.Index) > 0):
		offer.entry.Version = own
	case isVersion:
		offer.entry.Version = tagged
	default:
		offer.entry.Version = version.Snapshot(info.Origin.Time, head.Digest().Hex())
	}
	return offer, s.complete(offer, head, info)
}

func (s *ociSource) load(ctx context.Context, _ *catalog, picked []*candidate) error {
	for _, offer := range picked {
		head, info, err := s.repo.Head(ctx, offer.entry.Tag)
		if err == nil {
			err = s.complete(offer, head, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// complete fills in a candidate's digests and needs.
func (s *ociSource) complete(offer *candidate, head artifact.Head, info *artifact.Info) error {
	e := &offer.entry
	where := ocifetch.Describe(s.address, cmp.Or(e.Tag, e.Ref))
	if err := gate.CheckIdentity(e, info.Config); err != nil {
		return fault.Hint(fmt.Errorf("%s from %s: %w", e, where, err),
			"if that is the skill you want, enter it in %s under its own name, with oci = %q and ref = %q", manifest.FileName, s.address, head.Digest())
	}
	namespace, _ := skill.Split(e.Name)
	offer.pending, offer.needs, offer.siblings = false, info.Config.Dependencies, map[string]manifest.Dependency{}
	for name := range offer.needs {
		if normal, err := skill.ParseName(name); err != nil || normal != name {
			return fault.Refused.New("%s needs %.200q, which is no skill name", where, name)
		}
		if its, _ := skill.Split(name); its == namespace {
			offer.siblings[name] = siblingOf(e, path.Dir(s.address)+"/"+path.Base(skill.OCIName(name)))
		}
	}
	e.Digest, e.Content, e.Dependencies = head.Digest(), info.Layer.Digest, slices.Sorted(maps.Keys(offer.needs))
	s.heads[e.Digest] = head
	return nil
}

func (s *ociSource) download(ctx context.Context, entries []*lockfile.Entry, receive receiver) error {
	for _, e := range entries {
		head, known := s.heads[e.Digest]
		var referrers []artifact.Referrer
		both, fetching := errgroup.WithContext(ctx)
		both.Go(func() (err error) {
			referrers, err = s.repo.Referrers(fetching, e.Digest)
			return err
		})
		both.Go(func() (err error) {
			if !known {
				head, _, err = s.repo.Head(fetching, string(e.Digest))
			}
			return err
		})
		if err := both.Wait(); err != nil {
			return fmt.Errorf("%s: %w", e, err)
		}
		head.Referrers = referrers
		info, err := head.Parse()
		if err == nil {
			err = receive(e, head, func(w io.Writer) error { return s.repo.WriteLayer(ctx, w, info.Layer) })
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e, err)
		}
	}
	return nil
}

// warnOfRequires speaks of what a skill in ToolHive's format asks for. A skill
// may not choose another's source, so that is the user's to install.
func (j *job) warnOfRequires(a *admitted) {
	for _, reference := range a.Requires {
		wanted, err := spec.Parse("oci://" + reference)
		have := func(d manifest.Dependency) bool { return d.OCI == wanted.Repository }
		if err == nil && !slices.ContainsFunc(slices.Collect(maps.Values(j.manifest.Dependencies)), have) {
			j.warn(fault.Hint(fmt.Errorf("%s asks for %s, which the project lacks", a.entry.Name, reference),
				"if you trust it: skillpkg install%s oci://%s", j.globalFlag(), reference))
		}
	}
}

// pushedName returns NAMESPACE/NAME for an address that ends so, as those of
// Push do, if the artifact agrees. Else it returns "".
func (j *job) pushedName(ctx context.Context, address, ref string) (string, error) {
	parts := strings.Split(address, "/")
	if len(parts) < 4 || j.Offline {
		return "", nil
	}
	name, invalid := skill.FromOCIName(strings.Join(parts[len(parts)-2:], "/"))
	repo, err := j.openRepository(address)
	if err != nil || invalid != nil {
		return "", err
	}
	namespace, err := repo.Namespace(ctx, ref)
	if !strings.HasPrefix(name, namespace+"/") {
		return "", err
	}
	return name, nil
}
