package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// Limits on what publishers push. They are small because every install of a
// release downloads all of its referrers.
const (
	MaxUploadBytes = 256 << 10
	UploadLifetime = time.Hour
	maxUploads     = 64 // for one skill at a time
	maxPushed      = 32 // on one release
	maxPushedBytes = 1 << 20
	// headRoom stays free in a head, for the signatures of the registry's later keys.
	headRoom = 256 << 10
)

// Why an upload failed.
var (
	ErrNoUpload     = errors.New("no such upload, or it has expired")
	ErrUploadOffset = errors.New("the chunk does not start where the upload ends")
	ErrUploadDigest = errors.New("the blob does not have the digest given")
)

// StartUpload returns the id of a new, empty upload.
func (s *Store) StartUpload(ctx context.Context, sk *Skill) (string, error) {
	id, now := rand.Text(), time.Now()
	return id, s.write(ctx, func(c *change) error {
		if _, err := c.ExecContext(ctx, `DELETE FROM uploads WHERE expires <= $1`, now.Unix()); err != nil {
			return err
		}
		var n int
		if err := c.QueryRowContext(ctx, `SELECT COUNT(*) FROM uploads WHERE skill = $1`, sk.Name).Scan(&n); err != nil {
			return err
		} else if n >= maxUploads {
			return fault.TooLarge.New("%s has %d uploads that no manifest names, which is the limit; each expires after an hour", sk.Name, n)
		}
		_, err := c.ExecContext(ctx, `INSERT INTO uploads (id, skill, digest, content, expires) VALUES ($1, $2, '', $3, $4)`,
			id, sk.Name, []byte{}, now.Add(UploadLifetime).Unix())
		return err
	})
}

// A Chunk is the next part of an upload.
type Chunk struct {
	Data   []byte
	Offset int             // where it starts; negative for wherever the upload ends
	Digest artifact.Digest // of the whole blob, if this is the last part
}

// Upload adds a chunk, and returns how long the upload now is.
func (s *Store) Upload(ctx context.Context, sk *Skill, id string, chunk Chunk) (int, error) {
	var content []byte
	err := s.write(ctx, func(c *change) error {
		err := c.QueryRowContext(ctx, `SELECT content FROM uploads WHERE id = $1 AND skill = $2 AND digest = '' AND expires > $3`,
			id, sk.Name, time.Now().Unix()).Scan(&content)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return ErrNoUpload
		case err != nil:
			return err
		case chunk.Offset >= 0 && chunk.Offset != len(content):
			return ErrUploadOffset
		case len(content)+len(chunk.Data) > MaxUploadBytes:
			return fault.TooLarge.New("the blob is over the limit of %d KiB for a referrer", MaxUploadBytes>>10)
		}
		content = append(append([]byte{}, content...), chunk.Data...) // never nil, which is NULL
		if chunk.Digest != "" && chunk.Digest != artifact.DigestOf(content) {
			return ErrUploadDigest
		}
		_, err = c.ExecContext(ctx, `UPDATE uploads SET content = $1, digest = $2 WHERE id = $3`, content, string(chunk.Digest), id)
		return err
	})
	return len(content), err
}

// Uploaded returns a whole upload, or else a small blob that the skill has, or nil.
func (s *Store) Uploaded(ctx context.Context, sk *Skill, digest artifact.Digest) ([]byte, error) {
	var content []byte
	err := s.reader.QueryRowContext(ctx, `SELECT content FROM uploads WHERE skill = $1 AND digest = $2 AND expires > $3
		UNION ALL SELECT content FROM referrers WHERE skill = $1 AND content_digest = $2 LIMIT 1`,
		sk.Name, string(digest), time.Now().Unix()).Scan(&content)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return content, err
}

// Attach adds a publisher's referrer to a release. It never replaces one.
func (s *Store) Attach(ctx context.Context, by Actor, r *Release, f artifact.Referrer, isSignature bool) error {
	name, number := r.skill.Name, r.Version.String()
	return s.write(ctx, func(c *change) error {
		if _, err := c.ExecContext(ctx, `DELETE FROM uploads WHERE skill = $1 AND digest = $2`, name, digestOf(f.Content)); err != nil {
			return err
		}
		_, err := c.ExecContext(ctx, `INSERT INTO referrers (skill, version, digest, content_digest, media_type, manifest, content, pushed, endorses)
			VALUES ($1, $2, $3, $4, $5, $6, $7, TRUE, $8) ON CONFLICT DO NOTHING`,
			name, number, digestOf(f.Manifest), digestOf(f.Content), f.Type, f.Manifest, f.Content, isSignature)
		if err != nil {
			return err
		}
		var count, pushed, all int
		err = c.QueryRowContext(ctx, `SELECT COUNT(*) FILTER (WHERE pushed), COALESCE(SUM(size) FILTER (WHERE pushed), 0),
			SUM(size) + (SELECT LENGTH(manifest) + LENGTH(config) FROM releases WHERE skill = $1 AND version = $2)
			FROM (SELECT pushed, LENGTH(media_type) + LENGTH(manifest) + LENGTH(content) AS size FROM referrers WHERE skill = $1 AND version = $2) AS sizes`,
			name, number).Scan(&count, &pushed, &all)
		switch {
		case err != nil:
			return err
		case count > maxPushed || pushed > maxPushedBytes:
			return fault.TooLarge.New("%s@%s would pass the limit of %d pushed referrers, with %d MiB together", name, number, maxPushed, maxPushedBytes>>20)
		case all > artifact.MaxHeadBytes-headRoom:
			return fault.TooLarge.New("%s@%s has no room left for referrers", name, number)
		}
		if err := c.logSkill(ctx, by, "version.attach", name, number, f.Type+" "+digestOf(f.Manifest)); err != nil {
			return err
		}
		return c.touch(ctx, name)
	})
}

// Endorsements returns the signatures that publishers pushed for a release.
func (s *Store) Endorsements(ctx context.Context, r *Release) (signatures []artifact.Referrer, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		var f artifact.Referrer
		err := rows.Scan(&f.Type, &f.Manifest, &f.Content)
		signatures = append(signatures, f)
		return err
	}, `SELECT media_type, manifest, content FROM referrers WHERE skill = $1 AND version = $2 AND endorses`, r.skill.Name, r.Version.String())
	return signatures, err
}
