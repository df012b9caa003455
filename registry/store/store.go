// Package store keeps what a registry knows: rows in a SQL database, and
// layers in a blob store.
//
// The SQL is the common part of SQLite and PostgreSQL. Every change has a
// number, and the store's caches and the search index follow those numbers.
// Stored bytes are returned as they are; it is the client that verifies them.
// The store knows nothing of callers: see package access.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/skillpkg/skillpkg/internal/fault"
)

//go:embed migrations/*.sql
var migrations embed.FS

// DatabaseFile is the name of the SQLite database in the data folder.
const DatabaseFile = "registry.db"

// A Store is safe for concurrent use.
type Store struct {
	at       Location
	instance string
	keys     []string           // the fingerprints that this process signs with
	leases   sync.Map           // the holder's name, by repository, of those that it has taken
	waiting  chan chan struct{} // callers of CatchUp

	reader, writer *sql.DB
	blobs          *blobs
	cache          *cache
	directory      directory
	downloads      unsaved
	keyring        keyring
}

// openSQLite gives writers one connection to queue for, so none meets a busy database.
func openSQLite(path string) (reader, writer *sql.DB, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, nil, err
	}
	// The database holds git credentials, and SQLite's side files copy its mode.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, nil, err
	}
	if err := f.Close(); err != nil {
		return nil, nil, err
	}
	dsn := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(30000)"
	writer, err = sql.Open("sqlite", dsn+"&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"+
		"&_pragma=foreign_keys(1)&_pragma=cache_size(-65536)&_pragma=wal_autocheckpoint(16384)&_pragma=journal_size_limit(67108864)")
	if err != nil {
		return nil, nil, err
	}
	writer.SetMaxOpenConns(1)
	if reader, err = sql.Open("sqlite", dsn+"&_pragma=query_only(1)"); err != nil {
		return nil, nil, errors.Join(err, writer.Close())
	}
	readers := max(4, runtime.GOMAXPROCS(0))
	reader.SetMaxOpenConns(readers)
	reader.SetMaxIdleConns(readers)
	return reader, writer, nil
}

func (s *Store) migrator() (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	dialect := goose.DialectSQLite3
	if s.at.Shared() {
		dialect = goose.DialectPostgres
	}
	return goose.NewProvider(dialect, s.writer, files)
}

func (s *Store) migrate(ctx context.Context) error {
	provider, err := s.migrator()
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		err = fmt.Errorf("a newer skillpkg-registry wrote this database (schema %d; this one knows %d)", current, known)
	}
	if err == nil && !s.at.Shared() {
		_, err = s.writer.ExecContext(ctx, listIndex)
	}
	return err
}

func (s *Store) claim(ctx context.Context, fingerprint string) error {
	_, err := s.writer.ExecContext(ctx, `INSERT INTO registry (id, changes, fingerprint) VALUES (1, 0, $1) ON CONFLICT DO NOTHING`, fingerprint)
	if err != nil {
		return err
	}
	if err := s.promote(ctx, fingerprint); err != nil {
		return err
	}
	var recorded string
	if err := s.writer.QueryRowContext(ctx, `SELECT fingerprint FROM registry`).Scan(&recorded); err != nil {
		return err
	}
	if recorded != fingerprint {
		return fault.Hint(fault.Conflict.New("the database belongs to the signing key %s, not %s", recorded, fingerprint),
			"restore that signing.key from a backup: projects have pinned it")
	}
	return nil
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.reader.PingContext(ctx) }

// Close releases the database and the blob store.
func (s *Store) Close() error {
	err := errors.Join(s.reader.Close(), s.writer.Close())
	if s.blobs != nil {
		err = errors.Join(err, s.blobs.bucket.Close())
	}
	return err
}

// A change is a write transaction that numbers what it touches.
type change struct {
	*sql.Tx
	number int64
}

func (c *change) next() int64 {
	c.number++
	return c.number
}

// affects runs a statement, and reports whether it wrote a row.
func (c *change) affects(ctx context.Context, statement string, args ...any) (bool, error) {
	result, err := c.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// touch makes caches and the search index read a skill again.
func (c *change) touch(ctx context.Context, name string) error {
	_, err := c.ExecContext(ctx, `UPDATE skills SET changed = $1 WHERE name = $2`, c.next(), name)
	return err
}

// write runs do in a transaction. When it returns, reads see the result.
func (s *Store) write(ctx context.Context, do func(*change) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	c := &change{Tx: tx}
	if err := tx.QueryRowContext(ctx, `UPDATE registry SET changes = changes + 1 RETURNING changes`).Scan(&c.number); err != nil {
		return err
	}
	if err := do(c); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE registry SET changes = $1`, c.number); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	return s.Refresh(context.WithoutCancel(ctx))
}

// each calls scan for every row of a query.
func (s *Store) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	return eachIn(ctx, s.reader, scan, query, args...)
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func eachIn(ctx context.Context, db querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// queryBatch is how many keys one query asks for.
const queryBatch = 100

// placeholders returns n copies of row, with each ? numbered in turn.
func placeholders(row string, n int) string {
	var b strings.Builder
	parts := strings.Split(strings.TrimSuffix(strings.Repeat(row+",", n), ","), "?")
	for i, part := range parts {
		if i > 0 {
			b.WriteString("$" + strconv.Itoa(i))
		}
		b.WriteString(part)
	}
	return b.String()
}
