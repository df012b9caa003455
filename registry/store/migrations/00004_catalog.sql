-- +goose Up
-- When a skill last gained a version, which need not be its latest.
ALTER TABLE skills ADD COLUMN released BIGINT NOT NULL DEFAULT 0;
UPDATE skills SET released = COALESCE((SELECT MAX(r.published) FROM releases r WHERE r.skill = skills.name), 0);

-- Replicas add to these rows, outside the numbered changes.
CREATE TABLE downloads (
    skill TEXT NOT NULL REFERENCES skills (name),
    day   BIGINT NOT NULL, -- its first second, in UTC
    total BIGINT NOT NULL,
    PRIMARY KEY (skill, day)
);
