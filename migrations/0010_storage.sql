-- A result is charged to the agent that wrote it. The new columns are null in rows that a node of
-- the previous release writes during an upgrade, and those rows go at their keep_until.
LOCK mail, results, stored_bytes;

ALTER TABLE results
    ADD writer     bigint,
    ADD sender     bigint,
    ADD written_at timestamptz,
    -- What the writer was charged, in the row of stored_bytes whose until is this keep_until.
    ADD bytes      integer,
    ADD queued     boolean,
    -- Its sender has had it, so it is the first to go when its writer needs the room.
    ADD fetched    boolean;

UPDATE results r SET
    -- The echo agent only repeats what its sender wrote.
    writer = CASE WHEN a.beam_id = 'echo@beam.directory' THEN i.sender ELSE i.recipient END,
    sender = i.sender, written_at = o.finished_at, bytes = octet_length(r.frame) + 128,
    queued = i.queued, fetched = NOT i.queued,
    keep_until = date_trunc('hour', r.keep_until, 'UTC') + interval '1 hour'
FROM intents i JOIN outcomes o ON o.intent_id = i.id JOIN agents a ON a.id = i.recipient
WHERE i.id = r.intent_id;

CREATE INDEX results_by_writer ON results (writer, fetched, intent_id);
CREATE INDEX results_by_time ON results (queued, written_at);
-- Every live intent pays for each index, and only rows without written_at still need this one.
DROP INDEX results_by_age;
CREATE INDEX results_by_age ON results (keep_until) WHERE written_at IS NULL;

-- The part of bytes that is results.
ALTER TABLE stored_bytes ADD result_bytes bigint NOT NULL DEFAULT 0;

DELETE FROM stored_bytes WHERE until <> 'infinity';
INSERT INTO stored_bytes (agent_id, until, bytes, result_bytes)
SELECT agent_id, until, sum(bytes), sum(result_bytes) FROM (
    SELECT writer, keep_until, bytes, bytes FROM results WHERE writer IS NOT NULL
    UNION ALL
    SELECT sender,
        date_trunc('hour', expires_at - interval '1 microsecond', 'UTC') + interval '1 hour',
        octet_length(frame) + 128, 0
    FROM mail
) AS charges (agent_id, until, bytes, result_bytes)
GROUP BY agent_id, until;

-- What a recipient's rules look at, so that a full mailbox can be checked without reading frames.
-- Both are null in older mail.
ALTER TABLE mail ADD name text, ADD on_behalf_of text;

-- The batches of charges that have been added to stored_bytes, so that none is added twice.
CREATE TABLE flushes (
    id         uuid PRIMARY KEY,
    written_at timestamptz NOT NULL
);
CREATE INDEX flushes_by_age ON flushes (written_at);

-- A report is charged to its reporter. The table gets no columns for meter_kept_bytes, since they
-- would break the statements that nodes of the previous release have prepared.
CREATE FUNCTION meter_report() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stored_bytes (agent_id, until, bytes)
    SELECT id, 'infinity', coalesce(octet_length(NEW.reason), -octet_length(OLD.reason))
    FROM agents WHERE beam_id = coalesce(NEW.reporter, OLD.reporter)
    ON CONFLICT (agent_id, until) DO UPDATE SET bytes = stored_bytes.bytes + excluded.bytes;
    RETURN NULL;
END $$;
CREATE TRIGGER meter AFTER INSERT OR DELETE ON reports FOR EACH ROW EXECUTE FUNCTION meter_report();

INSERT INTO stored_bytes (agent_id, until, bytes)
SELECT agents.id, 'infinity', sum(octet_length(reason))
FROM reports JOIN agents ON beam_id = reporter GROUP BY agents.id
ON CONFLICT (agent_id, until) DO UPDATE SET bytes = stored_bytes.bytes + excluded.bytes;

-- Finds the entries that a new one may push out.
CREATE INDEX audit_log_alike ON audit_log (subject, actor, action, id);
