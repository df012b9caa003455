package registry

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpkg/skillpkg/registry/store"
)

// Shared is what the replicas of one registry have in common. With the zero
// value, all is in the data folder.
type Shared struct {
	Database   string // postgres://…; never show it
	Blobs      string // s3://…; never show it
	KeyFile    string // the signing key; the next one is beside it
	AdminToken string // a file too
}

// Location returns where the registry's store is.
func (c Config) Location() store.Location {
	return store.Location{Dir: c.Dir, Database: c.Shared.Database, Blobs: c.Shared.Blobs}
}

// TokenFile returns the file that holds the admin token.
func (c Config) TokenFile() string {
	return cmp.Or(c.Shared.AdminToken, filepath.Join(c.Dir, AdminTokenFile))
}

func (c Config) keyFile() string {
	return cmp.Or(c.Shared.KeyFile, filepath.Join(c.Dir, SigningKeyFile))
}

// NextKeyFile returns the file that holds the second key of a rotation.
func (c Config) NextKeyFile() string { return c.besideKey("next") }

func (c Config) besideKey(name string) string {
	return strings.TrimSuffix(c.keyFile(), ".key") + "-" + name + ".key"
}

// dropForeignIndex removes a search index that followed another database.
func dropForeignIndex(dir string, s *store.Store) error {
	path := filepath.Join(dir, "search.source")
	if source, _ := os.ReadFile(path); string(source) == s.Instance() { // unreadable counts as another
		return nil
	}
	if err := os.RemoveAll(filepath.Join(dir, "search")); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(s.Instance()), 0o600)
}
