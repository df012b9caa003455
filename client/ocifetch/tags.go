package ocifetch

import (
	"strings"

	"github.com/skillpkg/skillpkg/resolver/version"
)

// IsTag reports whether OCI allows s as a tag.
func IsTag(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return s != "" && len(s) <= 128 && s[0] != '.' && s[0] != '-' && strings.Trim(s, allowed) == ""
}

// TagVersion returns the version that a tag such as v1.2.3 or 1.2.3_build.5
// stands for. A tag such as 1.2 is none: in OCI registries it moves.
func TagVersion(tag string) (version.Version, bool) {
	v, err := version.Parse(strings.Replace(strings.TrimPrefix(tag, "v"), "_", "+", 1))
	return v, err == nil
}

// Describe returns a repository and a tag or digest, if any, as people type them.
func Describe(address, ref string) string {
	switch {
	case ref == "":
		return "oci://" + address
	case strings.Contains(ref, ":"):
		return "oci://" + address + "@" + ref
	}
	return "oci://" + address + ":" + ref
}
