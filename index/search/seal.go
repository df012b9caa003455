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
// takes only an index that matches its seal. While it is open, the seal says
// only that. If a crash leaves it so, each segment must match its own checksum,
// and bleve's list of live documents must match the roll.

// format changes whenever the same document would be indexed differently.
const format = 4

func sealPath(store string) string { return store + ".seal" }

func seal(store string) error {
	listing, err := describe(store)
	if err != nil {
		return err
	}
	return os.WriteFile(sealPath(store), listing, 0o600)
}

func openSeal() []byte { return fmt.Appendf(nil, "format %d\nopen\n", format) }

func markOpen(store string) error { return os.WriteFile(sealPath(store), openSeal(), 0o600) }

// unseal removes what the seal does not vouch for. It removes the seal too, so
// that a store which crashes the process as it opens does so only once.
func unseal(store string) (crashed bool, _ error) {
	want, _ := os.ReadFile(sealPath(store)) // none matches no listing
	if err := os.RemoveAll(sealPath(store)); err != nil {
		return false, err
	}
	if bytes.Equal(want, openSeal()) {
		if dropBrokenSegments(store) == nil {
			return true, nil
		}
	} else if got, err := describe(store); err == nil && bytes.Equal(got, want) {
		return false, nil
	}
	return false, os.RemoveAll(store)
}

// dropBrokenSegments removes those that were being written, or are damaged.
// bleve then takes its newest snapshot that needs none of them, with its cursor.
func dropBrokenSegments(store string) error {
	entries, err := os.ReadDir(store)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if path := filepath.Join(store, entry.Name()); filepath.Ext(path) == ".zap" && checkSegment(path) != nil {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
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
