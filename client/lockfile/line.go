package lockfile

import (
	"bytes"

	"github.com/skillpkg/skillpkg/internal/tomlfile"
)

// LineOf returns the line of a lockfile that names a skill, from 1, or else 0.
func LineOf(data []byte, name string) int {
	before, _, ok := bytes.Cut(data, []byte("name = "+tomlfile.Quote(name)))
	if !ok {
		return 0
	}
	return 1 + bytes.Count(before, []byte("\n"))
}
