package search

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// bleve maps its files and trusts them: damage would show as a crash or as
// missing skills. So Close leaves a seal that describes the files, and Open
// takes only an index that matches its seal. One that a crash left has none.

// format changes whenever the same document would be indexed differently.
const format = 3

func sealPath(store string) string { return store + ".seal" }

func seal(store string) error {
	listing, err := describe(store)
	if err != nil {
		return err
	}
	return os.WriteFile(sealPath(store), listing, 0o600)
}

// unseal removes the seal, and the store too unless the seal vouches for it.
func unseal(store string) error {
	want, _ := os.ReadFile(sealPath(store)) // none matches no listing
	if err := os.RemoveAll(sealPath(store)); err != nil {
		return err
	}
	if got, err := describe(store); err == nil && bytes.Equal(got, want) {
		return nil
	}
	return os.RemoveAll(store)
}

func describe(store string) ([]byte, error) {
	entries, err := os.ReadDir(store)
	if err != nil {
		return nil, err
	}
	listing := fmt.Appendf(nil, "format %d\n", format)
	for _, entry := range entries {
		sum, err := checksum(filepath.Join(store, entry.Name()))
		if err != nil {
			return nil, err
		}
		listing = fmt.Appendf(listing, "%08x %s\n", sum, entry.Name())
	}
	return listing, nil
}

func checksum(path string) (uint32, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, f)
	return sum.Sum32(), err
}
