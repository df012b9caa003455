package lint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Report is the outcome for a folder. Its paths start as the folder's did.
type Report struct {
	Skills   int
	Findings []finding.Finding
	Fixed    []finding.Finding
}

// Err says whether the findings fail the check.
func (r *Report) Err(strict bool) error {
	if finding.Count(r.Findings, finding.Error) > 0 {
		return errors.New("lint found errors")
	} else if strict && finding.Count(r.Findings, finding.Warning) > 0 {
		return errors.New("lint found warnings, and --strict allows none")
	}
	return nil
}

// Folder checks the skill at name, which may also be its SKILL.md, or else
// the skills below it. With mend it first makes the mechanical fixes.
func Folder(name string, mend bool) (*Report, error) {
	switch info, err := os.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.NotFound.New("there is no folder %s", name)
	case err != nil:
		return nil, err
	case !info.IsDir() && !strings.EqualFold(filepath.Base(name), skill.DocFile):
		return nil, fault.Hint(fault.Usage.New("%s is no folder and no %s", name, skill.DocFile), "give a skill's folder, or a folder of skills")
	case !info.IsDir():
		name = filepath.Dir(name)
	}
	dir, err := filepath.Abs(name)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	report := new(Report)
	root, inGit := index.RootOf(dir)
	l, err := checkFolder(root, dir, inGit)
	if err == nil && mend && len(l.fixes) > 0 {
		if report.Fixed, err = l.applyFixes(root); err == nil {
			l, err = checkFolder(root, dir, inGit)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(l.Skills) == 0 && finding.Count(l.findings, finding.Note) == len(l.findings) {
		err := fault.NotFound.New("there is no skill to check in %s", name)
		for _, f := range l.findings[:min(len(l.findings), 10)] {
			err = fault.Hint(err, "%s: %s; %s", f.File, f.Message, f.Mend)
		}
		return nil, fault.Hint(err, "a skill is a folder with a %s; `skillpkg new NAME` makes one", skill.DocFile)
	}
	report.Skills, report.Findings = len(l.Skills), l.findings
	for _, all := range [][]finding.Finding{report.Findings, report.Fixed} {
		for i, f := range all {
			below, _ := filepath.Rel(dir, filepath.Join(root, f.File)) // both are absolute
			all[i].File = filepath.ToSlash(filepath.Join(name, below))
		}
		finding.Sort(all)
	}
	return report, nil
}

func checkFolder(root, dir string, inGit bool) (*linter, error) {
	folder, err := index.OpenFolder(root)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	l := newLinter(Job{Tree: folder.Tree, RootName: filepath.Base(root)})
	l.alone = !inGit && root != dir
	if inGit {
		l.History = checkoutHistory(root)
		defer l.History.close()
	}
	below, _ := filepath.Rel(root, dir)
	if err := l.discover(filepath.ToSlash(below)); err != nil {
		return nil, err
	}
	return l, l.run()
}

// discover finds the skills at dir, and reports what it passes over.
func (l *linter) discover(dir string) error {
	if dir != "." && l.docIn(dir) != "" {
		s, err := l.Tree.Load(dir)
		if problem, ok := errors.AsType[index.Problem](err); ok {
			l.problem(problem)
			return nil
		} else if err != nil {
			return err
		}
		l.Skills = []*index.Skill{s}
		for _, e := range l.Tree.List(path.Dir(dir)) {
			if beside := path.Join(path.Dir(dir), e.Name); e.Kind == index.KindTree && beside != dir {
				if n, err := l.Tree.Load(beside); err == nil && n.Name != s.Name {
					l.Neighbours = append(l.Neighbours, n)
				}
			}
		}
		l.passedOver(dir, map[string]bool{dir: true}, "")
		return nil
	}
	d, err := l.Tree.DiscoverAt(dir)
	if err != nil {
		return err
	}
	l.Skills = d.Skills
	known := map[string]bool{}
	for _, s := range d.Skills {
		known[s.Path] = true
	}
	for _, p := range d.Problems {
		known[p.Path], known[path.Dir(l.problem(p))] = true, true
	}
	for _, p := range d.Hidden {
		known[p.Path] = true
		l.skipped(p.Path, p.Err.Error())
	}
	l.passedOver(dir, known, "")
	return nil
}

// passedOver notes each SKILL.md at or below dir that is not known, and why.
func (l *linter) passedOver(dir string, known map[string]bool, why string) {
	if l.docIn(dir) != "" {
		switch {
		case known[dir]:
		case why != "":
			l.skipped(dir, why)
		default:
			l.skipped(dir, "marked metadata.internal, or a copy of another skill")
		}
		if dir != "." && why == "" {
			why = "a part of the skill around it"
		}
	}
	for _, e := range l.Tree.List(dir) {
		switch below := path.Join(dir, e.Name); {
		case e.Name == "node_modules" || e.Name == ".skillpkg" || strings.Count(below, "/") > index.MaxDepth:
		case e.Kind == index.KindSymlink && why == "" && l.docIn(below) != "":
			l.skipped(below, "a symlink")
		case e.Kind != index.KindTree:
		case index.HoldsNoPackages(e.Name):
			l.passedOver(below, known, "below a folder named "+e.Name)
		default:
			l.passedOver(below, known, why)
		}
	}
}

func (l *linter) skipped(dir, why string) {
	l.add(finding.Finding{Rule: "skipped", Level: finding.Note, File: path.Join(dir, l.docIn(dir)),
		Message: "no package, and not checked: " + why, Mend: "to check it, give its path to lint"})
}

// problem reports a skill that discovery or packing refuses, and returns the file to blame.
func (l *linter) problem(p index.Problem) string {
	f := finding.Finding{Rule: "unpackable", Level: finding.Error, File: path.Join(p.Path, l.docIn(p.Path)), Message: p.Err.Error(),
		Mend: "rename or remove the file, or list it under exclude in skill.toml"}
	switch rest, isConfig := strings.CutPrefix(f.Message, skill.ConfigFile+":"); {
	case isConfig:
		f.Rule, f.File, f.Mend = "config", path.Join(p.Path, skill.ConfigFile), "correct the setting"
		if _, err := fmt.Sscanf(rest, "%d:", &f.Line); err == nil {
			_, rest, _ = strings.Cut(rest, ":")
		}
		f.Message = strings.TrimSpace(rest)
	case errors.Is(p.Err, skill.ErrNoDescription):
		f.Rule, f.Mend = "description", "write the frontmatter as `key: value` lines, with a description of what the skill does and when to use it"
	case strings.Contains(f.Message, "frontmatter"):
		f.Rule, f.Mend = "frontmatter", "start the file with a line of ---, name: and description: lines, and another line of ---"
	case strings.HasPrefix(f.Message, "name "):
		f.Rule, f.Line, f.Mend = "name", 2, "choose a name of at most 64 lower-case letters, digits and single hyphens"
	case strings.HasPrefix(f.Message, "passed over"):
		f.Rule, f.Level, f.Mend = "duplicate-name", finding.Warning, "rename or remove one of the two"
	}
	f.Mend = mendFor(p.Err, f.Mend)
	l.add(f)
	return f.File
}
