// Package proof ties an artifact to a signed git tag. A proof holds the tag and
// the git objects that lead from it to the skill; the layer supplies the files.
// Whoever holds both can run the packer again, with no repository and no network.
//
// A checked proof says only what the tag stands for. Who signed the tag is for
// trust.VerifyTag to say.
package proof

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"

	"github.com/pjbgf/sha1cd"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// Type is the media type of a proof, as a referrer.
const Type = "application/vnd.skillpkg.git-proof.v1"

// A proof is this line and then git objects, the signed tag first, each in the
// form that git hashes: type, space, length, NUL, content.
const magic = "skillpkg git proof 1\n"

const (
	maxBytes   = 8 << 20
	maxObjects = 100_000
)

// An object is one git object of a proof.
type object struct {
	kind    string
	content []byte
	raw     []byte // with its header
}

func appendHeader(b []byte, kind string, size int64) []byte {
	return append(strconv.AppendInt(append(append(b, kind...), ' '), size, 10), 0)
}

func newObject(kind string, content []byte) object {
	raw := append(appendHeader(make([]byte, 0, 24+len(content)), kind, int64(len(content))), content...)
	return object{kind, raw[len(raw)-len(content):], raw}
}

var errMalformed = errors.New("it is malformed")

// decode returns at least one object, and the first is a tag.
func decode(content []byte) ([]object, error) {
	rest, ok := bytes.CutPrefix(content, []byte(magic))
	if !ok {
		return nil, fault.Hint(errors.New("it is not in a format that this skillpkg reads"), "a newer skillpkg may read it")
	} else if len(content) > maxBytes {
		return nil, errors.New("it is over the limit of 8 MiB")
	}
	objects := make([]object, 0, 12)
	for len(rest) > 0 {
		header, body, ended := bytes.Cut(rest, []byte{0})
		kind, digits, _ := bytes.Cut(header, []byte{' '})
		size, err := strconv.Atoi(string(digits))
		if !ended || err != nil || size < 0 || size > len(body) || strconv.Itoa(size) != string(digits) || len(objects) == maxObjects {
			return nil, errMalformed
		}
		end := len(header) + 1 + size
		objects, rest = append(objects, object{string(kind), body[:size:size], rest[:end:end]}), rest[end:]
	}
	if len(objects) == 0 || objects[0].kind != "tag" {
		return nil, errMalformed
	}
	return objects, nil
}

// Signer names the key on the tag in an artifact's proof, or returns "". It
// checks no proof, so it is for showing what a registry has itself attached.
func Signer(referrers []artifact.Referrer) string {
	for _, r := range referrers {
		if r.Type != Type {
			continue
		}
		if objects, err := decode(r.Content); err == nil {
			signer, _ := trust.TagSigner(objects[0].content)
			return signer
		}
	}
	return ""
}

func newHash() sha1cd.CollisionResistantHash { return sha1cd.New().(sha1cd.CollisionResistantHash) }

func sum(h sha1cd.CollisionResistantHash) (index.ID, error) {
	id, collides := h.CollisionResistantSum(nil)
	if collides {
		return "", errors.New("it holds one half of a SHA-1 collision")
	}
	return index.ID(hex.EncodeToString(id)), nil
}

// fields returns the values of the first lines of a tag or commit, which git writes in a fixed order.
func (o object) fields(kind string, names ...string) ([]string, error) {
	values, rest := make([]string, len(names)), o.content
	for i, name := range names {
		line, after, ended := bytes.Cut(rest, []byte{'\n'})
		value, ok := bytes.CutPrefix(line, []byte(name+" "))
		if !ok || !ended || o.kind != kind {
			return nil, fmt.Errorf("a git %s in it is malformed", kind)
		}
		values[i], rest = string(value), after
	}
	return values, nil
}

// A tagged is what a tag object says, and where it leads.
type tagged struct {
	name         string
	commit, root index.ID
}

const maxTagNesting = 16

// peel follows a tag, through any tags that it points at, to a commit's tree.
func peel(tag object, get func(index.ID) (object, error)) (t tagged, err error) {
	o := tag
	for depth := 0; o.kind == "tag" && depth < maxTagNesting; depth++ {
		values, err := o.fields("tag", "object", "type", "tag")
		if err != nil {
			return t, err
		}
		if t.commit = index.ID(values[0]); depth == 0 {
			t.name = values[2]
		}
		if o, err = get(t.commit); err != nil {
			return t, err
		}
	}
	values, err := o.fields("commit", "tree")
	if err != nil {
		return t, err
	}
	t.root = index.ID(values[0])
	return t, nil
}
