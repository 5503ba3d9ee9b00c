-- Fills an empty intent log with :intents answered intents of the last day, of which 1 in 101 failed.
-- They are between the first 1,000 agents of `beam-directory bench populate`.
--   psql -v intents=5000000 -f benches/intent-log.sql

SET maintenance_work_mem = '1GB';
BEGIN;

-- Building these afterwards takes seconds, where filling them row by row takes minutes.
ALTER TABLE intents DROP CONSTRAINT intents_nonce_key;
DROP INDEX intents_by_sender, intents_by_recipient;

INSERT INTO intents (sender, recipient, accepted_at, deadline, queued, nonce, fingerprint, name)
SELECT ids[1 + n % 1000], ids[1 + n % 997], at, at + interval '1 minute', false,
    left(encode(hash, 'hex'), 36), substr(hash, 1, 16), 'conversation.message'
FROM (SELECT ARRAY(SELECT id FROM generate_series(0, 999) AS k
    JOIN agents ON beam_id = format('agent%s@org%s.beam.directory', k, k % 997)) AS ids OFFSET 0) AS callers,
generate_series(1, :intents) AS n,
LATERAL (SELECT now() - interval '1 day' * (1 - n::float8 / :intents) AS at,
    sha256(n::text::bytea) AS hash) AS sent;
INSERT INTO outcomes (intent_id, finished_at, success, result_code)
SELECT id, accepted_at, id % 101 > 0, CASE id % 101 WHEN 0 THEN 'NO_SUCH_INVOICE' END FROM intents;

ALTER TABLE intents ADD CONSTRAINT intents_nonce_key UNIQUE (nonce);
CREATE INDEX intents_by_sender ON intents (sender, id);
CREATE INDEX intents_by_recipient ON intents (recipient, id);
COMMIT;
VACUUM ANALYZE intents, outcomes;
CHECKPOINT;
