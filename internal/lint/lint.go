// Package lint checks skills for their authors: against the Agent Skills
// specification, and for what makes an agent miss, confuse or fail to use one.
package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

// A Job is some skills of a tree to check.
type Job struct {
	Tree       *index.Tree
	Skills     []*index.Skill
	Neighbours []*index.Skill // compared with Skills, but not checked
	History    *History       // nil outside git
	RootName   string         // of the tree's own folder
}

// Check returns the findings, with paths in the tree.
func Check(job Job) ([]finding.Finding, error) {
	l := newLinter(job)
	err := l.run()
	finding.Sort(l.findings)
	return l.findings, err
}

type linter struct {
	Job
	findings []finding.Finding
	fixes    []fix
	byName   map[string]*index.Skill // Skills and Neighbours
	byPath   map[string]*index.Skill
	alone    bool        // the tree is just the folder around one skill, so it is not searched
	treeMu   *sync.Mutex // skills are checked in parallel, each by a linter of its own
}

func newLinter(job Job) *linter { return &linter{Job: job, treeMu: new(sync.Mutex)} }

// A subject is one skill being checked.
type subject struct {
	*linter
	*index.Skill
	files   map[string]artifact.File // as packed
	docFile string                   // SKILL.md, in its own letter case
	data    []byte                   // of SKILL.md
	doc     *skill.Doc
}

func (l *linter) run() error {
	l.byName, l.byPath = map[string]*index.Skill{}, map[string]*index.Skill{}
	for _, s := range slices.Concat(l.Neighbours, l.Skills) {
		l.byName[s.Name], l.byPath[s.Path] = s, s
	}
	subjects, own := make([]*subject, len(l.Skills)), make([]linter, len(l.Skills))
	err := parallel.Each(context.Background(), len(l.Skills), func(i int) (err error) {
		own[i] = linter{Job: l.Job, byName: l.byName, byPath: l.byPath, alone: l.alone, treeMu: l.treeMu}
		subjects[i], err = own[i].check(l.Skills[i])
		return err
	})
	if err != nil {
		return err
	}
	for i, s := range subjects {
		l.findings, l.fixes = append(l.findings, own[i].findings...), append(l.fixes, own[i].fixes...)
		if s != nil {
			s.linter = l
		}
	}
	subjects = slices.DeleteFunc(subjects, func(s *subject) bool { return s == nil })
	l.checkSimilar(subjects)
	l.checkCycles(subjects)
	return nil
}

// check runs the rules that are about one skill.
func (l *linter) check(sk *index.Skill) (*subject, error) {
	s, err := l.open(sk)
	if s == nil || err != nil {
		return nil, err
	}
	s.checkFrontmatter()
	s.checkDescription()
	s.checkCost()
	s.checkLinks()
	s.checkRun()
	s.checkDependencies()
	err = s.checkSchema()
	s.data, s.doc.Body = nil, "" // thousands must fit in memory
	return s, err
}

// useTree takes Tree and History, which are for one goroutine, until done is called.
func (l *linter) useTree() (done func()) {
	l.treeMu.Lock()
	return l.treeMu.Unlock
}

func (l *linter) list(dir string) []index.Entry {
	defer l.useTree()()
	return l.Tree.List(dir)
}

// open returns nil for a skill that cannot be packed, which it reports.
func (l *linter) open(sk *index.Skill) (*subject, error) {
	done := l.useTree()
	pkg, err := l.Tree.Pack(sk)
	done()
	if problem, ok := errors.AsType[index.Problem](err); ok {
		l.problem(problem)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s := &subject{linter: l, Skill: sk, files: make(map[string]artifact.File, len(pkg.Files)), docFile: l.docIn(sk.Path)}
	for _, f := range pkg.Files {
		s.files[f.Path] = f
	}
	for _, p := range pkg.Problems {
		l.add(finding.Finding{Skill: sk.Name, Rule: "left-out", Level: finding.Warning, File: p.Path, Message: p.Err.Error(),
			Mend: "put the file itself there, or list it under exclude in skill.toml"})
	}
	if s.data, err = s.files[skill.DocFile].Read(); err != nil {
		return nil, err
	}
	s.doc, err = skill.Parse(s.data, sk.Name)
	return s, err
}

// docIn returns the name of a folder's SKILL.md, or "".
func (l *linter) docIn(dir string) (name string) {
	for _, e := range l.list(dir) {
		if e.Kind != index.KindTree && strings.EqualFold(e.Name, skill.DocFile) && name != skill.DocFile {
			name = e.Name
		}
	}
	return name
}

func (l *linter) add(f finding.Finding) {
	f.Line = max(f.Line, 1)
	l.findings = append(l.findings, f)
}

// A place is a line of one of a skill's files.
type place struct {
	*subject
	file string
	line int
}

func (s *subject) at(line int) place { return place{s, s.docFile, line} }

// field is the place of a frontmatter key, or else of the frontmatter.
func (s *subject) field(key string) place {
	for _, f := range slices.Backward(s.doc.Fields) {
		if f.Key == key {
			return s.at(f.Line)
		}
	}
	return s.at(1)
}

// setting is the place of a key of skill.toml.
func (s *subject) setting(key string) place {
	source, _ := s.text(skill.ConfigFile)
	for i, line := range strings.Split(source, "\n") {
		if name, _, _ := strings.Cut(line, "="); strings.EqualFold(strings.Trim(name, " \t\"'"), key) {
			return place{s, skill.ConfigFile, i + 1}
		}
	}
	return place{s, skill.ConfigFile, 1}
}

func (p place) report(level finding.Level, rule, mend, format string, args ...any) {
	p.add(finding.Finding{Skill: p.Name, Rule: rule, Level: level, File: path.Join(p.Path, p.file), Line: p.line,
		Message: fmt.Sprintf(format, args...), Mend: mend})
}

func (p place) fail(rule, mend, format string, args ...any) {
	p.report(finding.Error, rule, mend, format, args...)
}

func (p place) warn(rule, mend, format string, args ...any) {
	p.report(finding.Warning, rule, mend, format, args...)
}

// text returns a packed file, or "" if there is none.
func (s *subject) text(name string) (string, error) {
	f, ok := s.files[name]
	if !ok {
		return "", nil
	}
	return textOf(f)
}

func textOf(f artifact.File) (string, error) {
	data, err := f.Read()
	if err != nil {
		return "", err
	}
	return text.Decode(data)
}

// mendFor is the hints of err, or else the general advice.
func mendFor(err error, general string) string {
	return cmp.Or(strings.Join(fault.Hints(err), "; "), general)
}
