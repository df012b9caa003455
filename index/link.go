package index

import (
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
)

const (
	maxLinkHops  = 40 // as on Linux
	maxLinkBytes = 4 << 10
)

// A target is what a path leads to once its symlinks are followed.
type target struct {
	kind   Kind
	id     ID
	path   string // with no symlink in it
	broken string // why it leads nowhere, if so
}

// A link records where a symlink led. Work that followed it holds for another
// commit only if it leads to the same place there.
type link struct {
	path string
	to   target
}

// follow walks a path from the root, and also returns the steps that it took.
func (t *Tree) follow(path string) (target, int, error) {
	stack := append(make([]target, 0, 8), target{kind: KindTree, id: t.root, path: "."})
	steps, hops := 0, 0
	for ; path != ""; steps++ {
		var name string
		name, path, _ = strings.Cut(path, "/")
		here := stack[len(stack)-1]
		switch {
		case here.kind == KindSubmodule:
			return target{broken: "leads into a submodule"}, steps, nil
		case here.kind != KindTree:
			return target{broken: "leads nowhere"}, steps, nil
		case name == "" || name == ".":
			continue
		case name == ".." && len(stack) == 1:
			return target{broken: "leaves the repository"}, steps, nil
		case name == "..":
			stack = stack[:len(stack)-1]
			continue
		case len(stack) > 2*MaxDepth:
			return target{broken: "leads too deep"}, steps, nil
		}
		l, err := t.repo.list(here.id)
		if err != nil {
			return target{}, steps, err
		}
		e, ok := l.find(name)
		if !ok {
			return target{broken: "leads nowhere"}, steps, nil
		}
		if e.Kind != KindSymlink {
			stack = append(stack, target{kind: e.Kind, id: e.ID, path: join(here.path, name)})
			continue
		}
		to, err := t.repo.linkText(e.ID)
		switch hops++; {
		case err != nil:
			return target{}, steps, err
		case hops > maxLinkHops:
			return target{broken: "leads round in a loop"}, steps, nil
		case to == "":
			return target{broken: "leads nowhere"}, steps, nil
		case to[0] == '/' || to[0] == '\\' || len(to) > 1 && to[1] == ':':
			return target{broken: "is absolute"}, steps, nil
		}
		path = to + "/" + path
	}
	return stack[len(stack)-1], steps, nil
}

// linkText returns a symlink's text, or "" if no system could follow it.
func (r *Repo) linkText(id ID) (string, error) {
	if to, ok := r.targets.get(id); ok {
		return to, nil
	}
	data, err := r.read(id, maxLinkBytes)
	if err != nil && fault.KindOf(err) != fault.TooLarge {
		return "", err
	}
	r.targets.put(id, string(data), len(data))
	return string(data), nil
}

// A trail is what a piece of work cost, and the symlinks that it relied on.
type trail struct {
	work  int
	links []link
}

// resolve returns what an entry of the folder dir stands for.
func (tr *trail) resolve(t *Tree, dir string, e Entry) (target, error) {
	path := join(dir, e.Name)
	if e.Kind != KindSymlink {
		return target{kind: e.Kind, id: e.ID, path: path}, nil
	}
	to, steps, err := t.follow(path)
	tr.work += steps
	tr.links = append(tr.links, link{path, to})
	return to, err
}

// holdsIn reports whether the links lead to the same objects in t.
func (tr *trail) holdsIn(t *Tree) bool {
	work := 0
	for _, l := range tr.links {
		to, steps, err := t.follow(l.path)
		if work += steps; err != nil || to != l.to || work > tr.work {
			return false
		}
	}
	return true
}
