-- Fills an empty intent log with :intents answered intents that are a day old.
--   psql -v intents=6000000 -f benches/intent-log.sql

SET maintenance_work_mem = '1GB';
BEGIN;

-- Building these afterwards takes seconds, where filling them row by row takes minutes.
ALTER TABLE intents DROP CONSTRAINT intents_nonce_key;
DROP INDEX intents_by_sender, intents_by_recipient;

INSERT INTO intents (sender, recipient, accepted_at, deadline, queued, nonce, fingerprint, name)
SELECT n % 1000, n % 997, at, at + interval '1 minute', false, md5(n::text)::uuid, uuid_send(md5(n::text)::uuid),
    'conversation.message'
FROM generate_series(1, :intents) AS n,
LATERAL (SELECT now() - interval '1 day' AS at) AS sent;
INSERT INTO outcomes (intent_id, finished_at) SELECT id, accepted_at FROM intents;

ALTER TABLE intents ADD CONSTRAINT intents_nonce_key UNIQUE (nonce);
CREATE INDEX intents_by_sender ON intents (sender, id);
CREATE INDEX intents_by_recipient ON intents (recipient, id);
COMMIT;
VACUUM ANALYZE intents, outcomes;
CHECKPOINT;
