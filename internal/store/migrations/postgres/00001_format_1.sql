-- +goose Up
CREATE TABLE flyo_feeds (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name    text NOT NULL UNIQUE,
    mapping json,
    mark    text
);

-- json and not jsonb, which would respell numbers and refuse \u0000.
CREATE TABLE flyo_rows (
    feed_id   bigint NOT NULL,
    key       bytea NOT NULL,
    source_id text COLLATE "C" NOT NULL,
    digest    bytea NOT NULL,
    data      json NOT NULL,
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
