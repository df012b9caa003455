package cache

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// NoticesDir is the folder that holds all notices, for those who watch for new ones.
func (c *Cache) NoticesDir() string { return filepath.Join(c.dir, "notices") }

func (c *Cache) noticesPath(url, namespace string) string {
	return filepath.Join(c.NoticesDir(), artifact.DigestOf([]byte(url+"\n"+namespace)).Hex())
}

// Notices returns what is kept about a namespace of the registry at url, or nil.
func (c *Cache) Notices(url, namespace string) []byte {
	data, _ := os.ReadFile(c.noticesPath(url, namespace)) // without a copy, the registry is asked
	return data
}

// UpdateNotices replaces them with what update makes of them. Processes take
// turns, so that none puts an older list over a newer one.
func (c *Cache) UpdateNotices(url, namespace string, update func(old []byte) ([]byte, error)) error {
	path := c.noticesPath(url, namespace)
	if err := c.prepare(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	turn := flock.New(filepath.Join(filepath.Dir(path), "lock"))
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	data, err := update(c.Notices(url, namespace))
	if err != nil {
		return err
	}
	f, err := os.CreateTemp(c.scratch(), "")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
