package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// Checked is the result of Check.
type Checked struct {
	Releases int      `json:"releases"`
	Layers   int      `json:"layers"`
	Faults   []string `json:"faults"` // sorted; each starts with name@version
}

// Fingerprint returns that of the key which has signed every release.
func (s *Store) Fingerprint(ctx context.Context) (fingerprint string, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT fingerprint FROM registry`).Scan(&fingerprint)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("%s holds no registry", s.at)
	}
	return fingerprint, err
}

type storedRelease struct {
	id                    string // name@version
	digest, config, layer artifact.Digest
	head                  artifact.Head
	damaged               []artifact.Digest // referrers
}

// Check reads every release, and says which are not whole or not signed by key.
func (s *Store) Check(ctx context.Context, key *trust.Key) (checked Checked, err error) {
	var mu sync.Mutex
	note := func(id string, err error) {
		if err != nil {
			mu.Lock()
			defer mu.Unlock()
			checked.Faults = append(checked.Faults, id+": "+err.Error())
		}
	}
	var workers errgroup.Group
	workers.SetLimit(max(blobWorkers, runtime.GOMAXPROCS(0)))
	users := map[artifact.Digest][]string{}
	var last *storedRelease
	finish := func() {
		if r := last; r != nil {
			checked.Releases++
			users[r.layer] = append(users[r.layer], r.id)
			workers.Go(func() error { note(r.id, r.check(key)); return nil })
		}
	}
	err = s.each(ctx, func(rows *sql.Rows) error {
		var r storedRelease
		var f artifact.Referrer
		var digest, contentDigest artifact.Digest
		err := rows.Scan(&r.id, &r.digest, &r.config, &r.layer, &r.head.Manifest, &r.head.Config, &f.Type, &digest, &contentDigest, &f.Manifest, &f.Content)
		if last == nil || last.id != r.id {
			finish()
			last = &r
		}
		if digest != "" {
			last.head.Referrers = append(last.head.Referrers, f)
			if digest != artifact.DigestOf(f.Manifest) || contentDigest != artifact.DigestOf(f.Content) {
				last.damaged = append(last.damaged, digest)
			}
		}
		return err
	}, `SELECT r.skill || '@' || r.version, r.digest, r.config_digest, r.layer, r.manifest, r.config,
		COALESCE(f.media_type, ''), COALESCE(f.digest, ''), COALESCE(f.content_digest, ''), f.manifest, f.content
		FROM releases r LEFT JOIN referrers f ON f.skill = r.skill AND f.version = r.version ORDER BY r.skill, r.version`)
	if err != nil {
		return Checked{}, errors.Join(err, workers.Wait())
	}
	finish()
	checked.Layers = len(users)
	for layer, ids := range users {
		for _, e := range encodings {
			workers.Go(func() error {
				key := blobKey{e, layer}
				if err := s.blobs.check(ctx, key); err != nil {
					for _, id := range ids {
						note(id, fmt.Errorf("%s: %w", key, err))
					}
				}
				return ctx.Err()
			})
		}
	}
	err = workers.Wait()
	slices.Sort(checked.Faults)
	return checked, err
}

func (r *storedRelease) check(key *trust.Key) error {
	switch {
	case artifact.DigestOf(r.head.Manifest) != r.digest:
		return errors.New("the manifest does not have its digest")
	case artifact.DigestOf(r.head.Config) != r.config:
		return errors.New("the config does not have its digest")
	case r.damaged != nil:
		return fmt.Errorf("the referrer %s does not have its digest", r.damaged[0])
	}
	info, err := r.head.Parse()
	if err != nil {
		return err
	}
	if id := fmt.Sprintf("%s@%s", info.Config.FullName(), info.Config.Version); id != r.id || info.Layer.Digest != r.layer {
		return fmt.Errorf("the manifest is that of %s, with the layer %s", id, info.Layer.Digest)
	}
	_, err = trust.Verify(r.digest, r.head.Referrers, []*trust.Key{key})
	return err
}

func (b *blobs) check(ctx context.Context, key blobKey) error {
	stored, err := b.open(ctx, key, 0)
	if err != nil {
		return err
	}
	defer stored.Close()
	var layer io.Reader = stored
	if key.encoding == Zstd {
		decoder, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		layer = decoder
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, layer); err != nil {
		return err
	}
	if artifact.Sum(hash) != key.digest {
		return errors.New("the layer does not have its digest")
	}
	return nil
}
