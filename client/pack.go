package client

import (
	"io"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/cache"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A packedSkill is a skill from git or a folder, on its way to being an artifact.
type packedSkill struct {
	*index.Package
	skill *index.Skill
	layer artifact.Layer // once measured
	kept  io.ReaderAt    // the layer, if measuring kept it
}

func packSkill(tree *index.Tree, s *index.Skill) (*packedSkill, error) {
	pkg, err := tree.Pack(s)
	return &packedSkill{Package: pkg, skill: s}, err
}

func (p *packedSkill) measure(name string) (err error) {
	if p.layer.Digest == "" {
		p.layer, err = artifact.WriteLayer(io.Discard, name, p.Files)
	}
	return err
}

// keep is measure for files that are dear to read twice.
func (p *packedSkill) keep(name string, spool *cache.Spool) (err error) {
	if p.layer.Digest == "" {
		p.kept, err = spool.Add(artifact.LayerBound(p.Files), func(w io.Writer) (err error) {
			p.layer, err = artifact.WriteLayer(w, name, p.Files)
			return err
		})
	}
	return err
}

func (p *packedSkill) writeLayer(w io.Writer, name string) (err error) {
	if p.kept != nil {
		_, err = io.Copy(w, io.NewSectionReader(p.kept, 0, p.layer.Size))
	} else {
		_, err = artifact.WriteLayer(w, name, p.Files)
	}
	return err
}

// send makes the artifact for an entry. The entry's word holds on its name and
// dependencies, so that a lockfile outlives changes in how skills are read.
func (j *job) send(p *packedSkill, e *lockfile.Entry, ranges map[string]string, origin artifact.Origin, prove prover, receive receiver) error {
	if err := p.measure(e.BareName()); err != nil {
		return err
	}
	var dependencies []index.Dependency
	for _, name := range e.Dependencies {
		dependencies = append(dependencies, index.Dependency{Name: name, Range: ranges[name]})
	}
	namespace, _ := skill.Split(e.Name)
	config := p.skill.ArtifactConfig(namespace, e.Version, dependencies)
	config.Name = e.BareName()
	head := artifact.New(config, origin, p.layer)
	if prove != nil {
		if content, err := prove(config, origin); err != nil {
			return err
		} else if content != nil {
			head.Referrers = append(head.Referrers, artifact.NewReferrer(head.Manifest, proof.Type, content, nil))
		}
	}
	return receive(e, head, func(w io.Writer) error { return p.writeLayer(w, config.Name) })
}

func checkName(found *index.Skill, e *lockfile.Entry) error {
	if found.Name != e.BareName() {
		return fault.Hint(fault.Invalid.New("the skill in %s is named %s", found.Path, found.Name), "correct the dependency's name in %s", manifest.FileName)
	}
	return nil
}

// setNeeds enters what a git or local skill needs. Unless it is tagged, its
// siblings have no version that a range could be held against.
func (c *candidate) setNeeds(dependencies []index.Dependency, tagged bool, sibling func(index.Dependency) manifest.Dependency) {
	c.pending, c.needs, c.siblings = false, map[string]string{}, map[string]manifest.Dependency{}
	for _, d := range dependencies {
		if c.needs[d.Name] = d.Range; d.Sibling && d.Path != "" {
			if c.siblings[d.Name] = sibling(d); !tagged {
				c.needs[d.Name] = ""
			}
		}
	}
	c.entry.Dependencies = slices.Sorted(maps.Keys(c.needs))
}
