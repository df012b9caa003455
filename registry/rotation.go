package registry

import (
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

// Each step of a rotation is one rename in the data folder, and opening the
// folder brings the database up to it. So a kill at any point loses nothing.

// The files of a rotation.
const (
	NextKeyFile       = "signing-next.key"
	NextPublicKeyFile = "signing-next.pub"
)

// RotateKey gives the stopped registry a second key, unless it has one,
// and signs every release with it. It returns both keys.
func RotateKey(ctx context.Context, config Config) (old, next *trust.Key, err error) {
	err = whileStopped(ctx, config, func(s *store.Store, signers []*trust.Signer) error {
		if len(signers) == 1 {
			if _, err := loadSecret(config.NextKeyFile(), trust.GenerateKey); err != nil {
				return err
			}
			if signers, err = withNextKey(ctx, config, s, signers[0]); err != nil {
				return err
			}
		}
		old, next = signers[0].Key, signers[1].Key
		return nil
	})
	return old, next, err
}

// RetireKey makes the second key of the stopped registry its only one.
// The old key's signatures stay. It returns the key, and where the old one now is.
func RetireKey(ctx context.Context, config Config) (key *trust.Key, retiredFile string, err error) {
	err = whileStopped(ctx, config, func(_ *store.Store, signers []*trust.Signer) error {
		if len(signers) == 1 {
			return fault.Hint(fmt.Errorf("%s is the only signing key in %s", signers[0].Key.Fingerprint(), config.Dir),
				"add the next one with `skillpkg-registry rotate-key --data %s`", config.Dir)
		}
		current := config.keyFile()
		old, err := os.ReadFile(current)
		if err != nil {
			return err
		}
		key, retiredFile = signers[1].Key, config.besideKey("retired-"+signers[0].Key.ID())
		if err := writeDurably(retiredFile, old); err != nil {
			return err
		}
		return renameDurably(config.NextKeyFile(), current)
	})
	if err != nil {
		return nil, "", err
	}
	return key, retiredFile, whileStopped(ctx, config, func(*store.Store, []*trust.Signer) error { return nil })
}

// whileStopped holds the data folder. Replicas in other folders may run on.
func whileStopped(ctx context.Context, config Config, do func(*store.Store, []*trust.Signer) error) error {
	dir := config.Dir
	if config.Location().Shared() {
		s, err := store.Inspect(ctx, config.Location())
		if err != nil {
			return err
		}
		if err := errors.Join(s.Close(), os.MkdirAll(dir, 0o700)); err != nil {
			return err
		}
	} else if _, err := os.Stat(filepath.Join(dir, store.DatabaseFile)); err != nil {
		return fault.Hint(fmt.Errorf("%s holds no registry: %w", dir, err), "name its data folder with --data")
	}
	lock, err := lockFolder(dir, "stop it first, and start it again afterwards")
	if err != nil {
		return err
	}
	defer lock.Close()
	s, signers, err := openStore(ctx, config)
	if err != nil {
		return err
	}
	return errors.Join(do(s, signers), s.Close())
}

// openStore returns the store, and the keys that have signed all of it, oldest first.
func openStore(ctx context.Context, config Config) (*store.Store, []*trust.Signer, error) {
	dir, at := config.Dir, config.Location()
	var signer *trust.Signer
	s, err := store.OpenAt(ctx, at, func(isNew bool) (_ string, err error) {
		if _, err := os.Stat(filepath.Join(dir, store.DatabaseFile)); err == nil && isNew && at.Shared() {
			return "", fault.Hint(fault.Conflict.New("%s is empty, and %s holds a registry", at, dir),
				"move it there with `skillpkg-registry migrate`, or choose another --data folder")
		}
		if signer, err = loadSigner(config.keyFile(), isNew); err != nil {
			return "", err
		}
		if isNew { // here, so that replicas which start together make one token
			_, err = loadAdminToken(config.TokenFile(), true)
		}
		return signer.Key.Fingerprint(), err
	})
	if err != nil {
		return nil, nil, err
	}
	signers, err := withNextKey(ctx, config, s, signer)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, PublicKeyFile), signer.Key.PEM(), 0o644)
	}
	if err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	return s, signers, nil
}

// withNextKey returns signer, and the next key too if there is one.
func withNextKey(ctx context.Context, config Config, s *store.Store, signer *trust.Signer) ([]*trust.Signer, error) {
	path, publicPath := config.NextKeyFile(), filepath.Join(config.Dir, NextPublicKeyFile)
	next, err := readSigner(path, func() ([]byte, error) { return nil, fs.ErrNotExist })
	if errors.Is(err, fs.ErrNotExist) {
		r, err := s.Rotation(ctx)
		if err != nil {
			return nil, err
		} else if r.Fingerprint != "" {
			return nil, fault.Hint(fmt.Errorf("%s is missing, but the registry is moving to that key, %s", path, r.Fingerprint),
				"restore the key from a backup: projects may have pinned it")
		}
		_ = os.Remove(publicPath) // left by a rotation that has ended, if any
		return []*trust.Signer{signer}, nil
	} else if err != nil {
		return nil, err
	}
	if next.Key.Fingerprint() == signer.Key.Fingerprint() {
		return nil, fault.Hint(fmt.Errorf("%s holds the same key as %s", path, config.keyFile()), "delete %s", path)
	}
	if err := s.Rotate(ctx, next.Key.Fingerprint(), next.Sign); err != nil {
		return nil, err
	}
	return []*trust.Signer{signer, next}, os.WriteFile(publicPath, next.Key.PEM(), 0o644)
}
