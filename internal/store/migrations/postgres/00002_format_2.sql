-- +goose Up
ALTER TABLE flyo_feeds
    ADD COLUMN last_success text,
    ADD COLUMN accepted_rows bigint NOT NULL DEFAULT 0,
    ADD COLUMN history_expired bigint NOT NULL DEFAULT 0,
    ADD COLUMN modified bigint NOT NULL DEFAULT 0,
    ADD COLUMN alerted boolean NOT NULL DEFAULT false,
    ADD COLUMN last_hooks text,
    ADD COLUMN old_jobs_in text;

-- Format 1 used the first table for jobs that it found on the whole search path.
-- +goose StatementBegin
DO $$
DECLARE
    own_path text := current_setting('search_path');
    holder text;
BEGIN
    SET LOCAL search_path TO DEFAULT;
    SELECT nspname INTO holder FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE pg_class.oid = to_regclass('river_job');
    PERFORM set_config('search_path', own_path, true);
    UPDATE flyo_feeds SET old_jobs_in = holder;
END $$;
-- +goose StatementEnd

-- As text, because the JSON operators refuse a summary that has \u0000 anywhere.
UPDATE flyo_feeds SET modified = floor(extract(epoch FROM now())), last_success = (
    SELECT max(finished_at) FROM flyo_runs
    WHERE feed_id = flyo_feeds.id AND origin = 'import' AND summary::text LIKE '%"complete":true%"applied":true%'
);

-- No row is rewritten: those that are there get the number 0, which is the feed's mapping of that time.
ALTER TABLE flyo_rows
    ADD COLUMN mapping_number bigint NOT NULL DEFAULT 0,
    ADD COLUMN inserted_run bigint;

CREATE TABLE flyo_mappings (
    feed_id bigint NOT NULL,
    number  bigint NOT NULL,
    mapping json NOT NULL,
    PRIMARY KEY (feed_id, number)
);
INSERT INTO flyo_mappings SELECT id, 0, mapping FROM flyo_feeds WHERE mapping IS NOT NULL;

CREATE TABLE flyo_states (
    feed_id   bigint NOT NULL,
    key       bytea NOT NULL,
    source_id text COLLATE "C" NOT NULL,
    state     text NOT NULL,
    reason    bytea NOT NULL,
    PRIMARY KEY (feed_id, key)
);

CREATE TABLE flyo_history (
    feed_id   bigint NOT NULL,
    key       bytea NOT NULL,
    source_id text COLLATE "C" NOT NULL,
    run_id    bigint NOT NULL,
    action    text NOT NULL,
    detail    json
);
CREATE INDEX flyo_history_by_row ON flyo_history (feed_id, key, run_id);

CREATE TABLE flyo_history_runs (
    feed_id bigint NOT NULL,
    run_id  bigint NOT NULL,
    origin  text NOT NULL,
    at      text NOT NULL,
    PRIMARY KEY (feed_id, run_id)
);

CREATE TABLE flyo_troubles (
    feed_id   bigint NOT NULL,
    connector text NOT NULL,
    part      text NOT NULL,
    cause     text NOT NULL,
    PRIMARY KEY (feed_id, connector, part)
);

ALTER TABLE flyo_outbox ADD COLUMN refusal text;
ALTER TABLE flyo_batches ADD COLUMN part_of bigint, ADD COLUMN crashes integer NOT NULL DEFAULT 0;
ALTER TABLE flyo_files ADD COLUMN target text;

CREATE TABLE flyo_copied_jobs (
    id  bigint PRIMARY KEY,
    job json NOT NULL
);

-- A role that could read or write the rows must still be able to.
-- +goose StatementBegin
DO $$
DECLARE role_name text;
BEGIN
    FOR role_name IN
        SELECT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl)
        WHERE pg_class.oid = 'flyo_rows'::regclass AND privilege_type = 'SELECT'
    LOOP
        EXECUTE 'GRANT SELECT ON flyo_mappings, flyo_states, flyo_history, flyo_history_runs, flyo_troubles, flyo_copied_jobs TO ' || role_name;
    END LOOP;
    FOR role_name IN
        SELECT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl)
        WHERE pg_class.oid = 'flyo_rows'::regclass AND privilege_type = 'INSERT'
    LOOP
        EXECUTE 'GRANT INSERT, UPDATE, DELETE ON flyo_mappings, flyo_states, flyo_history, flyo_history_runs, flyo_troubles, flyo_copied_jobs TO ' || role_name;
    END LOOP;
END $$;
-- +goose StatementEnd
