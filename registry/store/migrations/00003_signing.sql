-- +goose Up

-- Referrers that a publisher pushed, as against those that the registry made.
ALTER TABLE referrers ADD COLUMN pushed BOOLEAN NOT NULL DEFAULT FALSE;
-- Whether a pushed referrer has the form of a publisher's signature.
ALTER TABLE referrers ADD COLUMN endorses BOOLEAN NOT NULL DEFAULT FALSE;

-- Blobs on their way to being a referrer's content.
CREATE TABLE uploads (
    id      TEXT PRIMARY KEY,
    skill   TEXT NOT NULL REFERENCES skills (name),
    digest  TEXT NOT NULL, -- empty until the upload is whole
    content BYTEA NOT NULL,
    expires BIGINT NOT NULL
);

-- One row while a second key signs. That key has signed every release up to
-- (skill, version), and once done, every release.
CREATE TABLE rotation (
    id          INTEGER PRIMARY KEY CHECK (id = 1),
    fingerprint TEXT NOT NULL,
    skill       TEXT NOT NULL,
    version     TEXT NOT NULL,
    done        BOOLEAN NOT NULL
);
