// Package buildinfo says which build of skillpkg this is.
package buildinfo

import "runtime/debug"

// version is set by the Makefile, from git.
var version string

// Version returns the release, or "devel" for a build that has none.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
