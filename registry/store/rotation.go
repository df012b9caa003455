package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Rotation is the state of a second signing key. Without one it is zero.
type Rotation struct {
	Fingerprint string
	Done        bool // the key has signed every release

	skill, version string // of the last release that it has signed
}

// Rotation returns the state of the second key.
func (s *Store) Rotation(ctx context.Context) (r Rotation, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT fingerprint, done, skill, version FROM rotation`).Scan(&r.Fingerprint, &r.Done, &r.skill, &r.version)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return r, err
}

// rotationBatch is how many releases one transaction signs.
const rotationBatch = 2000

// Rotate records a second key, and has sign add its signature to each release
// that lacks it, carrying on from wherever an earlier call was cut short.
// Releases published from here on must come with that signature.
func (s *Store) Rotate(ctx context.Context, fingerprint string, sign func(manifest []byte) (artifact.Referrer, error)) error {
	s.keys = append(s.keys, fingerprint)
	// As a change, so that another replica's Publish is either before it or sees it.
	err := s.write(ctx, func(c *change) error {
		_, err := c.ExecContext(ctx, `INSERT INTO rotation (id, fingerprint, skill, version, done) VALUES (1, $1, '', '', FALSE) ON CONFLICT DO NOTHING`, fingerprint)
		return err
	})
	for err == nil {
		var at Rotation
		switch at, err = s.Rotation(ctx); {
		case err != nil:
		case at.Fingerprint != fingerprint:
			return fault.Hint(fault.Conflict.New("the database is moving to the signing key %s, not %s", at.Fingerprint, fingerprint),
				"restore that key from a backup: projects may have pinned it")
		case at.Done:
			return nil
		default:
			err = s.signBatch(ctx, at, sign)
		}
	}
	return err
}

func (s *Store) signBatch(ctx context.Context, at Rotation, sign func([]byte) (artifact.Referrer, error)) error {
	type signed struct {
		skill, version string
		artifact.Referrer
	}
	var batch []signed
	err := s.each(ctx, func(rows *sql.Rows) (err error) {
		var r signed
		var manifest []byte
		if err = rows.Scan(&r.skill, &r.version, &manifest); err == nil {
			r.Referrer, err = sign(manifest)
			batch = append(batch, r)
		}
		return err
	}, `SELECT skill, version, manifest FROM releases WHERE (skill, version) > ($1, $2) ORDER BY skill, version LIMIT $3`, at.skill, at.version, rotationBatch)
	if err != nil {
		return err
	}
	return s.write(ctx, func(c *change) error {
		w := &rowWriter{ctx: context.WithoutCancel(ctx), change: c, statements: map[string]*sql.Stmt{}}
		if !w.exec(`UPDATE rotation SET done = FALSE WHERE skill = $1 AND version = $2 AND NOT done`, at.skill, at.version) {
			return w.err // another replica has signed this batch
		}
		for i, r := range batch {
			w.referrer(r.skill, r.version, r.Referrer)
			if w.err == nil && (i == 0 || r.skill != at.skill) {
				w.err = c.touch(ctx, r.skill)
			}
			at.skill, at.version = r.skill, r.version
		}
		w.exec(`UPDATE rotation SET skill = $1, version = $2, done = $3`, at.skill, at.version, len(batch) < rotationBatch)
		if w.err == nil && len(batch) < rotationBatch {
			return c.log(ctx, Itself, "key.rotate", "", at.Fingerprint, "signs beside the old key")
		}
		return w.err
	})
}

// promote ends a rotation whose key has signed everything and is now given as the only one.
func (s *Store) promote(ctx context.Context, fingerprint string) error {
	if r, err := s.Rotation(ctx); err != nil || !r.Done || r.Fingerprint != fingerprint {
		return err
	}
	return s.write(ctx, func(c *change) error {
		if _, err := c.ExecContext(ctx, `UPDATE registry SET fingerprint = $1`, fingerprint); err != nil {
			return err
		}
		if err := c.log(ctx, Itself, "key.retire", "", fingerprint, "is now the only key"); err != nil {
			return err
		}
		_, err := c.ExecContext(ctx, `DELETE FROM rotation`)
		return err
	})
}
