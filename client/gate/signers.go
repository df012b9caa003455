package gate

import (
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/lockfile"
)

const registryPrefix = "registry:"

// Publishers returns those of a lock entry's signers that are not its registry.
func Publishers(signers []string) []string {
	return slices.DeleteFunc(slices.Clone(signers), func(signer string) bool { return strings.HasPrefix(signer, registryPrefix) })
}

// Covers reports whether a trust rule applies to an entry.
func (g *Gate) Covers(*lockfile.Entry) bool { return false }
