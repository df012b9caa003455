package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Verdict is what Verify found for one skill.
type Verdict struct {
	Name     string   `json:"name"`
	Version  string   `json:"version"`
	OK       bool     `json:"ok"`
	Signers  []string `json:"signers"`
	Problems []string `json:"problems,omitempty"`
	Revoked  bool     `json:"revoked,omitempty"`
}

// A Verification is what Verify found.
type Verification struct {
	Skills   []Verdict
	Warnings []Warning
}

// Verify passes every locked artifact through the gate, and compares every
// installed byte with it. It relies on no record of an earlier run, and
// changes nothing in the project.
func (p *Project) Verify(ctx context.Context, offline bool) (*Verification, error) {
	j, lock, err := p.beginFrozen(ctx, Options{DryRun: true, Offline: offline})
	if err != nil {
		return nil, err
	}
	defer j.close()
	v := &Verification{Skills: make([]Verdict, len(lock.Entries))}
	verdicts := map[string]*Verdict{}
	for i, e := range lock.Entries {
		v.Skills[i] = Verdict{Name: e.Name, Version: e.Version.String(), Signers: []string{}}
		verdicts[e.Name] = &v.Skills[i]
	}
	f := &fetcher{job: j}
	f.refused = func(e *lockfile.Entry, err error) {
		verdicts[e.Name].Problems, verdicts[e.Name].Revoked = []string{err.Error()}, j.isRevoked(e)
	}
	f.use = func(a *admitted) (err error) {
		if err := j.checkNeeds(a, lock); err != nil {
			return err
		}
		verdict := verdicts[a.entry.Name]
		verdict.Problems, err = j.compareFolders(a)
		verdict.OK = err == nil && len(verdict.Problems) == 0
		verdict.Signers = append(verdict.Signers[:0], a.Signers...)
		return err
	}
	entries, err := j.sortOutRevoked(ctx, lock, f.refused)
	if err != nil {
		return nil, err
	}
	if err := f.fetch(ctx, entries); err != nil {
		return nil, err
	}
	v.Warnings = j.report.Warnings
	return v, nil
}

func (j *job) compareFolders(a *admitted) (problems []string, err error) {
	wanted, err := j.listing(a)
	if err != nil {
		return nil, err
	}
	for _, path := range j.foldersOf(a.entry) {
		folder, err := installer.Look(path)
		if err != nil {
			return nil, err
		}
		if folder.Empty() {
			problems = append(problems, "not installed in "+j.relative(path))
			continue
		}
		actual, err := folder.Read()
		if err != nil {
			return nil, err
		}
		for _, edit := range wanted.Edits(actual) {
			problems = append(problems, fmt.Sprintf("%s: %s/%s", edit.How, j.relative(path), edit.Path))
		}
	}
	return problems, nil
}

// Err returns a fault.Refused that lists the problems, or nil if there are none.
func (v *Verification) Err() error {
	var failed, lines []string
	for _, s := range v.Skills {
		if !s.OK {
			failed = append(failed, s.Name)
			lines = append(lines, s.Problems...)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	what := failed[0]
	if len(failed) > 1 {
		what = fmt.Sprintf("%s and %d more", what, len(failed)-1)
	}
	err := fault.Detail(fault.Refused.New("%s failed verification", what), lines...)
	if i := slices.IndexFunc(v.Skills, func(s Verdict) bool { return s.Revoked }); i >= 0 {
		return fault.Hint(err, "`skillpkg update %s` or `skillpkg remove %[1]s` gets rid of a revoked version", v.Skills[i].Name)
	}
	return fault.Hint(err, "`skillpkg install` puts back what is missing, and with --force what was edited; `skillpkg vendor` mends the vendor folder")
}
