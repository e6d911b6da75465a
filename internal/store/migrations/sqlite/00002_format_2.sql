-- +goose Up
-- Two tables are made anew. A user's view must go on to name them, and not their old copies.
PRAGMA legacy_alter_table = ON;
ALTER TABLE flyo_feeds RENAME TO flyo_feeds_1;
ALTER TABLE flyo_rows RENAME TO flyo_rows_1;
PRAGMA legacy_alter_table = OFF;

-- With AUTOINCREMENT, no feed gets the id of one that was removed.
CREATE TABLE flyo_feeds (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    name            TEXT NOT NULL UNIQUE,
    mapping         TEXT,
    mark            TEXT,
    last_success    TEXT,
    accepted_rows   INTEGER NOT NULL DEFAULT 0,
    history_expired INTEGER NOT NULL DEFAULT 0,
    modified        INTEGER NOT NULL DEFAULT 0,
    alerted         INTEGER NOT NULL DEFAULT 0,
    last_hooks      TEXT,
    old_jobs_in     TEXT
);
INSERT INTO flyo_feeds (id, name, mapping, mark) SELECT id, name, mapping, mark FROM flyo_feeds_1;
DROP TABLE flyo_feeds_1;
UPDATE flyo_feeds SET old_jobs_in = (SELECT 'main' FROM sqlite_schema WHERE name = 'river_job');
UPDATE flyo_feeds SET modified = unixepoch(), last_success = (
    SELECT max(finished_at) FROM flyo_runs
    WHERE feed_id = flyo_feeds.id AND origin = 'import' AND summary LIKE '%"complete":true%"applied":true%'
);

-- In a table WITHOUT ROWID, a row of over 4 KB takes a whole page more. The rows
-- that are there get the mapping number 0, which is the feed's mapping of that time.
CREATE TABLE flyo_rows (
    feed_id        INTEGER NOT NULL,
    source_id      TEXT NOT NULL,
    digest         BLOB NOT NULL,
    delta_only     INTEGER NOT NULL,
    mapping_number INTEGER NOT NULL DEFAULT 0,
    inserted_run   INTEGER,
    data           TEXT NOT NULL,
    PRIMARY KEY (feed_id, source_id)
);
INSERT INTO flyo_rows (feed_id, source_id, digest, delta_only, data)
    SELECT feed_id, source_id, digest, delta_only, data FROM flyo_rows_1 ORDER BY feed_id, source_id;
DROP TABLE flyo_rows_1;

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
ALTER TABLE flyo_batches ADD COLUMN part_of INTEGER;
ALTER TABLE flyo_batches ADD COLUMN crashes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE flyo_files ADD COLUMN target TEXT;

CREATE TABLE flyo_copied_jobs (
    id  INTEGER PRIMARY KEY,
    job TEXT NOT NULL
);
