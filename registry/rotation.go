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

// RotateKey gives the stopped registry in dir a second key, unless it has one,
// and signs every release with it. It returns both keys.
func RotateKey(ctx context.Context, dir string) (old, next *trust.Key, err error) {
	err = whileStopped(ctx, dir, func(s *store.Store, signers []*trust.Signer) error {
		if len(signers) == 1 {
			if _, err := loadSecret(filepath.Join(dir, NextKeyFile), trust.GenerateKey); err != nil {
				return err
			}
			if signers, err = withNextKey(ctx, dir, s, signers[0]); err != nil {
				return err
			}
		}
		old, next = signers[0].Key, signers[1].Key
		return nil
	})
	return old, next, err
}

// RetireKey makes the second key of the stopped registry in dir its only one.
// The old key's signatures stay. It returns the key, and where the old one now is.
func RetireKey(ctx context.Context, dir string) (key *trust.Key, retiredFile string, err error) {
	err = whileStopped(ctx, dir, func(_ *store.Store, signers []*trust.Signer) error {
		if len(signers) == 1 {
			return fault.Hint(fmt.Errorf("%s is the only signing key in %s", signers[0].Key.Fingerprint(), dir),
				"add the next one with `skillpkg-registry rotate-key --data %s`", dir)
		}
		current := filepath.Join(dir, SigningKeyFile)
		old, err := os.ReadFile(current)
		if err != nil {
			return err
		}
		key, retiredFile = signers[1].Key, filepath.Join(dir, "signing-retired-"+signers[0].Key.ID()+".key")
		if err := writeDurably(retiredFile, old); err != nil {
			return err
		}
		return renameDurably(filepath.Join(dir, NextKeyFile), current)
	})
	if err != nil {
		return nil, "", err
	}
	return key, retiredFile, whileStopped(ctx, dir, func(*store.Store, []*trust.Signer) error { return nil })
}

func whileStopped(ctx context.Context, dir string, do func(*store.Store, []*trust.Signer) error) error {
	if _, err := os.Stat(filepath.Join(dir, store.DatabaseFile)); err != nil {
		return fault.Hint(fmt.Errorf("%s holds no registry: %w", dir, err), "name its data folder with --data")
	}
	lock, err := lockFolder(dir, "stop it first, and start it again afterwards")
	if err != nil {
		return err
	}
	defer lock.Close()
	s, signers, err := openStore(ctx, dir)
	if err != nil {
		return err
	}
	return errors.Join(do(s, signers), s.Close())
}

// openStore returns the store, and the keys that have signed all of it, oldest first.
func openStore(ctx context.Context, dir string) (*store.Store, []*trust.Signer, error) {
	_, err := os.Stat(filepath.Join(dir, store.DatabaseFile))
	signer, err := loadSigner(dir, errors.Is(err, fs.ErrNotExist))
	if err != nil {
		return nil, nil, err
	}
	s, err := store.Open(ctx, dir, signer.Key.Fingerprint())
	if err != nil {
		return nil, nil, err
	}
	signers, err := withNextKey(ctx, dir, s, signer)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, PublicKeyFile), signer.Key.PEM(), 0o644)
	}
	if err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	return s, signers, nil
}

// withNextKey returns signer, and the next key too if dir has one.
func withNextKey(ctx context.Context, dir string, s *store.Store, signer *trust.Signer) ([]*trust.Signer, error) {
	path, publicPath := filepath.Join(dir, NextKeyFile), filepath.Join(dir, NextPublicKeyFile)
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
		return nil, fault.Hint(fmt.Errorf("%s holds the same key as %s", path, SigningKeyFile), "delete %s", path)
	}
	if err := s.Rotate(ctx, next.Key.Fingerprint(), next.Sign); err != nil {
		return nil, err
	}
	return []*trust.Signer{signer, next}, os.WriteFile(publicPath, next.Key.PEM(), 0o644)
}
