-- +goose Up
-- Versions are as in releases; canary and previous are '' for none.
CREATE TABLE channels (
    skill    TEXT NOT NULL REFERENCES skills (name),
    name     TEXT NOT NULL,
    version  TEXT NOT NULL,
    canary   TEXT NOT NULL,
    percent  INTEGER NOT NULL,
    previous TEXT NOT NULL,
    PRIMARY KEY (skill, name)
);
