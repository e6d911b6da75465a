-- +goose Up
CREATE TABLE flyo_feeds (
    id      INTEGER PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    mapping TEXT,
    mark    TEXT
);

CREATE TABLE flyo_rows (
    feed_id    INTEGER NOT NULL,
    source_id  TEXT NOT NULL,
    digest     BLOB NOT NULL,
    delta_only INTEGER NOT NULL,
    data       TEXT NOT NULL,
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

CREATE TABLE flyo_files (
    id         INTEGER PRIMARY KEY,
    feed_id    INTEGER NOT NULL,
    url_hash   TEXT NOT NULL,
    url        TEXT NOT NULL,
    field      TEXT NOT NULL,
    value      TEXT NOT NULL,
    name       TEXT,
    archive_id TEXT,
    UNIQUE (feed_id, url_hash)
);

CREATE TABLE flyo_batches (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    feed_id      INTEGER NOT NULL,
    request_hash TEXT NOT NULL,
    received_at  TEXT NOT NULL,
    pending      INTEGER NOT NULL,
    results      TEXT NOT NULL,
    messages     BLOB
);
CREATE INDEX flyo_batches_by_request ON flyo_batches (feed_id, request_hash);
CREATE INDEX flyo_batches_pending ON flyo_batches (feed_id, id) WHERE pending;

CREATE TABLE flyo_receipts (
    feed_id     INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    received_at TEXT NOT NULL,
    result      TEXT NOT NULL,
    PRIMARY KEY (feed_id, fingerprint)
);

CREATE TABLE flyo_outbox (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    feed_id  INTEGER NOT NULL,
    envelope TEXT NOT NULL
);
CREATE INDEX flyo_outbox_by_feed ON flyo_outbox (feed_id, id);

CREATE TABLE flyo_inbox (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    feed_id      INTEGER NOT NULL,
    message_hash TEXT NOT NULL,
    received_at  TEXT NOT NULL,
    envelope     BLOB,
    error        TEXT,
    UNIQUE (feed_id, message_hash)
);
CREATE INDEX flyo_inbox_waiting ON flyo_inbox (feed_id, id) WHERE envelope IS NOT NULL;

CREATE TABLE flyo_foreign_ids (
    feed_id    INTEGER NOT NULL,
    system     TEXT NOT NULL,
    foreign_id TEXT NOT NULL,
    source_id  TEXT NOT NULL,
    PRIMARY KEY (feed_id, system, foreign_id)
);
CREATE INDEX flyo_foreign_ids_by_row ON flyo_foreign_ids (feed_id, source_id);
