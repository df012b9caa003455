package registry

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/store"
)

// A backup is a zip file of an embedded registry's data folder. So backing
// up, restoring and moving to shared stores are all one copy.

// Check verifies every release of a registry, which may be running.
func Check(ctx context.Context, config Config) (store.Checked, error) {
	s, key, err := inspect(ctx, config)
	if err != nil {
		return store.Checked{}, err
	}
	defer s.Close()
	return s.Check(ctx, key)
}

// inspect opens a registry's store to read it, and makes sure that config has its keys.
func inspect(ctx context.Context, config Config) (_ *store.Store, _ *trust.Key, err error) {
	s, err := store.Inspect(ctx, config.Location())
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	holds := func(path, fingerprint string) (*trust.Key, error) {
		signer, err := loadSigner(path, false)
		if err != nil {
			return nil, err
		} else if got := signer.Key.Fingerprint(); got != fingerprint {
			return nil, fault.Conflict.New("%s holds the key %s, but the database belongs to %s", path, got, fingerprint)
		}
		return signer.Key, nil
	}
	rotation, err := s.Rotation(ctx)
	if err == nil && rotation.Fingerprint != "" {
		_, err = holds(config.NextKeyFile(), rotation.Fingerprint)
	}
	if err != nil {
		return nil, nil, err
	}
	fingerprint, err := s.Fingerprint(ctx)
	if err != nil {
		return nil, nil, err
	}
	key, err := holds(config.keyFile(), fingerprint)
	return s, key, err
}

func copyRegistry(ctx context.Context, from, to Config) (store.Copied, error) {
	s, _, err := inspect(ctx, from)
	if err != nil {
		return store.Copied{}, err
	}
	defer s.Close()
	return s.CopyTo(ctx, to.Location(), func() error {
		if err := copySecret(from.keyFile(), to.keyFile()); err != nil {
			return err
		}
		if _, err := os.Stat(from.NextKeyFile()); err == nil {
			if err := copySecret(from.NextKeyFile(), to.NextKeyFile()); err != nil {
				return err
			}
		}
		if _, err := os.Stat(to.TokenFile()); err == nil {
			return nil // nothing stored depends on the token, so another will do
		}
		return copySecret(from.TokenFile(), to.TokenFile())
	})
}

// copySecret never replaces one.
func copySecret(from, to string) error {
	secret, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	there, err := os.ReadFile(to)
	if errors.Is(err, fs.ErrNotExist) {
		return writeDurably(to, secret)
	} else if err == nil && !bytes.Equal(bytes.TrimSpace(there), bytes.TrimSpace(secret)) {
		return fault.Hint(fault.Conflict.New("%s exists, and holds another key", to), "move it away")
	}
	return err
}

// Migrate copies the stopped, embedded registry in config.Dir to config's shared stores.
func Migrate(ctx context.Context, config Config) (copied store.Copied, err error) {
	if !config.Location().Shared() {
		return copied, fault.Usage.New("say where to with --database and --blobs")
	}
	from := Config{Dir: config.Dir}
	if _, err := os.Stat(from.keyFile()); err != nil { // it is kept outside the folder already
		from.Shared.KeyFile = config.Shared.KeyFile
	}
	if _, err := os.Stat(from.TokenFile()); err != nil {
		from.Shared.AdminToken = config.Shared.AdminToken
	}
	return copyStopped(ctx, from, config)
}

// copyStopped first brings the source up to this version's schema.
func copyStopped(ctx context.Context, from, to Config) (copied store.Copied, err error) {
	err = whileStopped(ctx, from, func(*store.Store, []*trust.Signer) (err error) {
		copied, err = copyRegistry(ctx, from, to)
		return err
	})
	return copied, err
}

// Backup writes one moment of a registry, which may be running, to a new file with its keys.
func Backup(ctx context.Context, config Config, file string) (copied store.Copied, err error) {
	if _, err := os.Lstat(file); err == nil {
		return copied, fault.Hint(fault.Conflict.New("%s exists", file), "give each backup its own name")
	}
	work, err := os.MkdirTemp(filepath.Dir(file), ".backup-")
	if err != nil {
		return copied, fmt.Errorf("cannot write %s: %w", file, err)
	}
	defer os.RemoveAll(work)
	stage := filepath.Join(work, "data")
	if err := os.Mkdir(stage, 0o700); err != nil {
		return copied, err
	}
	if copied, err = copyRegistry(ctx, config, Config{Dir: stage}); err != nil {
		return copied, err
	}
	f, err := os.CreateTemp(work, "") // with mode 0600
	if err != nil {
		return copied, err
	}
	archive := zip.NewWriter(f)
	if err := errors.Join(archive.AddFS(os.DirFS(stage)), archive.Close(), f.Sync(), f.Close()); err != nil {
		return copied, err
	}
	return copied, renameDurably(f.Name(), file)
}

// Restore puts a backup into stores that hold no registry, and its keys where config looks for them.
func Restore(ctx context.Context, config Config, file string) (copied store.Copied, err error) {
	archive, err := zip.OpenReader(file)
	if err == nil {
		defer archive.Close()
		_, err = fs.Stat(archive, store.DatabaseFile)
	}
	if err != nil {
		return copied, fault.Invalid.New("%s is not a whole backup: %w", file, err)
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return copied, err
	}
	lock, err := lockFolder(config.Dir, "restore into a new --data folder")
	if err != nil {
		return copied, err
	}
	defer lock.Close()
	stage, err := os.MkdirTemp(config.Dir, ".restore-")
	if err != nil {
		return copied, err
	}
	defer os.RemoveAll(stage)
	if err := os.CopyFS(stage, archive); err != nil {
		return copied, fmt.Errorf("unpacking %s: %w", file, err)
	}
	return copyStopped(ctx, Config{Dir: stage}, config)
}
