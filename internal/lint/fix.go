package lint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillpkg/skillpkg/internal/finding"
)

// A fix mends a finding without changing what the skill means.
type fix struct {
	finding finding.Finding
	apply   func(file string) error // given the finding's file
	last    bool                    // it moves the file
}

// fixable attaches a fix to the latest finding.
func (l *linter) fixable(f fix) {
	latest := &l.findings[len(l.findings)-1]
	latest.Fixable = true
	f.finding = *latest
	l.fixes = append(l.fixes, f)
}

func (l *linter) applyFixes(root string) (fixed []finding.Finding, err error) {
	for _, last := range []bool{false, true} {
		for _, f := range l.fixes {
			if f.last != last {
				continue
			}
			if err := f.apply(filepath.Join(root, f.finding.File)); err != nil {
				return nil, fmt.Errorf("cannot fix %s: %w", f.finding.File, err)
			}
			fixed = append(fixed, f.finding)
		}
	}
	return fixed, nil
}

// rewrite is a fix that replaces the file whole or not at all, and keeps its mode.
func rewrite(edit func([]byte) ([]byte, error)) fix {
	return fix{apply: func(file string) error {
		file, err := filepath.EvalSymlinks(file)
		if err != nil {
			return err
		}
		info, err := os.Stat(file)
		if err != nil {
			return err
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if data, err = edit(data); err != nil {
			return err
		}
		next, err := os.CreateTemp(filepath.Dir(file), ".lint-*~")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(next.Name()) }()
		_, err = next.Write(data)
		if err := errors.Join(err, next.Chmod(info.Mode().Perm()), next.Sync(), next.Close()); err != nil {
			return err
		}
		return os.Rename(next.Name(), file)
	}}
}
