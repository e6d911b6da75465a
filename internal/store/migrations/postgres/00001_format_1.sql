-- +goose Up
CREATE TABLE flyo_feeds (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name    text NOT NULL UNIQUE,
    mapping json,
    mark    text
);

-- json and not jsonb, which would respell numbers and refuse \u0000.
CREATE TABLE flyo_rows (
    feed_id    bigint NOT NULL,
    key        bytea NOT NULL,
    source_id  text COLLATE "C" NOT NULL,
    digest     bytea NOT NULL,
    delta_only boolean NOT NULL,
    data       json NOT NULL,
    PRIMARY KEY (feed_id, key)
);

CREATE TABLE flyo_runs (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    feed_id     bigint NOT NULL,
    origin      text NOT NULL,
    started_at  text NOT NULL,
    finished_at text,
    status      text NOT NULL,
    error       text,
    summary     json,
    report      json
);
CREATE INDEX flyo_runs_by_feed ON flyo_runs (feed_id, origin, id);
CREATE INDEX flyo_runs_running ON flyo_runs (feed_id) WHERE status = 'running';

CREATE TABLE flyo_changes (
    run_id  bigint NOT NULL,
    part    bigint NOT NULL,
    feed_id bigint NOT NULL,
    changes json NOT NULL,
    PRIMARY KEY (run_id, part)
);

CREATE TABLE flyo_files (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    feed_id    bigint NOT NULL,
    url_hash   text NOT NULL,
    url        text NOT NULL,
    field      text NOT NULL,
    value      text NOT NULL,
    name       text,
    archive_id text,
    UNIQUE (feed_id, url_hash)
);

CREATE TABLE flyo_batches (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    feed_id      bigint NOT NULL,
    request_hash text NOT NULL,
    received_at  text NOT NULL,
    pending      boolean NOT NULL,
    results      json NOT NULL,
    messages     bytea
);
-- They are there for a moment, and compressing them would take longer than applying them.
ALTER TABLE flyo_batches ALTER COLUMN messages SET STORAGE EXTERNAL;
CREATE INDEX flyo_batches_by_request ON flyo_batches (feed_id, request_hash);
CREATE INDEX flyo_batches_pending ON flyo_batches (feed_id, id) WHERE pending;

CREATE TABLE flyo_receipts (
    feed_id     bigint NOT NULL,
    fingerprint text NOT NULL,
    received_at text NOT NULL,
    result      json NOT NULL,
    PRIMARY KEY (feed_id, fingerprint)
);

CREATE TABLE flyo_outbox (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    feed_id  bigint NOT NULL,
    envelope json NOT NULL
);
CREATE INDEX flyo_outbox_by_feed ON flyo_outbox (feed_id, id);

CREATE TABLE flyo_inbox (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    feed_id      bigint NOT NULL,
    message_hash text NOT NULL,
    received_at  text NOT NULL,
    envelope     bytea,
    error        text,
    UNIQUE (feed_id, message_hash)
);
CREATE INDEX flyo_inbox_waiting ON flyo_inbox (feed_id, id) WHERE envelope IS NOT NULL;

CREATE TABLE flyo_foreign_ids (
    feed_id    bigint NOT NULL,
    system     text NOT NULL,
    foreign_id text NOT NULL,
    source_id  text NOT NULL,
    PRIMARY KEY (feed_id, system, foreign_id)
);
CREATE INDEX flyo_foreign_ids_by_row ON flyo_foreign_ids (feed_id, source_id);
