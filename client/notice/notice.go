// Package notice is a client's copy of what a registry has said about the
// versions in one namespace. The revocations in it only ever grow.
package notice

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// A Record is a Copy as the cache and the vendor folder store it.
type Record struct {
	// Lists holds signed revocation lists by their key's fingerprint. A key has
	// several only if its registry has contradicted itself.
	Lists      map[string][]json.RawMessage `json:"lists"`
	Advisories map[string]api.Status        `json:"advisories,omitempty"`
	// Due is when even an install with nothing to do should ask again.
	Due time.Time `json:"due,omitzero"`
}

// A Copy holds only lists that pinned keys have signed.
type Copy struct {
	Advisories map[string]api.Status // by name@version

	namespace string
	keys      []*trust.Key
	lists     map[string][]list
	revoked   map[string]string // the reasons, by name@version and by digest
}

type list struct {
	trust.Revocations
	signed json.RawMessage
}

// New returns an empty copy.
func New(namespace string, keys []*trust.Key) *Copy {
	return &Copy{namespace: namespace, keys: keys, lists: map[string][]list{}, revoked: map[string]string{}}
}

// ErrNoList says that there is no list, where even an empty one would do.
var ErrNoList = errors.New("it is missing")

// Load adds the good lists of a record. It is an error if there is a bad one, or none.
func (c *Copy) Load(r Record) error {
	var failure error
	count := 0
	for _, key := range c.keys {
		for _, signed := range r.Lists[key.Fingerprint()] {
			count++
			if _, err := c.add(signed, key); err != nil {
				failure = err
			}
		}
	}
	if count == 0 {
		return ErrNoList
	}
	return failure
}

// Add takes a list from the registry. It is an error if no pinned key signed
// it, or if it lacks a revocation that the copy has, which stays in force.
func (c *Copy) Add(signed json.RawMessage) error {
	if len(signed) == 0 {
		return ErrNoList
	}
	failure, good := errors.New("no key is pinned to check it"), false
	var newest trust.Revocations
	for _, key := range c.keys {
		if l, err := c.add(signed, key); err != nil {
			failure = err
		} else {
			newest, good = l, true
		}
	}
	if !good {
		return failure
	}
	for _, lists := range c.lists {
		if slices.ContainsFunc(lists, func(l list) bool { return !newest.Covers(l.Revocations) }) {
			return errors.New("it lacks revocations that an earlier one had")
		}
	}
	return nil
}

func (c *Copy) add(signed json.RawMessage, key *trust.Key) (trust.Revocations, error) {
	l, err := trust.OpenRevocations(signed, c.namespace, key)
	held := c.lists[key.Fingerprint()]
	if err != nil || slices.ContainsFunc(held, func(old list) bool { return old.Covers(l) }) {
		return l, err
	}
	held = slices.DeleteFunc(held, func(old list) bool { return l.Covers(old.Revocations) })
	c.lists[key.Fingerprint()] = append(held, list{l, signed})
	for _, r := range l.Revoked {
		if r.Reason == "" {
			r.Reason = "no reason was given"
		}
		c.revoked[r.Name+"@"+r.Version], c.revoked[string(r.Digest)] = r.Reason, r.Reason
	}
	return l, nil
}

// Status returns the standing of the release name@version.
func (c *Copy) Status(release string, digest artifact.Digest) api.Status {
	s := c.Advisories[release]
	name, _, _ := strings.Cut(release, "@")
	s.Renamed = c.Advisories[name].Renamed
	if s.Revoked = c.revoked[release]; s.Revoked == "" {
		s.Revoked = c.revoked[string(digest)]
	}
	return s
}

// Over returns the copy as a record, with the lists that old has for other keys.
func (c *Copy) Over(old Record) Record {
	r := Record{Lists: map[string][]json.RawMessage{}, Advisories: c.Advisories}
	maps.Copy(r.Lists, old.Lists)
	for _, key := range c.keys {
		delete(r.Lists, key.Fingerprint())
		for _, l := range c.lists[key.Fingerprint()] {
			r.Lists[key.Fingerprint()] = append(r.Lists[key.Fingerprint()], l.signed)
		}
	}
	return r
}
