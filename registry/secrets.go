package registry

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// The files in the data folder that people use.
const (
	SigningKeyFile = "signing.key"
	PublicKeyFile  = "signing.pub"
	AdminTokenFile = "admin.token"
)

// loadSigner reads the signing key, and makes one for a registry that is new.
func loadSigner(path string, isNew bool) (*trust.Signer, error) {
	return readSigner(path, func() ([]byte, error) {
		if !isNew {
			return nil, fault.Hint(fmt.Errorf("%s is missing, but the database is not new", path),
				"name the key with --signing-key, or restore it from a backup: projects have pinned it")
		}
		return trust.GenerateKey()
	})
}

func readSigner(path string, create func() ([]byte, error)) (*trust.Signer, error) {
	pem, err := loadSecret(path, create)
	if err != nil {
		return nil, err
	}
	signer, err := trust.LoadSigner([]byte(pem), nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return signer, nil
}

func loadAdminToken(path string, mayCreate bool) (string, error) {
	return loadSecret(path, func() ([]byte, error) {
		if !mayCreate {
			return nil, fault.Hint(fmt.Errorf("%s is missing, and replicas must have the same admin token", path),
				"name a copy of the others' with --admin-token-file")
		}
		return []byte("skp_" + strings.ToLower(rand.Text()) + "\n"), nil
	})
}

// loadSecret returns the text of a file, which it creates if need be.
func loadSecret(path string, create func() ([]byte, error)) (string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if data, err = create(); err == nil {
			err = writeDurably(path, data)
		}
	}
	if err != nil {
		return "", err
	}
	secret, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if secret = strings.TrimSpace(secret); secret == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return secret, nil
}

// writeDurably leaves either all of data at path, with mode 0600, or no file.
func writeDurably(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return renameDurably(f.Name(), path)
}

// renameDurably puts a rename on disk before the database comes to rely on it.
func renameDurably(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, fs.ErrPermission) { // Windows has no way to sync a folder
		return err
	}
	return nil
}
