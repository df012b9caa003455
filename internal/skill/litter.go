package skill

import "strings"

// IsLitter reports whether a slash-separated path is something that
// interpreters, file browsers and editors leave behind, or lies below such a
// thing.
func IsLitter(path string) bool {
	var base string
	for base = range strings.SplitSeq(path, "/") {
		if base == "__pycache__" {
			return true
		}
	}
	ends := func(suffix string) bool { return strings.HasSuffix(base, suffix) }
	starts := func(prefix string) bool { return strings.HasPrefix(base, prefix) }
	return base == ".DS_Store" || strings.EqualFold(base, "Thumbs.db") || ends(".pyc") || ends("~") ||
		starts(".") && (ends(".swp") || ends(".swo") || ends(".swn")) || // Vim
		starts(".#") || len(base) > 2 && starts("#") && ends("#") // Emacs
}
