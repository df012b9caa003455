package main

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/skill"
)

const (
	corpusBundle = "repos/wshobson--agents.bundle"
	namespace    = "bench"
)

// A workload is one set of skills, in each form that a contender starts from.
type workload struct {
	dir         string // temporary; it holds everything
	description string
	skillpkg    string // the binary

	repo                string    // a git repository, tagged v1.0.0
	files               string    // the skills as flat folders
	want                rig.Tree  // of files
	registry            *registry // which has indexed repo
	gitURL              string    // of repo, served by git daemon
	npm                 *npmServer
	farRegistry, farNPM *delayProxy
	tagKey              string // the public key file for signedNamespace, if any
	template            string // a project whose manifest and lockfile name every skill
}

// prepare starts the registry, which the caller must stop.
func (w *workload) prepare(ctx context.Context) error {
	w.skillpkg, w.repo, w.files = w.registry.skillpkg(), filepath.Join(w.dir, "repo"), filepath.Join(w.dir, "files")
	source, err := w.makeRepository()
	if err != nil {
		return err
	}
	names, err := w.flatten()
	if err != nil {
		return err
	}
	if w.want, err = rig.ReadTree(w.files); err != nil {
		return err
	}
	w.description = fmt.Sprintf("%d skills, %d files, %s", len(names), len(w.want), source)

	if w.gitURL, err = serveGit(ctx, w.repo, filepath.Join(w.dir, "served")); err != nil {
		return err
	}
	if err := w.registry.Start(); err != nil {
		return err
	}
	if err := w.registry.Publish(rig.FileURL(w.repo), namespace); err != nil {
		return err
	}
	if err := w.publishSigned(); err != nil {
		return err
	}
	if w.npm, err = serveNPM(w.files); err != nil {
		return err
	}
	if w.farRegistry, err = delay(w.registry.URL); err != nil {
		return err
	}
	if w.farNPM, err = delay(w.npm.URL); err != nil {
		return err
	}
	t, err := newProject(ctx, w.dir, w.skillpkg, "--registry", w.registry.URL)
	if err != nil {
		return err
	}
	w.template = t.project
	_, err = t.run(append([]string{w.skillpkg, "install"}, names...)...)
	return err
}

// makeRepository says where the skills came from.
func (w *workload) makeRepository() (source string, err error) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	bundle, _ := filepath.Abs(filepath.Join(os.Getenv("SKILLPKG_CORPUS"), corpusBundle))
	if _, missing := os.Stat(bundle); missing == nil {
		source = "from the repository wshobson/agents"
		_, err = rig.Git(w.dir, now, "clone", "-q", bundle, w.repo)
	} else {
		source = "generated, as SKILLPKG_CORPUS has no " + corpusBundle
		err = generate(w.repo)
	}
	if err != nil {
		return "", err
	}
	return source, rig.Release(w.repo, now, "v1.0.0")
}

// generate writes skills in the number and size of the real ones: 181 skills, 420 files, 3 MB.
func generate(dir string) error {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("read check write the a each file test result error when then report value list before after never always name")
	for i := range 420 {
		name := fmt.Sprint("skill-", i%181)
		path, text := fmt.Sprintf("references/part-%d.md", i), []byte("# Reference\n")
		if i < 181 {
			path, text = "SKILL.md", fmt.Appendf(nil, "---\nname: %s\ndescription: A generated skill.\n---\n", name)
		}
		for size := 1000 + random.IntN(13200); len(text) < size; {
			text = append(append(text, words[random.IntN(len(words))]...), ' ')
		}
		if err := writeFile(filepath.Join(dir, "skills", name, path), string(text)); err != nil {
			return err
		}
	}
	return nil
}

// flatten copies each skill of the work tree to files, and returns their full names.
func (w *workload) flatten() (names []string, err error) {
	err = filepath.WalkDir(w.repo, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "SKILL.md" {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		doc, err := skill.Parse(content, filepath.Base(filepath.Dir(path)))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		names = append(names, namespace+"/"+doc.Name)
		return os.CopyFS(filepath.Join(w.files, doc.Name), os.DirFS(filepath.Dir(path)))
	})
	return names, err
}
