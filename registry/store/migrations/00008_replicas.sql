-- +goose Up
-- Neither table is copied by a backup or a move.

-- Which replica is syncing a repository. Only a shared database has rows.
CREATE TABLE leases (
    name    TEXT PRIMARY KEY,
    holder  TEXT NOT NULL,
    expires BIGINT NOT NULL -- by the database's clock
);

-- One row, which tells this database from a copy of it.
CREATE TABLE instance (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    name TEXT NOT NULL
);
