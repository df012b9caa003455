-- +goose Up
-- A removed repository keeps its row, and with it the names that it published.
ALTER TABLE repos ADD COLUMN removed BOOLEAN NOT NULL DEFAULT FALSE;
-- In the clear, because checking an HMAC takes the key. Empty until asked for.
ALTER TABLE repos ADD COLUMN webhook_secret TEXT NOT NULL DEFAULT '';
-- The full name that an archived skill goes on under.
ALTER TABLE skills ADD COLUMN renamed TEXT NOT NULL DEFAULT '';
CREATE INDEX skills_renamed ON skills (namespace) WHERE renamed <> '';
-- The public keys of which one must have signed a tag, as a JSON list.
ALTER TABLE namespaces ADD COLUMN tag_keys TEXT NOT NULL DEFAULT '[]';
