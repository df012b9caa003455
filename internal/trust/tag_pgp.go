package trust

import (
	"bytes"
	"crypto"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// ParsePGPKeys reads OpenPGP public keys: armored, binary, or as
// [TagKey.String] writes them. A revoked key is read, and verifies nothing.
func ParsePGPKeys(armoredOrBinary []byte) ([]*TagKey, error) {
	entities, err := readPGPEntities(armoredOrBinary)
	if err != nil {
		return nil, fmt.Errorf("not an OpenPGP public key: %w", err)
	} else if len(entities) == 0 {
		return nil, errors.New("not an OpenPGP public key")
	}
	keys := make([]*TagKey, len(entities))
	for i, e := range entities {
		if e.PrivateKey != nil {
			return nil, errors.New("it is a private key; give the public one, from `gpg --export`")
		}
		minimize(e)
		var binary bytes.Buffer
		if err := e.Serialize(&binary); err != nil {
			return nil, err
		}
		keys[i] = &TagKey{base64.StdEncoding.EncodeToString(binary.Bytes()), fmt.Sprintf("pgp:%X", e.PrimaryKey.Fingerprint), e}
	}
	return keys, nil
}

func readPGPEntities(data []byte) (all openpgp.EntityList, err error) {
	const begin = "-----BEGIN PGP "
	text := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if !strings.Contains(text, begin) {
		if binary, err := base64.StdEncoding.DecodeString(text); err == nil {
			data = binary
		}
		return openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	// The library reads one block, and a KEYS file has many.
	for _, block := range strings.Split(text, begin)[1:] {
		entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(begin + block))
		if err != nil {
			return nil, err
		}
		all = append(all, entities...)
	}
	return all, nil
}

// minimize drops what no tag's signature depends on: further names, other
// people's certifications, and subkeys that cannot sign.
func minimize(e *openpgp.Entity) {
	if id := e.PrimaryIdentity(); id != nil && id.SelfSignature != nil {
		id.Signatures = append([]*packet.Signature{id.SelfSignature}, id.Revocations...)
		e.Identities = map[string]*openpgp.Identity{id.Name: id}
	}
	e.Subkeys = slices.DeleteFunc(e.Subkeys, func(s openpgp.Subkey) bool { return !s.Sig.FlagSign })
}

func readPGPSignature(armored []byte) (signature *packet.Signature, binary []byte, err error) {
	block, err := armor.Decode(bytes.NewReader(armored))
	if err != nil {
		return nil, nil, err
	}
	if binary, err = io.ReadAll(block.Body); err != nil {
		return nil, nil, err
	}
	rest := bytes.NewReader(binary)
	p, err := packet.Read(rest)
	if err != nil {
		return nil, nil, err
	}
	signature, ok := p.(*packet.Signature)
	if !ok || rest.Len() > 0 || signature.IssuerKeyId == nil {
		return nil, nil, errors.New("it is not one OpenPGP signature that names its key")
	}
	switch signature.Hash {
	case crypto.SHA256, crypto.SHA384, crypto.SHA512, crypto.SHA3_256, crypto.SHA3_512:
		return signature, binary, nil
	}
	return nil, nil, fmt.Errorf("its hash, %s, is %w", signature.Hash, ErrWeak)
}

func pgpIssuer(armored []byte) (string, error) {
	signature, _, err := readPGPSignature(armored)
	if err != nil {
		return "", err
	} else if len(signature.IssuerFingerprint) > 0 {
		return fmt.Sprintf("pgp:%X", signature.IssuerFingerprint), nil
	}
	return fmt.Sprintf("pgp:%016X", *signature.IssuerKeyId), nil
}

func verifyPGP(payload, armored []byte, keys []*TagKey) (signer string, err error) {
	signature, binary, err := readPGPSignature(armored)
	if err != nil {
		return "", err
	}
	// Every copy of the key has its say, so an older one cannot undo a revocation.
	for _, key := range keys {
		if !key.IsPGP() {
			continue
		}
		ring := openpgp.EntityList{key.pgp}
		for _, issuer := range ring.KeysByIdUsage(*signature.IssuerKeyId, packet.KeyFlagSign) {
			_, _, refusal := openpgp.VerifyDetachedSignature(ring, bytes.NewReader(payload), bytes.NewReader(binary), nil)
			if errors.Is(refusal, pgperrors.ErrKeyExpired) && signedInTime(issuer, signature) {
				refusal = nil
			}
			switch {
			case errors.Is(refusal, pgperrors.ErrKeyRevoked):
				return "", fmt.Errorf("key %s is revoked", key.signer)
			case isWeak(issuer.PublicKey) || isWeak(key.pgp.PrimaryKey):
				return "", fmt.Errorf("key %s is %w: DSA, or RSA of under 2,048 bits", key.signer, ErrWeak)
			case refusal != nil:
				err = fmt.Errorf("key %s: %w", key.signer, refusal)
			default:
				signer = key.signer
			}
		}
	}
	if signer != "" {
		return signer, nil
	}
	return "", err
}

// signedInTime reports whether a key that has since expired was good when it
// signed. A lockfile must not stop working because a year has passed.
func signedInTime(key openpgp.Key, signature *packet.Signature) bool {
	self, _ := key.Entity.PrimarySelfSignature()
	then := signature.CreationTime
	return !key.Entity.PrimaryKey.KeyExpired(self, then) && !key.PublicKey.KeyExpired(key.SelfSignature, then) && !signature.SigExpired(time.Now())
}

func isWeak(key *packet.PublicKey) bool {
	if key.PubKeyAlgo == packet.PubKeyAlgoRSA || key.PubKeyAlgo == packet.PubKeyAlgoRSASignOnly {
		bits, err := key.BitLength()
		return err != nil || bits < minRSABits
	}
	return key.PubKeyAlgo == packet.PubKeyAlgoDSA
}
