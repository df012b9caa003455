package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// Connections that one replica opens at most.
const (
	postgresReaders = 12
	postgresWriters = 4
)

func parsePostgres(url string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(url)
	// An @ or / that a password left unescaped puts the rest of it in the host or the database.
	if err != nil || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") || strings.Contains(config.Host+config.Database, "@") {
		// Not err, which quotes the URL.
		return nil, fault.Hint(fault.Usage.New("--database is not a PostgreSQL URL, or names a file that cannot be read"),
			"as in --database postgres://USER@HOST/DATABASE, with the password in PGPASSWORD or percent-encoded")
	}
	return config, nil
}

func openPostgres(url string) (reader, writer *sql.DB, err error) {
	config, err := parsePostgres(url)
	if err != nil {
		return nil, nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	pool := func(size int, options ...stdlib.OptionOpenDB) *sql.DB {
		db := sql.OpenDB(textConnector{stdlib.GetConnector(*config, options...)})
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		return db
	}
	return pool(postgresReaders), pool(postgresWriters, stdlib.OptionAfterConnect(func(ctx context.Context, c *pgx.Conn) error {
		// A machine that vanishes in a write must not keep the others from theirs.
		_, err := c.Exec(ctx, `SET idle_in_transaction_session_timeout = '30s'`)
		return err
	})), nil
}

// A textConnector mends text that SQLite would take and PostgreSQL refuses: git's
// names and messages are any bytes, and one of them must not stop a sync.
type textConnector struct{ driver.Connector }

func (t textConnector) Connect(ctx context.Context) (driver.Conn, error) {
	c, err := t.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return textConn{c.(*stdlib.Conn)}, nil
}

type textConn struct{ *stdlib.Conn }

func (textConn) CheckNamedValue(v *driver.NamedValue) (err error) {
	v.Value, err = driver.DefaultParameterConverter.ConvertValue(v.Value)
	if text, ok := v.Value.(string); ok {
		v.Value = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	}
	return err
}

// lockPostgres waits until no other process is setting the database up.
func lockPostgres(ctx context.Context, db *sql.DB) (unlock func(), err error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('skillpkg'))`); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return func() { _ = tx.Rollback() }, nil
}
