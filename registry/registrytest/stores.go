package registrytest

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/skillpkg/skillpkg/internal/testenv"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/store"
)

// NeedsEmbedded skips a test that reaches into the embedded store's files, if there are none.
func NeedsEmbedded(t testing.TB) {
	t.Helper()
	if testenv.SharedStores() {
		t.Skip("this test is about the embedded store's files")
	}
}

// NewShared returns empty stores, with a key and a token yet to be made.
func NewShared(t testing.TB) registry.Shared {
	t.Helper()
	dir := t.TempDir()
	return registry.Shared{Database: testenv.Postgres(t), Blobs: testenv.S3(t),
		KeyFile: filepath.Join(dir, "registry.key"), AdminToken: filepath.Join(dir, "token")}
}

var storesOf sync.Map // by data folder, so that a restart finds them again

// Config returns how to open the registry in a data folder, on the stores under test.
func Config(t testing.TB, dir string) registry.Config {
	t.Helper()
	config := registry.Config{Dir: dir}
	if known, ok := storesOf.Load(dir); ok {
		config.Shared = known.(registry.Shared)
	} else if _, err := os.Stat(config.Location().String()); err != nil && testenv.SharedStores() {
		config.Shared = registry.Shared{Database: testenv.Postgres(t), Blobs: testenv.S3(t)}
		storesOf.Store(dir, config.Shared)
	}
	return config
}

// OpenStore opens the registry's store a second time. Close it.
func (r *Registry) OpenStore() *store.Store {
	r.t.Helper()
	s, err := store.OpenAt(r.t.Context(), Config(r.t, r.Dir).Location(), func(bool) (string, error) { return r.Key.Fingerprint(), nil })
	if err != nil {
		r.t.Fatal(err)
	}
	return s
}
