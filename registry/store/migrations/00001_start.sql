-- +goose Up
-- This runs on SQLite and on PostgreSQL. Times are Unix seconds.

-- One row. Every write raises changes first, which also locks the row: numbers
-- become visible in order, so a reader can follow them with a cursor.
CREATE TABLE registry (
    id          INTEGER PRIMARY KEY CHECK (id = 1),
    changes     BIGINT NOT NULL,
    fingerprint TEXT NOT NULL
);

CREATE TABLE namespaces (
    name    TEXT PRIMARY KEY,
    public  BOOLEAN NOT NULL,
    changed BIGINT NOT NULL
);
CREATE INDEX namespaces_changed ON namespaces (changed);

CREATE TABLE repos (
    id         TEXT PRIMARY KEY,
    namespace  TEXT NOT NULL REFERENCES namespaces (name),
    url        TEXT NOT NULL,
    remote     TEXT NOT NULL, -- the URL with its credentials
    snapshots  BOOLEAN NOT NULL,
    tag_prefix TEXT NOT NULL,
    refs       TEXT NOT NULL DEFAULT '',
    synced     BIGINT NOT NULL DEFAULT 0,
    failure    TEXT NOT NULL DEFAULT '',
    problems   TEXT NOT NULL DEFAULT 'null'
);

-- Where each indexed tag pointed. Rows outlive the tags.
CREATE TABLE tags (
    repo      TEXT NOT NULL REFERENCES repos (id),
    name      TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    PRIMARY KEY (repo, name)
);

CREATE TABLE skills (
    name      TEXT PRIMARY KEY, -- namespace/name
    namespace TEXT NOT NULL REFERENCES namespaces (name),
    repo      TEXT NOT NULL REFERENCES repos (id),
    latest    TEXT NOT NULL,
    archived  BOOLEAN NOT NULL,
    seen      TEXT NOT NULL, -- seen, path and essence are described at SkillState
    path      TEXT NOT NULL,
    essence   TEXT NOT NULL,
    changed   BIGINT NOT NULL
);
CREATE INDEX skills_changed ON skills (changed);
CREATE INDEX skills_repo ON skills (repo);

-- What follows from a skill's files alone, once for all versions that share them.
CREATE TABLE layers (
    digest   TEXT PRIMARY KEY,
    category TEXT NOT NULL,
    keywords TEXT NOT NULL,
    files    TEXT NOT NULL,
    doc      BYTEA NOT NULL
);

-- Digests have no index here or in referrers. They are only ever looked up
-- within one skill, and random keys would slow every insert.
CREATE TABLE releases (
    skill         TEXT NOT NULL REFERENCES skills (name),
    version       TEXT NOT NULL,
    digest        TEXT NOT NULL,
    config_digest TEXT NOT NULL,
    layer         TEXT NOT NULL REFERENCES layers (digest),
    dependencies  TEXT NOT NULL,
    published     BIGINT NOT NULL,
    manifest      BYTEA NOT NULL,
    config        BYTEA NOT NULL,
    PRIMARY KEY (skill, version)
);

CREATE TABLE referrers (
    skill          TEXT NOT NULL,
    version        TEXT NOT NULL,
    digest         TEXT NOT NULL,
    content_digest TEXT NOT NULL,
    media_type     TEXT NOT NULL,
    manifest       BYTEA NOT NULL,
    content        BYTEA NOT NULL,
    PRIMARY KEY (skill, version, digest),
    FOREIGN KEY (skill, version) REFERENCES releases (skill, version)
);
