// Package trust makes and checks the signatures on artifacts. Keys and
// bundles are in cosign's formats, so either tool verifies what the other signed.
package trust

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
)

// A Key is a public key that checks signatures.
type Key struct {
	der      []byte
	hint     string
	verifier signature.Verifier
}

// ParseKey reads a public key, as PEM or as the base64 between PEM's lines.
func ParseKey(text string) (*Key, error) {
	der, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if block, _ := pem.Decode([]byte(text)); block != nil {
		der, err = block.Bytes, nil
	}
	if err != nil {
		return nil, errors.New("not a public key: neither PEM nor base64")
	}
	public, err := x509.ParsePKIXPublicKey(der)
	if err != nil {
		return nil, errors.New("not a public key in PKIX form")
	}
	return newKey(public)
}

func newKey(public crypto.PublicKey) (*Key, error) {
	der, err := cryptoutils.MarshalPublicKeyToDER(public)
	if err != nil {
		return nil, err
	}
	verifier, err := signature.LoadDefaultVerifier(public)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(der)
	return &Key{der, base64.StdEncoding.EncodeToString(sum[:]), verifier}, nil
}

// String returns the key on one line, as manifests hold it.
func (k *Key) String() string { return base64.StdEncoding.EncodeToString(k.der) }

// PEM returns the key as cosign's public key file.
func (k *Key) PEM() []byte { return cryptoutils.PEMEncode(cryptoutils.PublicKeyPEMType, k.der) }

// Fingerprint returns a short name for the key, in OpenSSH's style.
func (k *Key) Fingerprint() string { return "SHA256:" + strings.TrimRight(k.hint, "=") }

// ID returns a name for the key that is safe in a file name.
func (k *Key) ID() string { return fmt.Sprintf("%.6x", sha256.Sum256(k.der)) }

// A Signer holds a private key.
type Signer struct {
	Key    *Key
	signer signature.Signer
}

// GenerateKey returns a new P-256 private key as PEM. It is not encrypted,
// for a server that must start with nobody there to type a password.
func GenerateKey() ([]byte, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return cryptoutils.MarshalPrivateKeyToPEM(private)
}

// GenerateEncryptedKey returns a new P-256 private key as cosign's key file, and its public key.
func GenerateEncryptedKey(password cryptoutils.PassFunc) ([]byte, *Key, error) {
	private, public, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), func(confirm bool) ([]byte, error) {
		secret, err := password(confirm)
		return append([]byte{}, secret...), err // nil would give a plain key, which cosign does not load
	})
	if err != nil {
		return nil, nil, err
	}
	key, err := ParseKey(string(public))
	return private, key, err
}

// LoadSigner reads a private key from PEM. It calls password, which may be
// nil, if the key is encrypted as cosign's are.
func LoadSigner(privatePEM []byte, password cryptoutils.PassFunc) (*Signer, error) {
	private, err := cryptoutils.UnmarshalPEMToPrivateKey(privatePEM, password)
	if err != nil {
		return nil, fmt.Errorf("reading the private key: %w", err)
	}
	signer, err := signature.LoadDefaultSigner(private)
	if err != nil {
		return nil, err
	}
	public, err := signer.PublicKey()
	if err != nil {
		return nil, err
	}
	key, err := newKey(public)
	if err != nil {
		return nil, err
	}
	return &Signer{key, signer}, nil
}
