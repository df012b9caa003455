// Package author is what a skill's author does to release it: checking and
// pushing a tag, moving a channel, making a key and signing with it.
package author

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// A Password gives the password of a private key, which may be empty. For a
// new key it should be typed twice.
type Password = func(isNew bool) ([]byte, error)

// Keygen writes a key pair as cosign does, to prefix.key and prefix.pub.
// It never overwrites either.
func Keygen(prefix string, password Password) (*trust.Key, error) {
	privatePath, publicPath := prefix+".key", prefix+".pub"
	for _, path := range []string{privatePath, publicPath} {
		if _, err := os.Lstat(path); err == nil {
			return nil, fault.Hint(fault.Conflict.New("%s exists already", path), "give the new pair another name, as in `skillpkg keygen %s-2`", prefix)
		}
	}
	private, key, err := trust.GenerateEncryptedKey(password)
	if err != nil {
		return nil, err
	}
	if err := create(privatePath, private, 0o600); err != nil {
		return nil, err
	}
	if err := create(publicPath, key.PEM(), 0o644); err != nil {
		return nil, errors.Join(err, os.Remove(privatePath))
	}
	return key, nil
}

func create(path string, data []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// LoadKey reads a private key file.
func LoadKey(path string, password Password) (*trust.Signer, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Hint(err, "make a key with `skillpkg keygen`")
	}
	pem, err := text.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if strings.Contains(pem, "BEGIN PUBLIC KEY") {
		return nil, fault.Hint(fault.Usage.New("%s is a public key", path), "give the private one, which ends in .key")
	}
	var given bool
	signer, err := trust.LoadSigner([]byte(pem), func(bool) ([]byte, error) {
		secret, err := password(false)
		given = err == nil
		return secret, err
	})
	if err != nil && given {
		return nil, fmt.Errorf("%s: the password is wrong, or the file is damaged (%w)", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return signer, nil
}
