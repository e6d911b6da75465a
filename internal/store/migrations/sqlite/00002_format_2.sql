-- +goose Up
ALTER TABLE flyo_feeds ADD COLUMN last_success TEXT;
ALTER TABLE flyo_feeds ADD COLUMN accepted_rows INTEGER NOT NULL DEFAULT 0;
ALTER TABLE flyo_feeds ADD COLUMN history_expired INTEGER NOT NULL DEFAULT 0;
ALTER TABLE flyo_feeds ADD COLUMN modified INTEGER NOT NULL DEFAULT 0;
ALTER TABLE flyo_feeds ADD COLUMN alerted INTEGER NOT NULL DEFAULT 0;
UPDATE flyo_feeds SET modified = unixepoch(), last_success = (
    SELECT max(finished_at) FROM flyo_runs
    WHERE feed_id = flyo_feeds.id AND origin = 'import' AND summary LIKE '%"complete":true%"applied":true%'
);

-- No row is rewritten: those that are there get the number 0, which is the feed's mapping of that time.
ALTER TABLE flyo_rows ADD COLUMN mapping_number INTEGER NOT NULL DEFAULT 0;
ALTER TABLE flyo_rows ADD COLUMN inserted_run INTEGER;

CREATE TABLE flyo_mappings (
    feed_id INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    mapping TEXT NOT NULL,
    PRIMARY KEY (feed_id, number)
);
INSERT INTO flyo_mappings SELECT id, 0, mapping FROM flyo_feeds WHERE mapping IS NOT NULL;

CREATE TABLE flyo_states (
    feed_id   INTEGER NOT NULL,
    source_id TEXT NOT NULL,
    state     TEXT NOT NULL,
    reason    BLOB NOT NULL,
    PRIMARY KEY (feed_id, source_id)
) WITHOUT ROWID;

CREATE TABLE flyo_history (
    feed_id   INTEGER NOT NULL,
    source_id TEXT NOT NULL,
    run_id    INTEGER NOT NULL,
    action    TEXT NOT NULL,
    detail    TEXT
);
CREATE INDEX flyo_history_by_row ON flyo_history (feed_id, source_id, run_id);

CREATE TABLE flyo_history_runs (
    feed_id INTEGER NOT NULL,
    run_id  INTEGER NOT NULL,
    origin  TEXT NOT NULL,
    at      TEXT NOT NULL,
    PRIMARY KEY (feed_id, run_id)
) WITHOUT ROWID;

CREATE TABLE flyo_troubles (
    feed_id   INTEGER NOT NULL,
    connector TEXT NOT NULL,
    part      TEXT NOT NULL,
    cause     TEXT NOT NULL,
    PRIMARY KEY (feed_id, connector, part)
);

ALTER TABLE flyo_outbox ADD COLUMN refusal TEXT;
