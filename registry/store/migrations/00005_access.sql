-- +goose Up

-- Whether an admin asked for the namespace itself, which then keeps its visibility while it is empty.
ALTER TABLE namespaces ADD COLUMN declared BOOLEAN NOT NULL DEFAULT FALSE;

-- A revoked token keeps its row, so that replicas see the change.
CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE, -- SHA-256 of the secret, in hex
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    namespaces TEXT NOT NULL, -- with a space between; * is all
    created    BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    expires    BIGINT NOT NULL, -- 0 is never
    revoked    BOOLEAN NOT NULL,
    changed    BIGINT NOT NULL
);
CREATE INDEX tokens_changed ON tokens (changed);

CREATE TABLE audit_log (
    id        BIGINT PRIMARY KEY, -- a change number
    happened  BIGINT NOT NULL,
    actor     TEXT NOT NULL,
    token_id  TEXT NOT NULL,
    action    TEXT NOT NULL,
    namespace TEXT NOT NULL, -- empty for what concerns the whole registry
    subject   TEXT NOT NULL,
    detail    TEXT NOT NULL
);
CREATE INDEX audit_log_namespace ON audit_log (namespace, id);
