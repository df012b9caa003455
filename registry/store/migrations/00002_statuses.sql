-- +goose Up
-- The reasons why a version is revoked, yanked or deprecated; '' if it is not.
CREATE TABLE statuses (
    skill      TEXT NOT NULL,
    version    TEXT NOT NULL,
    namespace  TEXT NOT NULL,
    revoked    TEXT NOT NULL DEFAULT '',
    yanked     TEXT NOT NULL DEFAULT '',
    deprecated TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (skill, version),
    FOREIGN KEY (skill, version) REFERENCES releases (skill, version)
);
CREATE INDEX statuses_namespace ON statuses (namespace);
