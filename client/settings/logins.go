package settings

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// LoginFile returns where the token for a registry is kept. With a file for
// each, two logins at once cannot lose one another. The URL is as remote.ParseURL spells it.
func (s Settings) LoginFile(registry string) (string, error) {
	dir, err := s.ConfigDir()
	return filepath.Join(dir, "tokens", url.QueryEscape(registry)), err
}

// Login stores the token for a registry, where only the user can read it.
func (s Settings) Login(registry, token string) error {
	path, err := s.LoginFile(registry)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*") // mode 0600
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	_, err = f.WriteString(token + "\n")
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// Logout forgets the token for a registry, and reports whether there was one.
func (s Settings) Logout(registry string) (bool, error) {
	path, err := s.LoginFile(registry)
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// storedToken returns what Login stored for a registry, or "".
func (s Settings) storedToken(registry string) (string, error) {
	path, noFolder := s.LoginFile(registry)
	if noFolder != nil {
		return "", nil //nolint:nilerr // a user with no home has not logged in
	}
	if _, err := os.Stat(path); err != nil {
		return "", nil //nolint:nilerr // nor has one whose home is another user's, as in many containers
	}
	token, err := os.ReadFile(path)
	return CleanToken(string(token)), err
}

// CleanToken removes what editors and shells put around a token.
func CleanToken(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) }
