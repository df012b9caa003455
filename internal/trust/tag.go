package trust

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// A TagKey is an SSH or OpenPGP public key that checks signed git tags.
type TagKey struct {
	line, signer string
	pgp          *openpgp.Entity
}

// String returns the key on one line, as manifests hold it.
func (k *TagKey) String() string { return k.line }

// Signer names the key as lockfiles do: "ssh:SHA256:…" or "pgp:FINGERPRINT".
func (k *TagKey) Signer() string { return k.signer }

// IsPGP reports whether it is an OpenPGP key.
func (k *TagKey) IsPGP() bool { return k.pgp != nil }

// ParseSSHKey reads a public key as ssh-keygen writes it, with or without a comment.
func ParseSSHKey(line string) (*TagKey, error) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	public, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	switch {
	case strings.Contains(line, "PRIVATE KEY-----"):
		return nil, errors.New("it is a private key; give the public one, which ends in .pub")
	case err != nil || len(options) > 0 || strings.ContainsAny(line, "\r\n"):
		return nil, errors.New("not one SSH public key, such as ssh-ed25519 AAAA…")
	}
	return newSSHKey(public)
}

const minRSABits = 2048

// ErrBadTag is in every error about a tag's signature, and ErrWeak too where
// the signature may be right, but proves nothing.
var (
	ErrBadTag = errors.New("the tag's signature is not valid")
	ErrWeak   = errors.New("too weak")
)

func newSSHKey(public ssh.PublicKey) (*TagKey, error) {
	if _, ok := public.(*ssh.Certificate); ok {
		return nil, errors.New("it is an SSH certificate; give the key that it certifies")
	}
	if public.Type() == "ssh-dss" {
		return nil, fmt.Errorf("DSA keys are %w", ErrWeak)
	}
	if c, ok := public.(ssh.CryptoPublicKey); ok && public.Type() == ssh.KeyAlgoRSA {
		if rsa, ok := c.CryptoPublicKey().(interface{ Size() int }); ok && 8*rsa.Size() < minRSABits {
			return nil, fmt.Errorf("RSA keys of under 2,048 bits are %w", ErrWeak)
		}
	}
	return &TagKey{line: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))), signer: "ssh:" + ssh.FingerprintSHA256(public)}, nil
}

const (
	sshArmor = "-----BEGIN SSH SIGNATURE-----"
	pgpArmor = "-----BEGIN PGP SIGNATURE-----"
)

// splitTag cuts a tag object where git does: at the last line that opens a signature.
func splitTag(object []byte) (payload, signature []byte) {
	at := max(bytes.LastIndex(object, []byte("\n"+sshArmor)), bytes.LastIndex(object, []byte("\n"+pgpArmor)))
	if at < 0 {
		return object, nil
	}
	return object[:at+1], object[at+1:]
}

// IsSignedTag reports whether a tag object ends in an SSH or OpenPGP signature, right or wrong.
func IsSignedTag(object []byte) bool {
	_, signature := splitTag(object)
	return signature != nil
}

// VerifyTag checks the signature on a git tag object, and reports whether one
// of keys made it. An SSH signature holds its key, so a stranger's is checked
// and named too; an OpenPGP signature by a stranger gives "", false, nil. The
// error for a tag without a signature is ErrUnsigned.
func VerifyTag(tagObject []byte, keys []*TagKey) (signer string, trusted bool, err error) {
	payload, signature := splitTag(tagObject)
	switch {
	case signature == nil:
		return "", false, ErrUnsigned
	case bytes.HasPrefix(signature, []byte(pgpArmor)):
		signer, err = verifyPGP(payload, signature, keys)
	default:
		signer, err = verifySSH(payload, signature)
	}
	if err != nil {
		return "", false, fmt.Errorf("%w: %w", ErrBadTag, err)
	}
	return signer, slices.ContainsFunc(keys, func(k *TagKey) bool { return k.signer == signer }), nil
}

// TagSigner says who a tag claims to be signed by, for display only: an
// OpenPGP signature cannot be checked without its key, and may name a subkey.
func TagSigner(tagObject []byte) (string, error) {
	signer, _, err := VerifyTag(tagObject, nil)
	if signer != "" || err != nil {
		return signer, err
	}
	_, signature := splitTag(tagObject)
	return pgpIssuer(signature)
}

func verifySSH(payload, armored []byte) (signer string, err error) {
	signature, err := sshsig.Unarmor(armored)
	if err != nil {
		return "", err
	}
	public := signature.PublicKey
	if certificate, ok := public.(*ssh.Certificate); ok {
		public = certificate.Key
	}
	key, err := newSSHKey(public)
	if err != nil {
		return "", err
	}
	return key.signer, sshsig.Verify(bytes.NewReader(payload), signature, signature.PublicKey, signature.HashAlgorithm, "git")
}
