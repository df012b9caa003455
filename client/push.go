package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/ocifetch"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Pushed is one skill in an OCI registry.
type Pushed struct {
	Name      string          `json:"name"`
	Version   string          `json:"version"`
	Spec      string          `json:"spec"` // for install
	Digest    artifact.Digest `json:"digest"`
	Referrers int             `json:"referrers"`
	Existed   bool            `json:"existed"`
	Unsigned  bool            `json:"unsigned"` // none of the rules will vouch for it
	// Named is false for a skill that comes along with one that needs it.
	Named bool `json:"-"`
}

// A PushReport says what Push did.
type PushReport struct {
	Skills   []Pushed
	Trust    map[string]manifest.Rule // the rules under which they install from there
	Warnings []Warning
}

// Push copies the named locked skills and what they need, or else all, to
// HOST/PREFIX/NAMESPACE/NAME. Nothing is sent until all have passed the gate
// and no tag is in the way.
func (p *Project) Push(ctx context.Context, target string, names []string) (*PushReport, error) {
	prefix, ok := strings.CutPrefix(strings.TrimRight(target, "/"), "oci://")
	if !ok {
		return nil, fault.Hint(fault.Usage.New("the place to push to must start with oci://"), "write it like oci://ghcr.io/acme/skills")
	}
	j, lock, err := p.beginFrozen(ctx, Options{DryRun: true})
	if err != nil {
		return nil, err
	}
	defer j.close()
	entries, err := j.toPush(ctx, lock, names)
	if err != nil {
		return nil, err
	}
	report := &PushReport{Skills: make([]Pushed, len(entries)), Trust: map[string]manifest.Rule{}}
	pushed, repos := map[string]*Pushed{}, map[string]*ocifetch.Repository{}
	for i, e := range entries {
		address := prefix + "/" + skill.OCIName(e.Name)
		if repos[e.Name], err = j.openRepository(address); err != nil {
			return nil, err
		}
		_, direct := j.manifest.Dependencies[e.Name]
		report.Skills[i] = Pushed{Name: e.Name, Version: e.Version.String(), Spec: "oci://" + address + "@" + e.Version.String(),
			Unsigned: !j.carryTrust(e, report.Trust), Named: direct || !comesAlong(e, entries)}
		pushed[e.Name] = &report.Skills[i]
	}
	check := func(a *admitted) (err error) {
		if err := j.checkNeeds(a, lock); err != nil {
			return err
		}
		if err := a.checkFiles(); err != nil {
			return err
		}
		s := pushed[a.entry.Name]
		s.Digest, s.Referrers = a.copy.Digest(), len(a.copy.Referrers)
		s.Existed, err = repos[s.Name].Has(ctx, a.entry.Version, s.Digest)
		return err
	}
	send := func(a *admitted) error { return repos[a.entry.Name].Push(ctx, a.entry.Version, a.copy, a.Layer) }
	for _, step := range []func(*admitted) error{check, send} {
		if err := (&fetcher{job: j, use: step}).fetch(ctx, entries); err != nil {
			return nil, err
		}
	}
	report.Warnings = j.report.Warnings
	return report, nil
}

func (j *job) toPush(ctx context.Context, lock *lockfile.Lock, names []string) ([]*lockfile.Entry, error) {
	wanted := map[string]bool{}
	var want func(name string)
	want = func(name string) {
		if e := lock.Get(name); e != nil && !wanted[name] {
			wanted[name] = true
			for _, needed := range e.Dependencies {
				want(needed)
			}
		}
	}
	for _, typed := range names {
		e, err := j.findLocked(typed)
		if err != nil {
			return nil, err
		}
		want(e.Name)
	}
	skipped := func(e *lockfile.Entry) bool { return len(names) > 0 && !wanted[e.Name] }
	var revoked error
	entries, err := j.sortOutRevoked(ctx, lock, func(e *lockfile.Entry, err error) {
		if !skipped(e) {
			revoked = cmp.Or(revoked, err)
		}
	})
	if err := cmp.Or(err, revoked); err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e *lockfile.Entry) bool {
		switch {
		case skipped(e):
			return true
		case e.Source().Kind == lockfile.Local:
			j.warn(fmt.Errorf("%s is left out: a local folder is no release", e.Name))
			return true
		case e.Patch != "":
			j.warn(fmt.Errorf("%s goes as it was published, without this project's patch", e))
		}
		return false
	})
	if len(entries) == 0 {
		return nil, fault.Hint(errors.New("there is no locked skill to push"), "only skills from a registry, git or OCI can be pushed; see `skillpkg list`")
	}
	return entries, nil
}

// comesAlong reports whether an install from OCI finds e unasked: only skills
// of its own namespace need it, and it needs nothing, so it is on no cycle.
func comesAlong(e *lockfile.Entry, all []*lockfile.Entry) bool {
	namespace, _ := skill.Split(e.Name)
	needed := false
	for _, other := range all {
		if slices.Contains(other.Dependencies, e.Name) {
			if needed = strings.HasPrefix(other.Name, namespace+"/"); !needed {
				return false
			}
		}
	}
	return needed && len(e.Dependencies) == 0
}

// carryTrust adds the rule that asks of a copy what this project asked of the
// original, and reports whether there is one.
func (j *job) carryTrust(e *lockfile.Entry, rules map[string]manifest.Rule) bool {
	namespace, _ := skill.Split(e.Name)
	switch pattern := j.manifest.RuleFor(e.Name); {
	case j.gate.AllowsUnsigned(e):
		return false
	case pattern != "":
		rules[pattern] = j.manifest.Trust[pattern]
	default:
		rules[namespace+"/*"] = manifest.Rule{Keys: j.manifest.Registries[e.Registry].Keys}
	}
	return true
}
