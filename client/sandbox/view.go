package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/agent"
)

// A view is a Policy worked out against the disk. But for system, its paths
// have no links in them. Later fields overrule earlier ones.
type view struct {
	network      bool
	system       []string
	project      string
	links        map[string]string // declared paths that lead elsewhere in the project
	read, write  []string
	frozen, hide []string // read-only and empty spots in the above
	dir          string
}

func (p Policy) view() (*view, error) {
	v := &view{network: p.Network, system: system(p.Network), project: resolve(p.Project), dir: resolve(p.Dir), links: map[string]string{}}
	private := resolveAll(append([]string{filepath.Join(v.project, ".skillpkg")}, p.Private...))
	for i, name := range slices.Concat(p.Read, p.Write) {
		declared := filepath.Join(v.project, name)
		path := resolve(declared)
		switch {
		case !within(path, v.project):
			return nil, fmt.Errorf("%w: %q leads out of the project", ErrForbidden, name)
		case withinAny(path, private):
			return nil, fmt.Errorf("%w: %q is among skillpkg's own files", ErrForbidden, name)
		case path != declared:
			v.links[declared] = path
		}
		if i >= len(p.Read) {
			if err := v.allowWrite(name, path, slices.Concat(private, p.Protected)); err != nil {
				return nil, err
			}
		} else if exists(path) {
			v.read = append(v.read, path)
		}
	}
	for _, path := range private {
		if exists(path) && withinAny(path, v.read) {
			v.hide = append(v.hide, path)
		}
	}
	// Verification passes over compiled Python, so it must not run in place of the source.
	caches, err := find(v.dir, func(d fs.DirEntry) bool { return d.Name() == "__pycache__" || filepath.Ext(d.Name()) == ".pyc" })
	v.hide = append(v.hide, caches...)
	return v, err
}

func (v *view) allowWrite(name, path string, protected []string) error {
	if path == v.project {
		return fmt.Errorf("%w: write names the whole project, not a folder in it", ErrForbidden)
	}
	relative, _ := filepath.Rel(v.project, path)
	guarded := guardedNames()
	parts := strings.Split(strings.ToLower(filepath.ToSlash(relative)), "/")
	overlaps := func(other string) bool {
		a, b := strings.ToLower(path), strings.ToLower(other)
		return within(a, b) || within(b, a)
	}
	if isReserved(parts[0]) || slices.ContainsFunc(parts, func(part string) bool { return guarded[part] }) ||
		slices.ContainsFunc(v.protected(path, protected), overlaps) {
		return fmt.Errorf("%w: write to %q would reach files of skillpkg, git or an agent", ErrForbidden, name)
	}
	if err := create(v.project, relative, filepath.Ext(name) != ""); err != nil {
		return fmt.Errorf("%w: write to %q: %w", ErrForbidden, name, err)
	}
	nested, err := find(path, func(d fs.DirEntry) bool { return guarded[strings.ToLower(d.Name())] && d.Type()&fs.ModeSymlink == 0 })
	v.write, v.frozen = append(v.write, path), append(v.frozen, nested...)
	return err
}

// isReserved reports a name at the project's root where tools keep their settings.
func isReserved(name string) bool {
	return name[0] == '.' || strings.HasPrefix(name, "skillpkg.") || name == "skillpkg-vendor" || name == "patches"
}

// guardedNames are protected at any depth, since projects nest.
func guardedNames() map[string]bool {
	names := map[string]bool{".git": true, ".skillpkg": true, "skillpkg.toml": true, "skillpkg.lock": true, "skillpkg-vendor": true}
	for _, a := range agent.All() {
		if top, _, _ := strings.Cut(a.Project, "/"); top[0] == '.' {
			names[top] = true
		}
	}
	return names
}

// protected returns where the things really lie that a write to target must not overlap.
func (v *view) protected(target string, more []string) []string {
	paths := append([]string{v.dir}, more...)
	entries, _ := os.ReadDir(v.project)
	for _, e := range entries {
		if isReserved(e.Name()) {
			paths = append(paths, filepath.Join(v.project, e.Name()))
		}
	}
	for _, a := range agent.All() {
		// One agent uses data/skills, which should not cost every project its data folder.
		if dir := filepath.Join(v.project, a.Project); exists(dir) || within(target, dir) {
			paths = append(paths, dir)
		}
	}
	return resolveAll(paths)
}

// create makes a declared path that is missing, since only what exists can be mounted.
func create(project, name string, isFile bool) error {
	root, err := os.OpenRoot(project)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if !isFile {
		return root.MkdirAll(name, 0o777)
	} else if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return root.WriteFile(name, nil, 0o666)
}

// find returns the topmost matches below dir.
func find(dir string, match func(fs.DirEntry) bool) (paths []string, err error) {
	err = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && match(d) {
			if paths = append(paths, path); d.IsDir() {
				return fs.SkipDir
			}
		}
		return err
	})
	return paths, err
}

// resolve follows the links in as much of path as exists, and those whose target does not.
func resolve(path string) string {
	rest := ""
	for range 255 {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, rest)
		}
		if target, err := os.Readlink(path); err != nil {
			path, rest = filepath.Dir(path), filepath.Join(filepath.Base(path), rest)
		} else if filepath.IsAbs(target) {
			path = target
		} else {
			parent, _ := filepath.EvalSymlinks(filepath.Dir(path))
			path = filepath.Join(parent, target)
		}
	}
	return "" // a loop, which lies within nothing
}

func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		resolved = append(resolved, resolve(path))
	}
	return resolved
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func within(path, dir string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}
