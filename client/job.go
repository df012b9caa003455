package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/skillpkg/skillpkg/client/cache"
	"github.com/skillpkg/skillpkg/client/gate"
	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/layout"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
)

// Options hold for every command that changes a project.
type Options struct {
	Frozen  bool // fail rather than change the lockfile, and on local edits
	Offline bool // use only the cache and the vendor folder
	Force   bool // move the user's files to a backup when they are in the way
	Accept  bool // go on with updates that change signer or gain capabilities
	DryRun  bool // check everything, change nothing
	Waive   Waiver
}

// A job is one command's work on a project.
type job struct {
	*Project
	Options

	workspace    *installer.Workspace
	manifest     *manifest.Manifest
	manifestFile projectFile
	locked       *lockfile.Lock // as the job found it
	lockFile     projectFile
	dirs         []string // where agents look
	gate         *gate.Gate
	formerGate   *gate.Gate // by the manifest as the job found it
	cache        func() (*cache.Cache, error)
	vendored     bool
	vendor       func() (*layout.Layout, error)
	patches      map[string][]savedPatch // by skill: as the job found it, then as it writes it
	// stagesInPlace reports whether an agent's folder is on another mount.
	stagesInPlace func() bool
	cleanups      []func()

	sourcesMu sync.Mutex
	sources   map[lockfile.Source]source
	folders   folderCache
	notices   noticeBoard

	// What the command asked for, beyond making the project match its manifest.
	eager    []string          // skills that get first pick in a resolution
	unlocked map[string]bool   // skills whose locked version no longer counts
	narrow   map[string]string // skills whose range becomes ^ of the version picked, unless this one allows it
	removed  []string
	resolved map[string]*candidate
	pinned   map[string]*candidate // the commits and digests that an import found
	takeOver map[string]string     // by path, the stamps of other tools' folders that may be replaced
	strict   bool                  // local edits in the way are an error, not a warning
	revendor bool                  // write the vendor folder, from other sources than itself

	mu     sync.Mutex
	report Report
	warned map[string]bool
	waived []finding.Finding // by Options.Waive
}

// begin locks and reads the project. The caller must close the job.
func (p *Project) begin(ctx context.Context, opts Options) (*job, error) {
	j := &job{Project: p, Options: opts, unlocked: map[string]bool{}, narrow: map[string]string{}, sources: map[lockfile.Source]source{}}
	j.warned = map[string]bool{}
	j.folders.open = map[string]*index.Folder{}
	if !opts.DryRun {
		var err error
		if j.workspace, err = p.openWorkspace(ctx); err != nil {
			return nil, err
		}
	}
	if err := j.load(); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

// beginFrozen is begin for work on the lockfile as it is, which must satisfy the manifest.
func (p *Project) beginFrozen(ctx context.Context, opts Options) (*job, *lockfile.Lock, error) {
	opts.Frozen = true
	j, err := p.begin(ctx, opts)
	if err != nil {
		return nil, nil, err
	}
	lock, err := j.lock(ctx)
	if err != nil {
		j.close()
		return nil, nil, err
	}
	return j, lock, nil
}

func (j *job) load() error {
	var manifestErr, lockErr error
	var wg sync.WaitGroup
	if j.DryRun {
		wg.Go(func() { j.workspace = installer.Preview(j.Root) })
	}
	wg.Go(func() { j.locked, j.lockFile, lockErr = j.readLock() })
	j.manifest, j.manifestFile, manifestErr = j.readManifest()
	if wg.Wait(); manifestErr != nil {
		return manifestErr
	} else if lockErr != nil {
		return lockErr
	}
	j.cache = sync.OnceValues(func() (*cache.Cache, error) {
		dir, err := j.Settings.CacheDir()
		if err != nil {
			return nil, err
		}
		c := cache.Open(dir)
		j.onClose(c.Close)
		return c, nil
	})
	j.stagesInPlace = sync.OnceValue(func() bool { return slices.ContainsFunc(j.dirs, j.workspace.StagesInPlace) })
	j.vendored = layout.Exists(j.path(layout.DirName))
	j.vendor = sync.OnceValues(func() (*layout.Layout, error) { return layout.Open(j.path(layout.DirName)) })
	if !j.manifestFile.exists {
		j.manifest.Agents = j.detectAgents()
	}
	var err error
	if j.dirs, err = j.agentDirs(j.manifest); err != nil {
		return err
	}
	if j.gate, err = gate.New(j.manifest, j.Root); err != nil {
		return err
	}
	if j.formerGate, err = gate.New(j.manifest.Clone(), j.Root); err != nil {
		return err
	}
	if err := j.loadPatches(); err != nil {
		return err
	}
	if !j.DryRun {
		_, _ = j.cache() // closing it sweeps up after a killed run; who needs it gets the error
	}
	return j.workspace.Sweep(append([]string{j.Root}, j.dirs...))
}

func (j *job) onClose(cleanup func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cleanups = append(j.cleanups, cleanup)
}

func (j *job) close() {
	for _, cleanup := range slices.Backward(j.cleanups) {
		cleanup()
	}
	j.workspace.Close()
}

func (j *job) warn(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.warned[err.Error()] {
		j.warned[err.Error()], j.report.Warnings = true, append(j.report.Warnings, Warning{err})
	}
}

// connect returns a client for one of the manifest's registries.
func (j *job) connect(registry string) (*remote.Client, error) {
	r, ok := j.manifest.Registries[registry]
	if !ok {
		return nil, fmt.Errorf("%s has no registry %q", manifest.FileName, registry)
	}
	return j.Settings.Connect(r.URL)
}

// errOutOfStep says that locked versions do not suit each other, as after a
// merge of two lockfiles. Only their artifacts show it.
var errOutOfStep = errors.New(lockfile.FileName + " is inconsistent")

// run does one command: prepare says what it asks for, and sync does the rest.
func (p *Project) run(ctx context.Context, opts Options, prepare func(*job) error) (*Report, error) {
	attempt := func(resolveAgain bool) (*Report, error) {
		j, err := p.begin(ctx, opts)
		if err != nil {
			return nil, err
		}
		defer j.close()
		j.locked.Conflicted = j.locked.Conflicted || resolveAgain
		if err := prepare(j); err != nil {
			return nil, err
		}
		if err := j.sync(ctx); err != nil {
			return nil, err
		}
		return &j.report, nil
	}
	report, err := attempt(false)
	switch {
	case errors.Is(err, errOutOfStep) && opts.Frozen:
		return nil, fault.Hint(err, "run `skillpkg install` without --frozen, and commit the lockfile")
	case errors.Is(err, errOutOfStep):
		return attempt(true)
	}
	return report, err
}
