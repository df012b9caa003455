package audit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// Folder audits every folder at or below dir that has a SKILL.md, valid or not,
// and also returns their number. It reads nothing outside dir.
func Folder(ctx context.Context, dir string) (all []finding.Finding, skills int, err error) {
	if strings.EqualFold(filepath.Base(dir), skill.DocFile) {
		dir = filepath.Dir(dir)
	}
	w := &walker{seen: map[visit]bool{}}
	if w.root, err = filepath.Abs(dir); err == nil {
		w.root, err = filepath.EvalSymlinks(w.root)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, fault.NotFound.New("there is no folder %s", dir)
	} else if err != nil {
		return nil, 0, err
	}
	if err := w.walk(w.root, filepath.ToSlash(dir), place{}); err != nil {
		return nil, 0, err
	}
	if w.skills == 0 && len(w.skipped) == 0 {
		return nil, 0, fault.NotFound.New("there is no %s in or below %s", skill.DocFile, dir)
	}
	found := make([][]finding.Finding, len(w.files))
	err = parallel.Each(ctx, len(w.files), func(i int) error {
		f := w.files[i]
		data, err := os.ReadFile(f.real)
		if err != nil {
			return err
		}
		found[i], err = File(f.path, data)
		for n := range found[i] {
			found[i][n].Skill, found[i][n].File = f.skill, f.shown
		}
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	all = append(slices.Concat(found...), w.skipped...)
	finding.Sort(all)
	return all, w.skills, nil
}

// A place is a path in a skill. The zero value lies outside all skills.
type place struct{ skill, path string }

type file struct {
	place
	real, shown string
}

type visit struct {
	dir     string
	inSkill bool
}

type walker struct {
	root    string
	seen    map[visit]bool // links can make loops
	files   []file
	skills  int
	skipped []finding.Finding
}

func (w *walker) walk(dir, shown string, at place) error {
	if w.seen[visit{dir, at.skill != ""}] {
		return nil
	}
	w.seen[visit{dir, at.skill != ""}] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && strings.EqualFold(e.Name(), skill.DocFile) }) {
		at = place{skill: filepath.Base(dir)}
		w.skills++
	}
	for _, e := range entries {
		f := file{place{at.skill, path.Join(at.path, e.Name())}, filepath.Join(dir, e.Name()), path.Join(shown, e.Name())}
		if e.Name() != ".git" {
			if err := w.enter(f, e.Type()&fs.ModeSymlink != 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) enter(f file, isLink bool) error {
	info, err := os.Stat(f.real)
	if err == nil && isLink {
		f.real, err = filepath.EvalSymlinks(f.real)
	}
	skip := func(why string) {
		w.skipped = append(w.skipped, finding.Finding{Skill: f.skill, Rule: NotScanned, Level: finding.Warning, Message: why, File: f.shown})
	}
	switch inside, _ := filepath.Rel(w.root, f.real); {
	case err != nil && isLink: // it leads nowhere
	case err != nil:
		return err
	case !info.IsDir() && (f.skill == "" || !info.Mode().IsRegular()):
	case !filepath.IsLocal(inside):
		skip("a link that leaves the audited folder")
	case info.IsDir():
		return w.walk(f.real, f.shown, f.place)
	case info.Size() > artifact.MaxBytes:
		skip("a file over the limit of 64 MiB")
	default:
		w.files = append(w.files, f)
	}
	return nil
}
