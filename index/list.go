package index

// List returns the entries of a folder, which the caller must not change, or
// none if dir is no folder that can be read.
func (t *Tree) List(dir string) []Entry {
	to, _, err := t.follow(dir)
	if err != nil || to.kind != KindTree {
		return nil
	}
	entries, _ := t.repo.list(to.id)
	return entries
}

// HoldsNoPackages reports whether discovery passes over the skills below a folder of this name.
func HoldsNoPackages(folder string) bool { return holdsNoPackages(folder) }
