package author

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/diff"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A Release is what an author asks to sign.
type Release struct {
	Name      string
	Version   version.Version
	Checkout  string // any folder of the author's git checkout
	TagPrefix string // the one tag scheme that the registry follows, if any
}

// A Signature says what was signed.
type Signature struct {
	Name    string          `json:"name"`
	Version string          `json:"version"`
	Digest  artifact.Digest `json:"digest"`
	Source  api.Source      `json:"source"`
	Key     string          `json:"key"` // its fingerprint
	IsNew   bool            `json:"new"` // false if the key had signed it before
}

// Sign attaches a signature to a release in a registry, if that release is
// what the author's checkout gives. Otherwise the error is a fault.Refused.
func Sign(ctx context.Context, registry *remote.Client, r Release, signer *trust.Signer) (*Signature, error) {
	s, err := sign(ctx, registry, r, signer)
	if err != nil {
		return nil, fmt.Errorf("%s@%s: %w", r.Name, r.Version, err)
	}
	return s, nil
}

func sign(ctx context.Context, registry *remote.Client, r Release, signer *trust.Signer) (*Signature, error) {
	c, err := openCheckout(ctx, r.Checkout)
	if err != nil {
		return nil, err
	}
	defer c.objects.Close()
	builds, err := c.builds(ctx, r)
	if err != nil {
		return nil, err
	}
	p, err := download(ctx, registry, r)
	if err != nil {
		return nil, err
	}
	// The registry's word only picks among the author's own tags.
	b := builds[max(0, slices.IndexFunc(builds, func(b build) bool { return b.origin.Tag == p.Origin.Tag }))]
	if difference, err := b.difference(p); err != nil {
		return nil, err
	} else if difference != "" {
		return nil, fault.Hint(fault.Refused.New("the registry's artifact is not what %s gives here: %s", cmp.Or(b.origin.Tag, "that commit"), difference),
			"nothing was signed; if you moved the tag after publishing, tag a new version, and if not, tell the registry's operator")
	}
	s := &Signature{r.Name, r.Version.String(), p.head.Digest(),
		api.Source{URL: p.Origin.URL, Commit: b.origin.Commit, Tag: b.origin.Tag, Path: b.origin.Path}, signer.Key.Fingerprint(), false}
	if _, err := trust.Verify(s.Digest, p.head.Referrers, []*trust.Key{signer.Key}); err == nil {
		return s, nil
	}
	signature, err := signer.Sign(p.head.Manifest)
	if err != nil {
		return nil, err
	}
	s.IsNew = true
	return s, registry.Attach(ctx, r.Name, signature)
}

// published is a release as the registry serves it.
type published struct {
	*artifact.Info
	head  artifact.Head
	files artifact.Stream // each pass is a download
}

func download(ctx context.Context, registry *remote.Client, r Release) (*published, error) {
	info, err := registry.Info(ctx, r.Name, r.Version.String())
	if err != nil {
		return nil, err
	}
	p := &published{}
	ref := []api.Ref{{Name: r.Name, Digest: info.Digest}}
	p.files = func(visit func(artifact.File, io.Reader) error) error {
		return registry.Artifacts(ctx, ref, func(_ int, head artifact.Head, layer io.Reader) (err error) {
			if p.Info == nil {
				// Only these bytes are compared, so nothing else may stand for the artifact.
				p.head = artifact.Head{Manifest: head.Manifest, Config: head.Config, Referrers: head.Referrers}
				if p.Info, err = p.head.Parse(); err != nil {
					return err
				}
			}
			return artifact.ReadLayer(layer, p.Layer.Digest, p.Folder, visit)
		})
	}
	return p, p.files(func(artifact.File, io.Reader) error { return nil })
}

// difference names the first way in which p is not b, or returns "". The
// repository's URL is the one thing that a checkout cannot know.
func (b build) difference(p *published) (string, error) {
	origin := b.origin
	origin.URL = p.Origin.URL
	theirs := p.Config
	switch {
	case bytes.Equal(artifact.New(b.config, origin, b.layer).Manifest, p.head.Manifest):
		return "", nil
	case theirs.FullName() != b.config.FullName() || theirs.Version != b.config.Version:
		return fmt.Sprintf("it is %.200s@%.200s", theirs.FullName(), theirs.Version), nil
	case p.Layer != b.layer:
		return fileDifference(artifact.StreamOf(b.files), p.files)
	case !maps.Equal(theirs.Dependencies, b.config.Dependencies):
		return fmt.Sprintf("it depends on %q, not %q", ranges(theirs), ranges(b.config)), nil
	case p.Origin.Commit != origin.Commit || p.Origin.Tag != origin.Tag || p.Origin.Path != origin.Path:
		return fmt.Sprintf("it claims to come from %s, not %s", place(p.Origin), place(origin)), nil
	}
	return "its manifest or config says other things than " + skill.DocFile, nil
}

func ranges(c artifact.Config) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Dependencies)) {
		all = append(all, name+"@"+cmp.Or(c.Dependencies[name], "*"))
	}
	return all
}

func place(o artifact.Origin) string {
	return fmt.Sprintf("folder %.200q of commit %.12s (tag %.200q)", o.Path, o.Commit, o.Tag)
}

func fileDifference(ours, theirs artifact.Stream) (string, error) {
	changes, err := diff.Compare(ours, theirs)
	if len(changes) == 0 {
		return "its files are packed differently", err
	}
	wording := map[diff.Status]string{
		diff.Deleted: "it lacks %s", diff.Added: "it adds %s", diff.Edited: "%s differs", diff.ModeChanged: "the mode of %s differs",
	}
	return fmt.Sprintf(wording[changes[0].Status], changes[0].Path), nil
}
