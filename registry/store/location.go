package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob" // the driver

	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Location says where a store is: in Dir, or else in Database and Blobs,
// which replicas share. Those URLs may hold credentials: never show them.
type Location struct {
	Dir      string
	Database string // postgres://…
	Blobs    string // s3://…
}

// Shared reports whether other processes may write to the store.
func (at Location) Shared() bool { return at.Database != "" || at.Blobs != "" }

// String names the database, without credentials.
func (at Location) String() string {
	if !at.Shared() {
		return filepath.Join(at.Dir, DatabaseFile)
	}
	config, err := parsePostgres(at.Database)
	if err != nil {
		return "--database"
	}
	return fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
}

// Open opens or creates the embedded store in dir, for the key with this fingerprint.
func Open(ctx context.Context, dir, fingerprint string) (*Store, error) {
	return OpenAt(ctx, Location{Dir: dir}, func(bool) (string, error) { return fingerprint, nil })
}

// OpenAt opens or creates a store. It asks key for the signing key's fingerprint,
// one replica at a time, and refuses a store whose releases another key signed.
func OpenAt(ctx context.Context, at Location, key func(isNew bool) (string, error)) (*Store, error) {
	s, err := connect(ctx, at)
	if err != nil {
		return nil, err
	}
	err = s.setUp(ctx, func(isNew bool) error {
		fingerprint, err := key(isNew)
		if err != nil {
			return err
		}
		s.keys = []string{fingerprint}
		return s.claim(ctx, fingerprint)
	})
	if err == nil {
		err = s.checkBucket(ctx)
	}
	if err == nil {
		err = s.Refresh(ctx)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// Inspect opens a store that may be in use, for Check and CopyTo. It changes nothing.
func Inspect(ctx context.Context, at Location) (*Store, error) {
	if !at.Shared() {
		if _, err := os.Stat(at.String()); err != nil {
			return nil, fault.Hint(fmt.Errorf("%s holds no registry: %w", at.Dir, err), "name its data folder with --data")
		}
	}
	s, err := connect(ctx, at)
	if err != nil {
		return nil, err
	}
	var current int64
	provider, err := s.migrator()
	if err == nil {
		err = s.reader.QueryRowContext(ctx, `SELECT MAX(version_id) FROM goose_db_version`).Scan(&current)
	}
	if err != nil {
		err = fmt.Errorf("%s holds no registry: %w", at, err)
	} else if all := provider.ListSources(); current != all[len(all)-1].Version {
		err = fault.Hint(fmt.Errorf("%s has schema %d, and this skillpkg-registry has %d", at, current, all[len(all)-1].Version),
			"use the version that serves it")
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func connect(ctx context.Context, at Location) (s *Store, err error) {
	s = &Store{cache: newCache(), at: at, waiting: make(chan chan struct{}, maxWaiting)}
	switch {
	case !at.Shared():
		s.reader, s.writer, err = openSQLite(at.String())
	case at.Database == "" || at.Blobs == "":
		err = fault.Usage.New("--database and --blobs go together: replicas share both")
	default:
		s.reader, s.writer, err = openPostgres(at.Database)
	}
	if err != nil {
		return nil, err
	}
	if !at.Shared() {
		s.blobs, err = openFolder(filepath.Join(at.Dir, "blobs"))
	} else if s.blobs, err = openBucket(ctx, at.Blobs); err == nil {
		if err = s.Ping(ctx); err != nil {
			err = fmt.Errorf("%s: %w", at, err)
		}
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// setUp brings the schema up to date and calls then, while no other process does.
func (s *Store) setUp(ctx context.Context, then func(isNew bool) error) error {
	if s.at.Shared() {
		unlock, err := lockPostgres(ctx, s.reader)
		if err != nil {
			return fmt.Errorf("%s: %w", s.at, err)
		}
		defer unlock()
	}
	if err := s.migrate(ctx); err != nil {
		return fmt.Errorf("%s: %w", s.at, err)
	}
	if _, err := s.writer.ExecContext(ctx, `INSERT INTO instance (id, name) VALUES (1, $1) ON CONFLICT DO NOTHING`, rand.Text()); err != nil {
		return err
	}
	var isNew bool
	if err := s.writer.QueryRowContext(ctx, `SELECT name, NOT EXISTS (SELECT 1 FROM registry) FROM instance`).Scan(&s.instance, &isNew); err != nil {
		return err
	}
	return then(isNew)
}

// Instance is a name that no other database has, not even a restored copy of this one.
func (s *Store) Instance() string { return s.instance }

func openBucket(ctx context.Context, rawURL string) (*blobs, error) {
	const example = "as in --blobs 's3://BUCKET?region=eu-west-1', with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment"
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "s3" || u.Host == "" || u.Path != "" && u.Path != "/" {
		return nil, fault.Hint(fault.Usage.New("--blobs is not the URL of an S3 bucket"), example)
	}
	if endpoint, err := url.Parse(u.Query().Get("endpoint")); err != nil || u.User != nil || endpoint.User != nil {
		return nil, fault.Hint(fault.Usage.New("--blobs takes no credentials, and its endpoint must be a URL"), example)
	}
	// Digests cover every layer, and the SDK would log each one that comes without a checksum.
	if query := u.Query(); !query.Has("response_checksum_validation") {
		query.Set("response_checksum_validation", "when_required")
		u.RawQuery = query.Encode()
	}
	bucket, err := blob.OpenBucket(ctx, u.String())
	if err != nil {
		// The outer error quotes the whole URL.
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return nil, fault.Hint(fault.Usage.New("--blobs: %w", err), example)
	}
	b := &blobs{bucket: bucket, cache: newLayerCache()}
	if _, err := b.isEmpty(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("s3://%s: %w", u.Host, err), bucket.Close())
	}
	return b, nil
}

func (b *blobs) isEmpty(ctx context.Context) (bool, error) {
	_, err := b.bucket.List(&blob.ListOptions{Prefix: string(Plain) + "/"}).Next(ctx)
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

// checkBucket stops a replica that would put layers where the others never look.
func (s *Store) checkBucket(ctx context.Context) error {
	if !s.at.Shared() {
		return nil
	}
	var hasLayers bool
	if err := s.reader.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM layers)`).Scan(&hasLayers); err != nil || !hasLayers {
		return err
	}
	if empty, err := s.blobs.isEmpty(ctx); err != nil || !empty {
		return err
	}
	return fault.Hint(fault.Conflict.New("%s has releases, but the bucket has no layers", s.at), "give every replica the same --blobs")
}
