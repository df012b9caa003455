package syncer

import (
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// findRenames points skills that a tag no longer has to their new names. It
// must see the states as they were before the tag.
func (r *run) findRenames(b *index.Batch, releases []index.Release) {
	var at map[string][]string // the live skills, by folder
	for _, release := range releases {
		state, known := r.states[release.Name]
		isNew := !known || state.Archived
		if from := release.Skill.Config.RenamedFrom; from != "" {
			r.rename(b, r.repo.Namespace+"/"+from, release.Name, isNew)
		}
		if !isNew {
			continue
		}
		if at == nil {
			at = map[string][]string{}
			for name, state := range r.states {
				if !state.Archived {
					at[state.Path] = append(at[state.Path], name)
				}
			}
		}
		for _, old := range at[release.Skill.Path] {
			if !r.states[old].Archived { // what skill.toml said has precedence
				r.rename(b, old, release.Name, isNew)
			}
		}
	}
}

func (r *run) rename(b *index.Batch, old, name string, isNew bool) {
	state, known := r.states[old]
	isLater := b.Tag.Version.Compare(state.Seen) > 0
	// A backport says nothing of today, but a skill with tags of its own may count from the start again.
	counts := isLater || b.Tag.Name == "" || isNew && b.Tag.Scope != ""
	if !known || state.Renamed == name || !counts {
		return
	}
	_, bare := skill.Split(old)
	if d, err := b.Tree.Discover(); err != nil || d.Find(bare) != nil {
		return
	}
	if state.Archived, state.Renamed = true, name; isLater && b.Tag.Name != "" && b.Tag.Scope == "" {
		state.Seen = b.Tag.Version
	}
	r.setState(old, state)
	for earlier, state := range r.states {
		if state.Renamed == old && earlier != name {
			state.Renamed = name
			r.setState(earlier, state)
		}
	}
}
