package installer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// A Workspace is a project that this process alone may change. Changes are
// collected from any number of goroutines, and nothing shows until Commit.
type Workspace struct {
	// State is what was there at the start.
	State State

	root string
	lock *flock.Flock

	mu       sync.Mutex
	stagings map[string]string // the staging folder for each folder that gets a change
	made     []string          // folders that were made only to hold one
	staged   int
	batches  map[string]*batch // by agent's folder
	adopted  bool              // State has records that are not on disk
	files    []swap
	folders  []swap
	records  map[string]*Record // changes to State; nil deletes
}

const (
	lockFile   = "lock"
	ignoreFile = ".gitignore"
	backupDir  = "backup"
	stagingDir = "staging"
	// Renames do not cross mounts, so a folder on another one stages inside itself.
	foreignStagingDir = ".skillpkg-staging"
)

// Preview returns a workspace that takes changes but never touches the disk.
func Preview(root string) *Workspace {
	return &Workspace{State: ReadState(root), root: root, records: map[string]*Record{}}
}

func (w *Workspace) preview() bool { return w.lock == nil }

// Open locks the project at root, and calls waiting while another process has it.
func Open(ctx context.Context, root string, waiting func()) (*Workspace, error) {
	w := &Workspace{root: root, stagings: map[string]string{}, batches: map[string]*batch{}, records: map[string]*Record{}}
	w.lock = flock.New(w.path(lockFile))
	for {
		locked, err := w.tryLock()
		if err != nil {
			return nil, fmt.Errorf("locking the project: %w", err)
		}
		if locked {
			break
		}
		waiting()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	if err := w.recover(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// tryLock minds that a run which installed nothing takes the lock's file away with it.
func (w *Workspace) tryLock() (locked bool, err error) {
	if err = prepare(w.path("")); err == nil {
		locked, err = w.lock.TryLock()
	}
	if _, rootErr := os.Stat(w.root); errors.Is(err, fs.ErrNotExist) && rootErr == nil {
		return false, nil
	}
	if !locked {
		return false, err
	}
	held, heldErr := w.lock.Stat()
	if named, err := os.Lstat(w.path(lockFile)); heldErr == nil && (err != nil || !os.SameFile(held, named)) {
		return false, w.lock.Unlock()
	}
	// The last holder may have taken the .gitignore away since we looked.
	if err := prepare(w.path("")); err != nil {
		return false, errors.Join(err, w.lock.Unlock())
	}
	return true, nil
}

// MakeDir makes the project's DirName, ignored by git, for those who write there without a Workspace.
func MakeDir(root string) error { return prepare(filepath.Join(root, DirName)) }

func prepare(dir string) error {
	ignore := filepath.Join(dir, ignoreFile)
	// A link that came with a clone would send our writes elsewhere.
	for _, path := range []string{dir, ignore, filepath.Join(dir, lockFile), filepath.Join(dir, backupDir)} {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a symbolic link; remove it", path)
		}
	}
	if info, err := os.Lstat(ignore); err == nil && info.Size() > 0 {
		return nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o666)
}

// recover clears up after a run that was killed.
func (w *Workspace) recover() error {
	if err := removeIfThere(w.path(stagingDir)); err != nil {
		return err
	}
	var interrupted bool
	if w.State, interrupted = readState(w.root); interrupted {
		if err := w.saveState(); err != nil {
			return err
		}
		return os.Remove(w.path(nextFile))
	}
	return nil
}

// saveState replaces the records on disk with State, in one step.
func (w *Workspace) saveState() error {
	staged, err := w.scratch(w.path(stateFile))
	if err == nil {
		err = w.State.write(w.root, staged)
	}
	if err != nil {
		return err
	}
	return rename(staged, w.path(stateFile))
}

// Adopt enters a folder in State as if an earlier run had written it.
func (w *Workspace) Adopt(path string, record Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	record.Adopted = true
	w.State[path], w.adopted = record, true
}

// Sweep removes what a killed run left in agents' folders on other mounts.
func (w *Workspace) Sweep(dirs []string) error {
	if w.preview() {
		return nil
	}
	for _, dir := range dirs {
		if err := removeIfThere(filepath.Join(dir, foreignStagingDir)); err != nil {
			return err
		}
	}
	return nil
}

// removeIfThere looks first, so that a read-only project with nothing to do is no error.
func removeIfThere(path string) error {
	if _, err := os.Lstat(path); err != nil {
		return nil //nolint:nilerr // what cannot be seen is not ours to remove
	}
	if os.RemoveAll(path) == nil {
		return nil
	}
	// A folder that was made read-only does not give up its files.
	_ = filepath.WalkDir(path, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			err = os.Chmod(path, 0o700)
		}
		return err
	})
	return os.RemoveAll(path)
}

func (w *Workspace) path(name string) string { return filepath.Join(w.root, DirName, name) }

// Close drops whatever is staged, and unlocks the project.
func (w *Workspace) Close() {
	if w.preview() {
		return
	}
	for _, staging := range w.stagings {
		_ = removeIfThere(staging) // the next run tries again
	}
	slices.Sort(w.made)
	for _, dir := range slices.Backward(w.made) {
		_ = os.Remove(dir) // only if it stayed empty
	}
	// Windows cannot remove the lock's file while it is held.
	if entries, _ := os.ReadDir(w.path("")); len(entries) == 2 && runtime.GOOS != "windows" {
		// Only the lock and the .gitignore: leave the project as it was found.
		_ = errors.Join(os.Remove(w.path(ignoreFile)), os.Remove(w.path(lockFile)), os.Remove(w.path("")))
	}
	_ = w.lock.Unlock()
}

// StagesInPlace reports whether dir is on another mount, so that what is built
// for it lies below it, where an agent could come across it.
func (w *Workspace) StagesInPlace(dir string) bool {
	return !w.preview() && !sameMount(w.path(""), nearestExisting(dir))
}

// scratch returns an unused path from which a rename reaches target.
func (w *Workspace) scratch(target string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.scratchLocked(target)
}

func (w *Workspace) scratchLocked(target string) (string, error) {
	dir := filepath.Dir(target)
	if w.stagings[dir] == "" {
		staging := w.path(stagingDir)
		if w.StagesInPlace(dir) {
			staging = filepath.Join(dir, foreignStagingDir)
			if err := removeIfThere(staging); err != nil {
				return "", err
			}
			for made, existing := dir, nearestExisting(dir); made != existing; made = filepath.Dir(made) {
				w.made = append(w.made, made)
			}
		}
		if err := os.MkdirAll(staging, 0o777); err != nil {
			return "", err
		}
		w.stagings[dir] = staging
	}
	w.staged++
	return filepath.Join(w.stagings[dir], fmt.Sprint(w.staged)), nil
}

func nearestExisting(dir string) string {
	for {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
}
