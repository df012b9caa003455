// Package client manages a project's skills: it resolves the manifest into a
// lockfile, fetches what that pins, passes it through the trust gate, and
// installs it where agents look. The skillpkg command is a thin layer on it.
package client

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpkg/skillpkg/client/agent"
	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/settings"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Project is a folder with a skillpkg.toml.
type Project struct {
	Root     string // absolute, with no symbolic links
	Settings settings.Settings
	Global   bool // the skills go to the agents' folders in the user's home
	// Asker, if set, lets commands put questions to a person.
	Asker Asker
	// Progress, if set, is told what is going on, from any goroutine.
	Progress func(status string)
}

// An Asker is a person at a terminal.
type Asker interface {
	Confirm(question string, evidence ...string) bool
	// Pick returns the names of one or more choices.
	Pick(title string, choices []Choice) ([]string, error)
}

// A Choice is a skill that a person may pick.
type Choice struct{ Name, Description string }

// Global returns the project that holds the user's own skills, for all their work.
func Global(s settings.Settings) (*Project, error) {
	dir, err := s.ConfigDir()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	return &Project{Root: realPath(dir, 0), Settings: s, Global: true}, nil
}

// globalFlag is for hints, whose commands must reach the same project.
func (p *Project) globalFlag() string {
	if p.Global {
		return " -g"
	}
	return ""
}

// ErrNoProject is Find's error when no folder on the way up has a manifest.
var ErrNoProject = errors.New("no " + manifest.FileName + " in this folder or any above it")

// At returns the project at dir, which need not have a manifest yet.
func At(dir string, s settings.Settings) (*Project, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return &Project{Root: realPath(abs, 0), Settings: s}, nil
}

// Find returns the project that dir is in.
func Find(dir string, s settings.Settings) (*Project, error) {
	p, err := At(dir, s)
	if err != nil {
		return nil, err
	}
	for {
		if _, err := os.Stat(p.path(manifest.FileName)); err == nil {
			return p, nil
		}
		parent := filepath.Dir(p.Root)
		if parent == p.Root {
			return nil, fault.Hint(ErrNoProject, "start a project with `skillpkg init`")
		}
		p.Root = parent
	}
}

func (p *Project) path(name string) string { return filepath.Join(p.Root, filepath.FromSlash(name)) }

// relative returns path as the user would type it at the project's root.
func (p *Project) relative(path string) string { return installer.Relative(p.Root, path) }

func (p *Project) progress(format string, args ...any) {
	if p.Progress != nil {
		p.Progress(fmt.Sprintf(format, args...))
	}
}

// A projectFile is the manifest or the lockfile, as it was read.
type projectFile struct {
	path   string
	data   []byte
	exists bool
}

func (p *Project) read(name string) (projectFile, error) {
	data, err := os.ReadFile(p.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return projectFile{path: p.path(name)}, nil
	}
	return projectFile{p.path(name), data, true}, err
}

// replace has the workspace write data in the file's place, if that changes anything.
func (f projectFile) replace(w *installer.Workspace, data []byte) error {
	if f.exists && bytes.Equal(data, f.data) {
		return nil
	}
	now := sha256.New() // a patch may be large
	if file, err := os.Open(f.path); err == nil {
		_, _ = io.Copy(now, file) // a part differs too
		_ = file.Close()
	}
	if artifact.Sum(now) != artifact.DigestOf(f.data) {
		return fault.Hint(fmt.Errorf("%s changed while skillpkg was at work", filepath.Base(f.path)), "run the command again")
	}
	path := f.path
	if f.exists {
		path = realPath(path, 0) // people link such files into a dotfiles repository
	}
	return w.WriteFile(path, bytes.NewReader(data))
}

// Manifest reads the project's manifest.
func (p *Project) Manifest() (*manifest.Manifest, error) {
	m, _, err := p.readManifest()
	return m, err
}

func (p *Project) readManifest() (*manifest.Manifest, projectFile, error) {
	file, err := p.read(manifest.FileName)
	if err != nil {
		return nil, file, err
	}
	m, err := manifest.Parse(file.data)
	return m, file, err
}

// Lock reads the project's lockfile. A project without one has an empty lock.
func (p *Project) Lock() (*lockfile.Lock, error) {
	l, _, err := p.readLock()
	return l, err
}

func (p *Project) readLock() (*lockfile.Lock, projectFile, error) {
	file, err := p.read(lockfile.FileName)
	if err != nil || !file.exists {
		return lockfile.New(nil), file, err
	}
	l, err := lockfile.Parse(file.data)
	return l, file, err
}

func (p *Project) detectAgents() []string {
	if p.Global {
		return agent.DetectGlobal()
	}
	return agent.Detect(p.Root)
}

// agentDirs returns the real folders that get skills, each once.
func (p *Project) agentDirs(m *manifest.Manifest) ([]string, error) {
	ids := m.Agents
	if len(ids) == 0 {
		ids = p.detectAgents()
	}
	var dirs []string
	for _, id := range ids {
		a, err := agent.Find(id)
		dir := p.path(a.Project)
		if err == nil && p.Global {
			dir, err = a.GlobalDir()
		}
		if err != nil {
			return nil, fault.Invalid.New("%s: %w", manifest.FileName, err)
		}
		if dir = realPath(dir, 0); !slices.ContainsFunc(dirs, func(d string) bool { return sameFolder(d, dir) }) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

// sameFolder also sees through what no path shows: a file system that ignores
// case or Unicode form, a junction, a bind mount.
func sameFolder(a, b string) bool {
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// realPath follows symbolic links, also those whose target is yet to be made.
func realPath(path string, links int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	parent := realPath(filepath.Dir(path), links)
	target, err := os.Readlink(path)
	if err != nil || links > 8 {
		return filepath.Join(parent, filepath.Base(path))
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return realPath(target, links+1)
}
