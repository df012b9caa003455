package client

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/internal/buildinfo"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// blurbsFile remembers blurbs by skill, since reading every SKILL.md is most of a prompt's work.
const blurbsFile = "descriptions.json"

// A blurb is what a listing needs of a verified SKILL.md.
type blurb struct {
	Of          string `json:"of"` // see blurbKey
	Description string `json:"description"`
	Manual      bool   `json:"manual,omitzero"`
}

// blurbKey holds the folder's stamp, so that a file that came with a clone vouches for nothing.
func (s *Installed) blurbKey() string {
	return s.stamp + " " + s.Sum(skill.DocFile) + " " + buildinfo.Version()
}

// blurbsOf returns one for each of skills. The file is only a cache: a fault in reading or writing it costs time.
func blurbsOf(ctx context.Context, root string, skills []*Installed) ([]blurb, error) {
	path := filepath.Join(root, installer.DirName, blurbsFile)
	known := readBlurbs(path)
	blurbs := make([]blurb, len(skills))
	err := parallel.Each(ctx, len(skills), func(i int) error {
		key := skills[i].blurbKey()
		if blurbs[i] = known[skills[i].Name]; blurbs[i].Of == key {
			return nil
		}
		doc, err := skills[i].Doc()
		if err == nil {
			blurbs[i] = blurb{key, doc.Description, doc.Manual}
		}
		return err
	})
	if err != nil || slices.EqualFunc(skills, blurbs, func(s *Installed, b blurb) bool { return known[s.Name] == b }) {
		return blurbs, err
	}
	for i, s := range skills {
		known[s.Name] = blurbs[i]
	}
	if installer.MakeDir(root) == nil {
		writeBlurbs(path, known)
	}
	return blurbs, nil
}

func readBlurbs(path string) map[string]blurb {
	var known map[string]blurb
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &known) == nil && known != nil {
			return known
		}
	}
	return map[string]blurb{}
}

// writeBlurbs makes a new file, since the old one may be a link. Half of one reads as none.
func writeBlurbs(path string, known map[string]blurb) {
	_ = os.Remove(path)
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		_ = json.MarshalWrite(f, known)
		_ = f.Close()
	}
}
