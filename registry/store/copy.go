package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

const (
	blobWorkers = 8
	copyRows    = 25 // in one INSERT
)

// Copied says what a copy holds.
type Copied struct {
	Releases int      `json:"releases"`
	Layers   int      `json:"layers"`
	Missing  []string `json:"missing"` // blobs that the source had lost
}

// CopyTo copies one moment of the store to a location that holds no registry,
// and that holds none until all is there. One of the two must be embedded.
// It calls prepare before it copies anything.
func (s *Store) CopyTo(ctx context.Context, at Location, prepare func() error) (copied Copied, err error) {
	to, err := connect(ctx, at)
	if err != nil {
		return copied, err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	embedded := s
	if s.at.Shared() {
		embedded = to
	}
	err = to.setUp(ctx, func(isNew bool) error {
		if !isNew {
			return fault.Hint(fault.Conflict.New("%s already holds a registry", at), "choose an empty database or data folder")
		}
		if err := prepare(); err != nil {
			return err
		}
		tables, err := embedded.tables(ctx)
		if err != nil {
			return err
		}
		moment, err := s.reader.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
		if err != nil {
			return err
		}
		defer func() { _ = moment.Rollback() }()
		if err := moment.QueryRowContext(ctx, `SELECT COUNT(*) FROM releases`).Scan(&copied.Releases); err != nil {
			return err
		}
		if err := copied.copyLayers(ctx, moment, s.blobs, to.blobs); err != nil {
			return err
		}
		tx, err := to.writer.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		for _, t := range tables {
			if err := t.copy(ctx, moment, tx); err != nil {
				return fmt.Errorf("copying the table %s: %w", t.name, err)
			}
		}
		return tx.Commit()
	})
	return copied, err
}

// copyLayers relies on a layer being stored before its row, and never removed.
func (c *Copied) copyLayers(ctx context.Context, moment *sql.Tx, from, to *blobs) error {
	var layers []Content
	err := eachIn(ctx, moment, func(rows *sql.Rows) error {
		layers = append(layers, Content{})
		return rows.Scan(&layers[len(layers)-1].Digest)
	}, `SELECT digest FROM layers`)
	if err != nil {
		return err
	}
	c.Layers = len(layers)
	var mu sync.Mutex
	lost := map[artifact.Digest]bool{}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(blobWorkers)
	for _, layer := range layers {
		for _, e := range encodings {
			workers.Go(func() error {
				key := blobKey{e, layer.Digest}
				b, err := from.open(ctx, key, 0)
				if errors.Is(err, ErrNoBlob) {
					// One lost layer must not prevent a backup of all the rest.
					mu.Lock()
					defer mu.Unlock()
					c.Missing, lost[layer.Digest] = append(c.Missing, key.String()), true
					return nil
				} else if err != nil {
					return err
				}
				defer b.Close()
				return to.bucket.Upload(ctx, key.String(), b, &blob.WriterOptions{ContentType: "application/octet-stream"})
			})
		}
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	slices.Sort(c.Missing)
	return to.flush(slices.DeleteFunc(layers, func(l Content) bool { return lost[l.Digest] }))
}

type table struct {
	name    string
	columns []string // quoted
	types   []string
}

// tables reads an embedded store's schema. Each table comes after those that it refers to.
func (s *Store) tables(ctx context.Context) (ordered []*table, err error) {
	var names []string
	all, parents := map[string]*table{}, map[string][]string{}
	err = s.each(ctx, func(rows *sql.Rows) error {
		var name, column, kind, refersTo string
		err := rows.Scan(&name, &column, &kind, &refersTo)
		if all[name] == nil {
			all[name], parents[name], names = &table{name: name}, strings.Fields(refersTo), append(names, name)
		}
		all[name].columns, all[name].types = append(all[name].columns, `"`+column+`"`), append(all[name].types, kind)
		return err
	}, `SELECT t.name, c.name, UPPER(c.type), (SELECT COALESCE(group_concat(f."table", ' '), '') FROM pragma_foreign_key_list(t.name) f)
		FROM sqlite_schema t JOIN pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND t.name NOT IN ('goose_db_version', 'leases', 'instance')`)
	var visit func(names []string)
	visit = func(names []string) {
		for _, name := range names {
			if t := all[name]; t != nil {
				delete(all, name)
				visit(parents[name])
				ordered = append(ordered, t)
			}
		}
	}
	visit(names)
	return ordered, err
}

func (t *table) copy(ctx context.Context, from, to *sql.Tx) error {
	n, columns := len(t.columns), strings.Join(t.columns, ", ")
	var args []any
	flush := func() error {
		if len(args) == 0 {
			return nil
		}
		_, err := to.ExecContext(ctx, `INSERT INTO "`+t.name+`" (`+columns+`) VALUES `+placeholders("("+strings.Repeat("?,", n-1)+"?)", len(args)/n), args...)
		args = args[:0]
		return err
	}
	row, targets := make([]any, n), make([]any, n)
	for i := range row {
		targets[i] = &row[i]
	}
	err := eachIn(ctx, from, func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range row {
			if number, ok := value.(int64); ok && t.types[i] == "BOOLEAN" {
				value = number != 0 // SQLite has only integers
			} else if data, ok := value.([]byte); ok && data == nil {
				value = []byte{} // empty, which is not NULL
			}
			args = append(args, value)
		}
		if len(args) < copyRows*n {
			return nil
		}
		return flush()
	}, `SELECT `+columns+` FROM "`+t.name+`"`)
	if err != nil {
		return err
	}
	return flush()
}
