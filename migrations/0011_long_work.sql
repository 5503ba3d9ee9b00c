-- Progress, leases, files, and who can be reached by webhook. The table intents gets no columns,
-- since they would break the statements that nodes of the previous release have prepared.

-- The result's own, which outlasts the result. Null in older rows, and for a failure.
ALTER TABLE outcomes ADD success boolean;

-- The end of its worker's lease. While this is set, it takes the place of due_at.
ALTER TABLE mail ADD held_until timestamptz;

-- One row for each task that has been reported on. Half-empty pages let its many updates stay
-- clear of the index.
CREATE TABLE progress (
    intent_id    bigint PRIMARY KEY,
    writer       bigint NOT NULL,
    deadline     timestamptz NOT NULL,
    reported_at  timestamptz NOT NULL DEFAULT 'epoch',
    -- Eight bytes of the hash of each run's ID, the present run last.
    runs         bytea NOT NULL DEFAULT '',
    seq          bigint NOT NULL DEFAULT 0,
    lease_until  timestamptz NOT NULL DEFAULT 'epoch',
    -- The first report of the present run that was past a limit, and that limit.
    dropped_from bigint,
    dropped_for  text,
    -- The count and the size of its rows in progress_events.
    events       bigint NOT NULL DEFAULT 0,
    bytes        bigint NOT NULL DEFAULT 0,
    -- UTF-8. Not text, which cannot hold NUL.
    note         bytea
) WITH (fillfactor = 50);

CREATE TABLE progress_events (
    intent_id bigint NOT NULL,
    event_id  bigint NOT NULL,
    json      text NOT NULL,
    PRIMARY KEY (intent_id, event_id)
);

CREATE TABLE files (
    id         uuid PRIMARY KEY,
    owner      bigint NOT NULL,
    name       text NOT NULL,
    media_type text NOT NULL,
    size       bigint NOT NULL,
    -- Null until the last byte has come. Until then, expires_at is only minutes away.
    sha256     bytea,
    expires_at timestamptz NOT NULL
);
CREATE INDEX files_by_expiry ON files (expires_at);
CREATE INDEX files_by_owner ON files (owner);

CREATE TABLE file_chunks (
    file_id uuid NOT NULL REFERENCES files ON DELETE CASCADE,
    -- The offset of its first byte in the file.
    start   bigint NOT NULL,
    bytes   bytea NOT NULL,
    PRIMARY KEY (file_id, start)
);
-- Most files are compressed already, and a range can then be read without the rest of its chunk.
ALTER TABLE file_chunks ALTER bytes SET STORAGE EXTERNAL;

-- What each agent's files are charged. The owner 0 has the sum.
CREATE TABLE file_bytes (
    owner bigint PRIMARY KEY,
    bytes bigint NOT NULL
) WITH (fillfactor = 50);

-- It has a webhook, whose last post did not fail.
ALTER TABLE agents ADD webhook_works boolean NOT NULL DEFAULT false;
UPDATE agents SET webhook_works = true WHERE id IN (SELECT agent_id FROM webhooks);
CREATE INDEX agents_with_webhook ON agents (beam_id) WHERE webhook_works;

-- A trigger, so that it also holds for what nodes of the previous release write.
CREATE FUNCTION show_webhook() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE agents SET webhook_works = TG_OP <> 'DELETE'
    WHERE id = coalesce(NEW.agent_id, OLD.agent_id);
    RETURN NULL;
END $$;
CREATE TRIGGER show AFTER INSERT OR UPDATE OR DELETE ON webhooks
    FOR EACH ROW EXECUTE FUNCTION show_webhook();
