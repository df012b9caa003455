package index

import (
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A scan says where the SKILL.md files below a tree are. Scans share their
// parts as git trees do, so a tree that is named a billion times is read once.
type scan struct {
	id     ID
	hasDoc bool
	err    error   // why the tree cannot be read
	below  []child // the folders that lead to either
	count  int     // of both, here and below; at most MaxSkills+1
}

type child struct {
	name string
	*scan
}

type scanKey struct {
	id    ID
	depth int
	reach reach
}

// A reach says how far below a folder to look.
type reach uint8

const (
	untilSkill reach = iota // a skill holds all that lies below it
	pastSkill               // for the root, and where SKILL.md is no skill
	notBelow                // for tests and node_modules
)

// maxScanEntries bounds the distinct folder entries that one search reads.
const maxScanEntries = 5_000_000

type scanner struct {
	repo    *Repo
	entries int
}

func (sc *scanner) scan(key scanKey) (*scan, error) {
	s, ok := sc.repo.scans.get(key)
	if ok {
		return s, nil
	}
	s = &scan{id: key.id, count: 1}
	var l listing
	if key.depth > MaxDepth {
		s.err = fault.TooLarge.New("folders are nested more than %d deep", MaxDepth)
	} else if l, s.err = sc.repo.list(key.id); isFatal(s.err) {
		return nil, s.err
	}
	if sc.entries += len(l); sc.entries > maxScanEntries {
		return nil, fault.TooLarge.New("the repository has more than 5,000,000 files and folders")
	}
	if _, s.hasDoc = l.findFile(skill.DocFile); !s.hasDoc && s.err == nil {
		s.count = 0
	}
	if key.reach == notBelow || key.reach == untilSkill && s.hasDoc {
		l = nil
	}
	for _, e := range l {
		if e.Kind != KindTree || e.Name == ".git" || e.Name == stateFolder {
			continue
		}
		next := scanKey{e.ID, key.depth + 1, untilSkill}
		if HoldsNoPackages(e.Name) {
			next.reach = notBelow
		}
		sub, err := sc.scan(next)
		if err != nil {
			return nil, err
		}
		if sub.count > 0 {
			s.below = append(s.below, child{e.Name, sub})
			s.count = min(s.count+sub.count, MaxSkills+1)
		}
	}
	sc.repo.scans.put(key, s, 128+128*len(s.below))
	return s, nil
}

// HoldsNoPackages reports whether discovery passes over the skills below a folder of this name.
func HoldsNoPackages(folder string) bool {
	switch strings.ToLower(folder) {
	case "test", "tests", "testdata", "fixtures", "node_modules":
		return true
	}
	return false
}

// each calls visit for every folder that has a SKILL.md or cannot be read.
func (s *scan) each(path string, visit func(path string, s *scan)) {
	if s.hasDoc || s.err != nil {
		visit(path, s)
	}
	for _, c := range s.below {
		c.each(join(path, c.name), visit)
	}
}

func tooManySkills() error {
	return fault.Hint(fault.TooLarge.New("the repository has more than 20,000 skills, the limit"), "name one skill by its path")
}
