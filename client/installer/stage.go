package installer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Target is a place that a skill is about to take.
type Target struct {
	*Folder
	// Backup moves what is there now to the backups, instead of deleting it.
	Backup bool
}

// A Build is one skill being written, for each of its targets, out of agents' sight.
type Build struct {
	workspace *Workspace
	copies    []buildCopy
	made      map[string]bool
	files     Listing
}

type buildCopy struct {
	target Target
	dir    string
	files  []seenFile
}

// Build starts on new content for targets. Unless it is finished, it has no effect.
func (w *Workspace) Build(targets []Target) (*Build, error) {
	b := &Build{workspace: w, made: map[string]bool{".": true}}
	if w.preview() {
		return b, nil
	}
	for _, target := range targets {
		dir, err := w.startBuild(target.Path)
		if err != nil {
			return nil, err
		}
		b.copies = append(b.copies, buildCopy{target: target, dir: dir})
	}
	return b, nil
}

// Add writes one file.
func (b *Build) Add(f artifact.File, content io.Reader) (err error) {
	// This system may forbid more than the path rule does, such as a colon on Windows.
	local, err := filepath.Localize(f.Path)
	if err != nil {
		return &os.PathError{Op: "create", Path: f.Path, Err: err}
	}
	if err := b.mkdirs(path.Dir(f.Path)); err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if f.Executable {
		mode = 0o755
	}
	writers := make([]io.Writer, len(b.copies), len(b.copies)+1)
	for i := range b.copies {
		c := &b.copies[i]
		// O_NONBLOCK means nothing to a file, but spares os four calls to set and unset it.
		file, openErr := os.OpenFile(filepath.Join(c.dir, local), os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, mode)
		if openErr != nil {
			return openErr
		}
		writers[i] = file
		defer func() {
			info, statErr := file.Stat()
			if closeErr := errors.Join(statErr, file.Close()); err == nil {
				err = closeErr
			}
			if !skill.IsLitter(f.Path) {
				c.files = append(c.files, seenFile{f.Path, info})
			}
		}()
	}
	return b.files.Add(f, content, writers...)
}

func (b *Build) mkdirs(dir string) error {
	if b.made[dir] {
		return nil
	}
	if err := b.mkdirs(path.Dir(dir)); err != nil {
		return err
	}
	for _, c := range b.copies {
		if err := os.Mkdir(filepath.Join(c.dir, dir), 0o777); err != nil {
			return err
		}
	}
	b.made[dir] = true
	return nil
}

// Finish has Commit swap the build in. It fills in the record's files and stamp.
func (b *Build) Finish(record Record) {
	for _, c := range b.copies {
		record.Files, record.Stamp = b.files, stamp(c.files)
		b.workspace.finishBuild(c.target, c.dir)
		b.workspace.Keep(c.target.Path, record)
	}
}

// Keep has Commit set the record of a folder.
func (w *Workspace) Keep(path string, record Record) { w.setRecord(path, &record) }

// Forget has Commit drop the record of a folder, and leave the folder.
func (w *Workspace) Forget(path string) { w.setRecord(path, nil) }

func (w *Workspace) setRecord(path string, record *Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.records[path] = record
}

// Remove has Commit delete a folder and its record.
func (w *Workspace) Remove(target Target) {
	w.Forget(target.Path)
	if target.exists {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.folders = append(w.folders, swap{target: target})
	}
}

// WriteFile has Commit replace a file, before any folder and in the order of the calls.
func (w *Workspace) WriteFile(path string, content io.Reader) error {
	if w.preview() {
		return nil
	}
	staged, err := w.scratch(path)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	old, statErr := os.Lstat(path)
	if statErr == nil && old.IsDir() {
		err = fmt.Errorf("%s is a folder, not a file", path)
	} else if err == nil && statErr == nil && old.Mode().IsRegular() {
		// A power cut must not leave an empty file where the user had a full one.
		err = errors.Join(f.Chmod(old.Mode().Perm()), f.Sync())
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files = append(w.files, swap{target: Target{Folder: &Folder{Path: path, exists: statErr == nil}}, with: staged, isFile: true})
	return nil
}
