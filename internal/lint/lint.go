// Package lint checks skills for their authors: against the Agent Skills
// specification, and for what makes an agent miss, confuse or fail to use one.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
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
	l := &linter{Job: job}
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
	alone    bool // the tree is just the folder around one skill, so it is not searched
}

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
	var subjects []*subject
	for _, sk := range l.Skills {
		s, err := l.open(sk)
		if err != nil {
			return err
		} else if s == nil {
			continue
		}
		s.checkFrontmatter()
		s.checkDescription()
		s.checkCost()
		s.checkLinks()
		s.checkRun()
		s.checkDependencies()
		if err := s.checkSchema(); err != nil {
			return err
		}
		s.data, s.doc.Body = nil, "" // thousands must fit in memory
		subjects = append(subjects, s)
	}
	l.checkSimilar(subjects)
	l.checkCycles(subjects)
	return nil
}

// open returns nil for a skill that cannot be packed, which it reports.
func (l *linter) open(sk *index.Skill) (*subject, error) {
	pkg, err := l.Tree.Pack(sk)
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
	for _, e := range l.Tree.List(dir) {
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
