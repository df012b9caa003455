package client

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// addKeys adds the public keys that a file holds, in whichever of the usual forms.
func addKeys(r *manifest.Rule, file string) (skipped []error, err error) {
	data, err := os.ReadFile(file)
	if _, notKey := trust.ParseSSHKey(file); notKey == nil {
		data, err = []byte(file), nil
	}
	if err != nil {
		return nil, err
	}
	content, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	var keys []*trust.TagKey
	switch {
	case strings.Contains(content, "PRIVATE KEY"):
		return nil, fault.Hint(fmt.Errorf("%s holds a private key", file), "give the public one, usually the file that ends in .pub")
	case strings.Contains(content, "BEGIN PUBLIC KEY"):
		var key *trust.Key
		if key, err = trust.ParseKey(content); err == nil {
			r.Keys = appendNew(r.Keys, key.String())
			return nil, nil
		}
	case strings.Contains(content, "BEGIN PGP"):
		keys, err = trust.ParsePGPKeys([]byte(content))
	case strings.Contains(content, "\x00"): // as gpg --export writes it
		keys, err = trust.ParsePGPKeys(data)
	default:
		if keys = plainSSHKeys(content); keys == nil {
			keys, skipped, err = trust.ParseAllowedSigners(content)
		}
	}
	if err == nil && len(keys) == 0 {
		err = errors.Join(append([]error{errors.New("it holds no usable public key")}, skipped...)...)
	}
	if err != nil {
		return nil, fault.Hint(fmt.Errorf("%s: %w", file, err), "give an SSH, OpenPGP or cosign public key, or git's allowed_signers")
	}
	for _, key := range keys {
		if key.IsPGP() {
			r.PGP = appendNew(r.PGP, key.String())
		} else {
			r.SSH = appendNew(r.SSH, key.String())
		}
	}
	return skipped, nil
}

// plainSSHKeys reads a .pub file, or a list of such lines as forges serve them.
// A line that starts with anything but its key type is an allowed_signers line.
func plainSSHKeys(content string) (keys []*trust.TagKey) {
	for line := range strings.Lines(content) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, err := trust.ParseSSHKey(line)
		if err != nil || strings.Fields(line)[0] != strings.Fields(key.String())[0] {
			return nil
		}
		keys = append(keys, key)
	}
	return keys
}

// ReadTagKeys returns, each on one line, the keys in files that can sign git tags, and why others were skipped.
func ReadTagKeys(files []string) (keys []string, skipped []error, err error) {
	var r manifest.Rule
	for _, file := range files {
		more, err := addKeys(&r, file)
		if err != nil {
			return nil, nil, err
		} else if len(r.Keys) > 0 {
			return nil, nil, fault.Hint(fmt.Errorf("%s is a cosign key, which signs no git tag", file), "give an SSH or OpenPGP public key, or git's allowed_signers")
		}
		for _, why := range more {
			skipped = append(skipped, fmt.Errorf("%s: skipped %w", file, why))
		}
	}
	return slices.Concat(r.SSH, r.PGP), skipped, nil
}
