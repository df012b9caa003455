// Package buildinfo says which build of skillpkg this is.
package buildinfo

import "runtime/debug"

// version is set by the Makefile, from git.
var version string

// Version returns the release's tag, else the commit, marked if the tree was
// dirty. Without the Makefile it is what Go recorded, which for a checkout is a
// tag or a pseudo-version that ends in the commit; "devel" if Go recorded none.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
