-- +goose Up
CREATE TABLE flyo_feeds (
    id      INTEGER PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    mapping TEXT,
    mark    TEXT
);

CREATE TABLE flyo_rows (
    feed_id   INTEGER NOT NULL,
    source_id TEXT NOT NULL,
    digest    BLOB NOT NULL,
    data      TEXT NOT NULL,
    PRIMARY KEY (feed_id, source_id)
) WITHOUT ROWID;

CREATE TABLE flyo_runs (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    feed_id     INTEGER NOT NULL,
    origin      TEXT NOT NULL,
    started_at  TEXT NOT NULL,
    finished_at TEXT,
    status      TEXT NOT NULL,
    error       TEXT,
    summary     TEXT,
    report      TEXT
);
CREATE INDEX flyo_runs_by_feed ON flyo_runs (feed_id, origin, id);
CREATE INDEX flyo_runs_running ON flyo_runs (feed_id) WHERE status = 'running';

CREATE TABLE flyo_changes (
    run_id  INTEGER NOT NULL,
    part    INTEGER NOT NULL,
    feed_id INTEGER NOT NULL,
    changes TEXT NOT NULL,
    PRIMARY KEY (run_id, part)
);
